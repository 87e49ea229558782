package masterless

import (
	"cmp"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/minion"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/roots"
)

// placement says where the block's file roots, or its pillar roots, go in the guest, and how Salt finds them.
type placement struct {
	// key is file_roots or pillar_roots, and setting is the value that we give it. If setting is nil, Salt takes the
	// roots from the guest's configuration.
	key     string
	setting *saltyaml.Map
	// top is the guest's folder for the first root of base.
	top   string
	trees []minion.Tree
	// environments lists our roots. It is nil if Salt may also search roots that are not ours.
	environments []roots.Environment
}

func (v *visit) placeStates() placement {
	p := v.place("file_roots", v.Data.Roots.States, v.RemoteStateTree, v.system.StateTree, v.Saltenv, v.Call.Saltenv)
	if v.Call.SetsRoots {
		p.environments = nil
	}
	return p
}

func (v *visit) placePillar() placement {
	named := append(v.PillarEnvironments(v.ConfigFiles["minion"].Settings, v.MinionOptions), v.Call.Pillarenv)
	return v.place("pillar_roots", v.Data.Roots.Pillar, v.RemotePillarRoots, v.system.PillarTree, named...)
}

// place works out one placement. remote is remote_state_tree or remote_pillar_roots, usual is the system's default for
// that option, and named are the environments that the block names.
func (v *visit) place(key string, layout *roots.Layout, remote, usual string, named ...string) placement {
	p := placement{key: key, top: v.Path(cmp.Or(remote, usual))}
	environments := layout.Environments(p.top, named...)

	config, hasConfig := v.ConfigFiles["minion"]
	others, hasOthers := v.MinionOptions.Get(key)
	if !hasOthers {
		others, _ = config.Settings.Get(key)
	}
	switch {
	case layout.Listed:
		p.setting = roots.Setting(environments, others)
	case hasConfig, hasOthers:
	// Without a tree in this block, keep the guest's own roots. But where Salt's defaults are
	// not the folders that we upload to, set ours: an earlier block may have filled them.
	case layout.HasTop(), remote != "", !v.Facts().SaltFindsTrees:
		p.setting = roots.Setting(environments, nil)
	}
	if p.setting != nil && others == nil {
		p.environments = environments
	}

	if len(layout.Roots) == 0 {
		return p
	}

	more := minion.Tree{Kind: layout.Top + roots.More, Root: p.top + roots.More, Gone: !layout.HasMore(), DropIn: p.dropIn()}
	if layout.HasMore() {
		more.Files = map[string]string{roots.ConfigFile: string(p.config())}
	}
	p.trees = append(p.trees, more)
	if layout.HasTop() {
		p.trees = append(p.trees, minion.Tree{Kind: layout.Top, Root: p.top})
	}
	return p
}

// config returns the setting as a part of a minion's configuration.
func (p placement) config() []byte {
	config := saltyaml.NewMap()
	config.Set(p.key, p.setting)
	return saltyaml.Encode(config)
}

// dropIn names the file in minion.d that holds the setting. skip_apply writes it, so that Salt finds the roots at first boot.
func (p placement) dropIn() string { return "packer-" + p.key + ".conf" }
