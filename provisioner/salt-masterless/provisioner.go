// Package saltmasterless is the salt-masterless provisioner: it uploads the trees and runs salt-call in the guest.
package saltmasterless

import (
	"context"
	"strings"

	"github.com/hashicorp/hcl/v2/hcldec"
	"github.com/hashicorp/packer-plugin-sdk/packer"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/engine"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/engine/masterless"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/options"
)

const blockType = "salt-masterless"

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
	settings := plan.settings()
	block, err := plan.NewBlock(blockType, plan.data, options.Build{Config: plan.PackerConfig, UI: ui, Communicator: comm, GeneratedData: generatedData}, settings.ShowSaltsOutput)
	if err != nil {
		return err
	}
	if len(plan.unused) > 0 {
		block.Output.Warn("Warning: with skip_apply, these have no effect and are not in the image: " + strings.Join(plan.unused, ", "))
	}
	return p.engine.Run(ctx, block.Sequence(), &masterless.Applier{Block: block, Settings: settings}, block.Output)
}
