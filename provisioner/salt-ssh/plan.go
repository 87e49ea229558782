package saltssh

import (
	"cmp"
	"os/exec"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/options"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/minion"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/saltssh"
)

// plan is a block that has been checked, with its inline data read.
type plan struct {
	Config
	data          options.Data
	masterOptions *saltyaml.Map
	program       saltssh.Program
}

// newPlan decodes a block, and adds all that is wrong with it to problems. generatedData is nil until the block runs.
func newPlan(raws []any, generatedData map[string]any, problems *options.Problems) *plan {
	p := &plan{}
	options.Decode(&p.Config, raws, generatedData, problems)
	p.data = p.Check(p.PackerConfig, problems)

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
	if _, err := exec.LookPath("gpg"); err != nil && p.GPGKeydir != "" {
		problems.Addf("gpg_keydir", "salt-ssh decrypts on this host, which has no gpg; install GnuPG, whose package is gnupg or gnupg2")
	}
	// A missing salt-ssh is reported before the builder spends minutes on starting a machine.
	if !problems.Unknown(p.Command) {
		var err error
		if p.program, err = saltssh.Find(cmp.Or(p.Command, "salt-ssh")); err != nil {
			problems.Add(err)
		}
	}
	p.CheckTrees(&p.data, options.Call{
		Arguments: p.ExtraArguments, Unknown: problems.Unknown(p.MasterOptions),
		Settings: p.saltSettings(), Grains: minion.GrainsIn(saltssh.MinionOptions(p.masterOptions)),
	}, p.PackerConfig, problems)
	return p
}

// saltSettings returns the settings that affect rendering: master_options, merged over its own ssh_minion_opts.
func (p *plan) saltSettings() *saltyaml.Map {
	return saltyaml.Merge(saltssh.MinionOptions(p.masterOptions), p.masterOptions)
}
