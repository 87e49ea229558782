// Package options holds the options that both provisioners have, and decodes and checks a block.
package options

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/packer-plugin-sdk/common"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/engine"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/tree"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/run/mask"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/formula"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/saltyaml"
)

// Shared is squashed into each provisioner's Config.
type Shared struct {
	// Folder of states on the host. It needs no `top.sls` if you name the states.
	// Leave it out where the states come from elsewhere, such as `formulas`.
	LocalStateTree string `mapstructure:"local_state_tree"`
	// Folder of pillar on the host.
	LocalPillarRoots string `mapstructure:"local_pillar_roots"`
	// Formulas to fetch, as go-getter addresses. The state name of
	// `git::https://example.com/x-formula.git//x?ref=v1.2.3` is `x`.
	Formulas []string `mapstructure:"formulas"`
	// Glob patterns, with `**`, for what to leave out of the trees. A pattern
	// without a slash matches at any depth. `.git`, `.hg` and `.svn` are always left out.
	Exclude []string `mapstructure:"exclude"`
	// SLS names to apply in one run. Unset or empty, the highstate runs.
	States []string `mapstructure:"states"`
	// The environment to take states from. The state tree serves as its root.
	Saltenv string `mapstructure:"saltenv"`
	// The environment to take pillar from. The pillar tree serves as its root.
	Pillarenv string `mapstructure:"pillarenv"`
	// Secret data as a JSON or YAML mapping, merged over the pillar tree at every
	// depth. Its values are masked in the output and stay out of the image.
	Pillar string `mapstructure:"pillar"`
	// Grains for this run only, as a JSON or YAML mapping. They are not masked.
	Grains string `mapstructure:"grains"`
	// The minion's id for this run only. The default is the id that the guest would take by itself.
	MinionID string `mapstructure:"minion_id"`
	// Never use sudo. By default it is used where the login is not root.
	DisableSudo bool `mapstructure:"disable_sudo"`
	// The login's password for sudo, for guests without `NOPASSWD`.
	SudoPassword string `mapstructure:"sudo_password"`
	// Also show Salt's log at this level, such as `info` or `debug`.
	LogLevel string `mapstructure:"log_level"`
	// Warn and go on when Salt reports failed states or errors. A lost
	// connection or a missing result still fails the build.
	NoExitOnFailure bool `mapstructure:"no_exit_on_failure"`
	// How often the states may reboot the guest. The run then goes on where it stopped. The default is 0.
	MaxReboots int `mapstructure:"max_reboots"`
	// After the states have succeeded, reboot if the system says that it needs it, and wait for the guest. It needs no `max_reboots`.
	RebootIfRequired bool `mapstructure:"reboot_if_required"`
	// Apply again, with fresh grains, pillar and modules, until a pass neither fails nor changes
	// anything, at most this often. The last pass gives the verdict. The default is 1.
	MaxPasses int `mapstructure:"max_passes"`
	// How long to wait for a guest that is not there, at the start and after each reboot. The default is `5m`.
	StartRetryTimeout string `mapstructure:"start_retry_timeout"`
	// After a successful run, run again with `test=True`, and fail if any state would still change.
	VerifyIdempotent bool `mapstructure:"verify_idempotent"`
	// Where on the host to write a report, after a failure too: JUnit if the name ends in `.xml`, JSON otherwise.
	ReportFile string `mapstructure:"report_file"`
}

// Data is what the shared options say, once read.
type Data struct {
	// Pillar and Grains are never nil.
	Pillar, Grains *saltyaml.Map
	// LogLevel is spelled as Salt wants it, or empty.
	LogLevel string
	// Masker knows the pillar's values and the sudo password.
	Masker *mask.Masker
	// Sequence does not say yet whether the guest can reboot.
	Sequence engine.Plan
}

var (
	logLevels = []string{"all", "garbage", "trace", "debug", "profile", "info", "warning", "error", "critical", "quiet"}
	// Salt splits lists of these names at commas, and builds paths and URLs from them.
	plainName = regexp.MustCompile(`^[^,\s]([^,\n\r]*[^,\s])?$`)
)

// Check adds what is wrong with the shared options to problems.
func (s *Shared) Check(packer common.PackerConfig, problems *Problems) Data {
	problems.Folder("local_state_tree", s.LocalStateTree)
	problems.Folder("local_pillar_roots", s.LocalPillarRoots)
	problems.Add(formula.Validate(slices.DeleteFunc(slices.Clone(s.Formulas), problems.Unknown))...)
	for _, pattern := range s.Exclude {
		if err := tree.CheckPattern(pattern); err != nil {
			problems.Addf("exclude", "%w", err)
		}
	}
	for _, name := range s.States {
		if !plainName.MatchString(name) {
			problems.Addf("states", "%q is not one SLS name; give each name its own item, without commas or spaces around it", name)
		}
	}
	for _, option := range [][2]string{{"saltenv", s.Saltenv}, {"pillarenv", s.Pillarenv}} {
		if option[1] != "" && !plainName.MatchString(option[1]) {
			problems.Addf(option[0], "%q is not one environment's name; remove commas and the spaces around it", option[1])
		}
	}
	if strings.ContainsAny(s.SudoPassword, "\r\n") {
		problems.Addf("sudo_password", "holds a line break, which sudo cannot read; if it comes from file(), wrap that in chomp()")
	}
	problems.outputFile("report_file", s.ReportFile)

	data := Data{
		Pillar:   problems.Inline("pillar", s.Pillar, packer),
		Grains:   problems.Inline("grains", s.Grains, packer),
		LogLevel: problems.OneOf("log_level", s.LogLevel, logLevels...),
		Masker:   &mask.Masker{},
		Sequence: s.checkSequence(problems),
	}
	addSecrets(data.Masker, data.Pillar, false)
	data.Masker.Add(s.SudoPassword, true)
	// Only legacy JSON tells us the values of sensitive variables.
	for _, name := range packer.PackerSensitiveVars {
		data.Masker.Add(packer.PackerUserVars[name], true)
	}
	return data
}
