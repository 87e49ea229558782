package saltssh

import (
	"cmp"
	"slices"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/options"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/saltssh"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/saltyaml"
)

// plan is a block that has been checked, with its inline data read.
type plan struct {
	Config
	data          options.Data
	masterOptions *saltyaml.Map
	program       saltssh.Program
}

// newPlan reports all problems of a block together. generatedData is nil until the block runs.
func newPlan(raws []any, generatedData map[string]any) (*plan, error) {
	var problems options.Problems
	p := &plan{}
	options.Decode(&p.Config, raws, generatedData, &problems)
	p.data = p.Check(p.PackerConfig, &problems)

	p.masterOptions = problems.Inline("master_options", p.MasterOptions, p.PackerConfig)
	for _, err := range saltssh.CheckMasterOptions(p.masterOptions) {
		problems.Addf("master_options", "%w", err)
	}
	for _, argument := range p.ExtraArguments {
		if err := saltssh.CheckArgument(argument); err != nil {
			problems.Addf("extra_arguments", "%w", err)
		}
	}
	for _, address := range p.ExtraFilerefs {
		// Salt joins the list with commas, and splits it again.
		if !problems.Unknown(address) && (!strings.HasPrefix(address, "salt://") || strings.Contains(address, ",")) {
			problems.Addf("extra_filerefs", "%q is not one address; give each its own item, such as \"salt://app/map.jinja\"", address)
		}
	}
	// salt-ssh makes a folder of that name, and pastes it into Python code.
	if strings.ContainsAny(p.MinionID, "/\\\"\r\n") {
		problems.Addf("minion_id", "%q holds a slash, a double quote or a line break; choose an id without them", p.MinionID)
	}
	// A missing salt-ssh is reported before the builder spends minutes on starting a machine.
	if !problems.Unknown(p.Command) {
		var err error
		if p.program, err = saltssh.Find(cmp.Or(p.Command, "salt-ssh")); err != nil {
			problems.Add(err)
		}
	}
	return p, problems.Err()
}

// environments returns those that a tree serves: base, which top files and salt://
// sources often name, the option's own, and any that extra_arguments give under its name.
func (p *plan) environments(option, value string) []string {
	names := []string{"base", cmp.Or(value, "base")}
	for _, argument := range p.ExtraArguments {
		if name, found := strings.CutPrefix(argument, option+"="); found && name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// request returns what salt-ssh is asked to do, with more arguments at the end.
func (p *plan) request(more ...string) saltssh.Request {
	return saltssh.Request{
		States:         p.States,
		Saltenv:        p.Saltenv,
		LogLevel:       p.data.LogLevel,
		ExtraFilerefs:  p.ExtraFilerefs,
		ExtraArguments: slices.Concat(p.ExtraArguments, more),
	}
}
