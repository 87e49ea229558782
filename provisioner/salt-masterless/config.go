//go:generate go tool packer-sdc mapstructure-to-hcl2 -type Config

package saltmasterless

import (
	"github.com/hashicorp/packer-plugin-sdk/common"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/options"
)

// Config is a salt-masterless block.
type Config struct {
	common.PackerConfig `mapstructure:",squash"`
	options.Shared      `mapstructure:",squash"`

	// The guest's folder to which the states are uploaded. They stay there after the build. The default is `/srv/salt`,
	// or `C:/salt/state` on Windows.
	RemoteStateTree string `mapstructure:"remote_state_tree"`
	// The guest's folder to which the pillar tree is uploaded. It stays there after the build. The default is
	// `/srv/pillar`, or `C:/salt/pillar` on Windows.
	RemotePillarRoots string `mapstructure:"remote_pillar_roots"`
	// File to install as the guest's `minion` configuration. Salt then takes `file_roots` and `pillar_roots` from this
	// file, so it should point them at `remote_state_tree` and `remote_pillar_roots`. If the block itself has
	// `file_roots`, `pillar_roots` or `environment`, Salt searches the block's roots first.
	MinionConfig string `mapstructure:"minion_config"`
	// Terraform's name for `minion_config`.
	MinionConfigFile string `mapstructure:"minion_config_file"`
	// File to install as the guest's `grains`.
	GrainsFile string `mapstructure:"grains_file"`
	// Minion settings for this run only, as a JSON or YAML mapping. Each replaces
	// the guest's setting, except that `grains` and `ext_pillar` add to it.
	MinionOptions string `mapstructure:"minion_options"`
	// Shell text that follows `state.sls`, such as `a,b` or `a saltenv=dev`. Use this or `states`.
	CustomState string `mapstructure:"custom_state"`
	// Shell text appended to the salt-call command, such as `--state-output=changes test=True`.
	SaltCallArgs string `mapstructure:"salt_call_args"`
	// Variables for the installer, pip and salt-call, each as `NAME=value`. The values are masked in the output.
	EnvironmentVars []string `mapstructure:"environment_vars"`
	// Salt extensions and Python libraries that Salt can use during this run only. Each item is a pip requirement, or
	// the path of a wheel file on the host. Paths may be globs.
	PipPackages []string `mapstructure:"pip_packages"`
	// Install Salt and place the trees and configuration files, but run no state. This is for images that apply at first boot.
	SkipApply bool `mapstructure:"skip_apply"`
	// Afterwards, remove the trees and configuration files that this block placed, and put back what they replaced.
	Clean bool `mapstructure:"clean"`

	// The version of Salt to run, such as `3007` or `3007.8`. If the guest would run another version, the build fails
	// before any state runs.
	SaltVersion string `mapstructure:"salt_version"`
	// How to get Salt if the guest does not have it. `bootstrap`, the default, installs it with Salt's bootstrap
	// script. `portable` runs Salt's onedir archive from the staging folder, and leaves no Salt in the image.
	InstallMethod string `mapstructure:"install_method"`
	// URL or local path of the bootstrap script or onedir archive, in place of Salt's own download.
	InstallURL string `mapstructure:"install_url"`
	// Checksum of that script or archive, as `sha256:...`.
	InstallChecksum string `mapstructure:"install_checksum"`
	// Shell text appended to the bootstrap script's command, such as `-P stable 3007`.
	BootstrapArgs string `mapstructure:"bootstrap_args"`
	// Never install Salt.
	SkipBootstrap bool `mapstructure:"skip_bootstrap"`
	// The guest's folder that holds salt-call. By default, `PATH` and the usual install folders are searched.
	SaltBinDir string `mapstructure:"salt_bin_dir"`

	// The guest's folder in which the plugin makes its private staging folder. The folder that you name is never
	// removed or emptied. The default is a temporary folder.
	TempConfigDir string `mapstructure:"temp_config_dir"`
	// `unix` or `windows`. By default it is detected.
	GuestOSType string `mapstructure:"guest_os_type"`
	// Has no effect, as in the archived plugin, and is accepted only so that old templates load. Use `salt_call_args`.
	CmdArgs string `mapstructure:"cmd_args"`
}
