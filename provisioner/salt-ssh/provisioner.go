// Package saltssh is the salt-ssh provisioner: it runs the host's salt-ssh through Packer's own connection.
package saltssh

import (
	"context"

	"github.com/hashicorp/hcl/v2/hcldec"
	"github.com/hashicorp/packer-plugin-sdk/packer"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/engine"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/engine/ssh"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/options"
)

const blockType = "salt-ssh"

// Provisioner serves one block of one build.
type Provisioner struct {
	raws   []any
	engine engine.Engine
}

// ConfigSpec returns the block's HCL schema.
func (*Provisioner) ConfigSpec() hcldec.ObjectSpec {
	return new(Config).FlatMapstructure().HCL2Spec()
}

// Prepare checks the block as far as its values are known.
func (p *Provisioner) Prepare(raws ...any) error {
	p.raws = raws
	_, err := newPlan(raws, nil)
	return err
}

// Provision applies the states and returns the verdict.
func (p *Provisioner) Provision(ctx context.Context, ui packer.Ui, comm packer.Communicator, generatedData map[string]any) error {
	// Decode the block again, now with the build's own values. Legacy JSON calls Prepare only once, before they exist.
	plan, err := newPlan(p.raws, generatedData)
	if err != nil {
		return err
	}
	block, err := plan.NewBlock(blockType, plan.data, options.Build{Config: plan.PackerConfig, UI: ui, Communicator: comm, GeneratedData: generatedData}, plan.data.LogLevel != "")
	if err != nil {
		return err
	}
	settings := ssh.Settings{Program: plan.program, MasterOptions: plan.masterOptions, ExtraArguments: plan.ExtraArguments, ExtraFilerefs: plan.ExtraFilerefs}
	return p.engine.Run(ctx, block.Sequence(), &ssh.Applier{Block: block, Settings: settings}, block.Output)
}
