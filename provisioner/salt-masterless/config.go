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

	// Where the states go, and stay after the build. The default is `/srv/salt`, or `C:/salt/state` on Windows.
	RemoteStateTree string `mapstructure:"remote_state_tree"`
	// Where the pillar tree goes, and stays after the build. The default is `/srv/pillar`, or `C:/salt/pillar` on Windows.
	RemotePillarRoots string `mapstructure:"remote_pillar_roots"`
	// File to install as the guest's `minion` configuration. Salt then takes its roots from this file, so it should name the remote paths.
	// With the block's `file_roots`, `pillar_roots` or `environment`, the file's roots come after those.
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
	// Salt extensions and libraries for Salt's own Python, for this run only: pip's requirement strings, or wheel files on the host, with globs.
	PipPackages []string `mapstructure:"pip_packages"`
	// Install Salt and place the trees and configuration files, but run no state. This is for images that apply at first boot.
	SkipApply bool `mapstructure:"skip_apply"`
	// Afterwards, remove the trees and configuration files that this block placed, and put back what they replaced.
	Clean bool `mapstructure:"clean"`

	// The Salt to run, such as `3007` or `3007.8`. Any other fails the build before a state runs.
	SaltVersion string `mapstructure:"salt_version"`
	// How to get Salt where the guest lacks it. `bootstrap`, the default, installs it with Salt's
	// script. `portable` runs Salt's onedir archive from the staging folder and leaves nothing.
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

	// The guest's folder in which to make the private staging folder. It is
	// never removed or emptied. The default is a temporary folder.
	TempConfigDir string `mapstructure:"temp_config_dir"`
	// `unix` or `windows`. By default it is detected.
	GuestOSType string `mapstructure:"guest_os_type"`
	// Accepted so that old blocks load. As before, it has no effect: use `salt_call_args`.
	CmdArgs string `mapstructure:"cmd_args"`
}
