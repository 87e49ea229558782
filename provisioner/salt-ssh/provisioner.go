// Package saltssh is the salt-ssh provisioner: it runs the host's salt-ssh through Packer's own connection.
package saltssh

import (
	"github.com/hashicorp/hcl/v2/hcldec"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/engine"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/engine/ssh"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/options"
	"github.com/packerpluginsalt/packer-plugin-salt/provisioner/internal/runner"
)

// Provisioner serves one block of one build.
type Provisioner struct{ runner.Runner }

// ConfigSpec returns the block's HCL schema.
func (*Provisioner) ConfigSpec() hcldec.ObjectSpec {
	return new(Config).FlatMapstructure().HCL2Spec()
}

// Prepare checks the block as far as its values are known.
func (p *Provisioner) Prepare(raws ...any) error { return p.Runner.Prepare(check, raws) }

func check(raws []any, generatedData map[string]any, problems *options.Problems) runner.Checked {
	p := newPlan(raws, generatedData, problems)
	settings := ssh.Settings{Program: p.program, MasterOptions: p.masterOptions, ExtraArguments: p.ExtraArguments, ExtraFilerefs: p.ExtraFilerefs}
	return runner.Checked{
		Type: "salt-ssh", Packer: p.PackerConfig, Shared: p.Shared, Data: p.data,
		LogIsShown: p.data.LogLevel != "",
		NewApplier: func(b engine.Block) engine.Applier { return &ssh.Applier{Block: b, Settings: settings} },
	}
}
