// Package saltmasterless is the salt-masterless provisioner: it uploads the trees and runs salt-call in the guest.
package saltmasterless

import (
	"context"

	"github.com/hashicorp/hcl/v2/hcldec"
	"github.com/hashicorp/packer-plugin-sdk/packer"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/job"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/options"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/run"
)

// Provisioner serves one block of one build.
type Provisioner struct {
	raws []any
	// abandoned is the ID of an attempt that may have left something in the guest, for max_retries.
	abandoned string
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
	// Legacy JSON prepares only once, before the build's own values exist.
	plan, err := newPlan(p.raws, generatedData)
	if err != nil {
		return err
	}
	runOptions := plan.RunOptions("salt-masterless", plan.PackerConfig, plan.data)
	runOptions.LogIsShown = plan.showsSaltsOutput()
	a := attempt{
		plan:   plan,
		ui:     ui,
		conn:   guest.New(comm, generatedData),
		run:    run.New(ui, runOptions),
		grains: options.Grains(plan.data.Grains, plan.PackerConfig, generatedData),
		needs:  job.NewNeeds(),
	}
	a.needs.Abandoned = p.abandoned
	fault := a.apply(ctx)
	if a.unswept {
		p.abandoned = a.needs.ID
	}
	return a.run.Finish(a.outcome, fault)
}
