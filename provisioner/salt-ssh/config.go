//go:generate go tool packer-sdc mapstructure-to-hcl2 -type Config

package saltssh

import (
	"github.com/hashicorp/packer-plugin-sdk/common"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/options"
)

// Config is a salt-ssh block.
type Config struct {
	common.PackerConfig `mapstructure:",squash"`
	options.Shared      `mapstructure:",squash"`

	// The host's salt-ssh, 3006.5 or newer, as a name on `PATH` or a path. The default is `salt-ssh`.
	Command string `mapstructure:"command"`
	// More arguments for salt-ssh, such as `test=True` or `--thin-extra-modules=mako`.
	// Each item is one argument, and no shell reads it.
	ExtraArguments []string `mapstructure:"extra_arguments"`
	// Master settings for this run, such as `ext_pillar`, as a JSON or YAML
	// mapping. Any `file_roots` and `pillar_roots` come after the block's own.
	MasterOptions string `mapstructure:"master_options"`
	// `salt://` addresses of files or folders that templates import from the roots or fileserver backends in
	// `master_options`. Files in the block's own roots need not be listed.
	ExtraFilerefs []string `mapstructure:"extra_filerefs"`
}
