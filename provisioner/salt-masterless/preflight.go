package saltmasterless

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/shell"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/unix"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/options"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/minion"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/roots"
)

// takesValue matches the flags of salt-call that preflight knows, and whose value may be the next word.
var takesValue = regexp.MustCompile(`^(-l|--log-(level|file|file-level)|--out(put)?(-file|-indent)?|--state[-_](output|verbose))$`)

// describeCall tells preflight about the options that only salt-masterless has.
func (p *plan) describeCall(problems *options.Problems) options.Call {
	text := oneCommand(p.CustomState) + " " + oneCommand(p.SaltCallArgs)
	arguments, err := shell.ParseArguments(text)
	call := options.Call{
		Arguments: arguments.Words,
		Unknown:   err != nil || arguments.Expands || strings.ContainsAny(text, "$%") || problems.Unknown(text+p.MinionOptions+p.MinionConfig+p.MinionConfigFile),
		Settings:  p.configFiles["minion"].Settings.Clone(),

		GrainsUnknown: p.SkipApply,
	}
	// The first word that is neither a flag nor a keyword gives the SLS names.
	if len(call.Arguments) > 0 && !strings.ContainsAny(call.Arguments[0], "=[] ") && !strings.HasPrefix(call.Arguments[0], "-") {
		call.States, call.Arguments = strings.Split(call.Arguments[0], ","), call.Arguments[1:]
	} else if p.CustomState != "" {
		call.Unknown = true
	}
	for i, argument := range call.Arguments {
		followsFlag := i > 0 && takesValue.MatchString(call.Arguments[i-1])
		call.Unknown = call.Unknown || !followsFlag && !strings.HasPrefix(argument, "-") && !strings.Contains(argument, "=")
	}

	call.Grains, call.FileGrains = saltyaml.Merge(minion.GrainsIn(call.Settings), minion.GrainsIn(p.minionOptions)), p.configFiles["grains"].Settings
	for key, value := range p.minionOptions.All() {
		call.Settings.Set(key, value)
	}
	id, _ := call.Settings.Get("id")
	call.MinionID, _ = id.(string)
	// Most configurations set the roots to just the folders that the trees are uploaded to. Drop such a setting, which
	// would keep preflight from checking the trees.
	for key, folder := range map[string]string{
		"file_roots": cmp.Or(p.RemoteStateTree, unix.System.StateTree), "pillar_roots": cmp.Or(p.RemotePillarRoots, unix.System.PillarTree),
	} {
		ours := roots.Setting([]roots.Environment{{Name: roots.Base, Roots: []string{folder}}}, nil)
		if value, _ := call.Settings.Get(key); saltyaml.Equal(value, ours) {
			call.Settings.Delete(key)
		}
	}
	return call
}
