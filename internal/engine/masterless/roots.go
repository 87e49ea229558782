package masterless

import (
	"cmp"
	"slices"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/minion"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/roots"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/saltyaml"
)

// placement is what becomes of the block's file roots, or of its pillar roots, in the guest.
type placement struct {
	// key is file_roots or pillar_roots, and setting its value. That is nil where the guest's configuration rules.
	key     string
	setting *saltyaml.Map
	// top is the guest's folder for the first root of base.
	top   string
	trees []minion.Tree
	// environments is nil unless they are all that Salt searches.
	environments []roots.Environment
	// isDefault is whether Salt finds these roots without the setting.
	isDefault bool
}

func (v *visit) placeStates() placement {
	p := v.place("file_roots", v.Data.Roots.States, v.RemoteStateTree, v.system.StateTree, v.Saltenv, v.Call.Saltenv)
	if v.Call.SetsRoots {
		p.environments = nil
	}
	return p
}

func (v *visit) placePillar() placement {
	return v.place("pillar_roots", v.Data.Roots.Pillar, v.RemotePillarRoots, v.system.PillarTree, v.Pillarenv, v.Call.Pillarenv)
}

// place takes the remote path from the template, the system's default for it, and the environments that the block names.
func (v *visit) place(key string, layout *roots.Layout, remote, usual string, named ...string) placement {
	p := placement{key: key, top: v.Path(cmp.Or(remote, usual))}
	p.isDefault = v.Facts().SaltFindsTrees && p.top == usual && !layout.HasMore()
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

	// The further roots come first, since the first root is then checked for files that hide theirs.
	if layout.HasMore() {
		files := map[string]string{roots.ConfigFile: string(p.config())}
		p.trees = append(p.trees, minion.Tree{Kind: layout.Top + roots.More, Root: p.top + roots.More, Files: files})
	}
	if layout.HasTop() {
		p.trees = append(p.trees, minion.Tree{Kind: layout.Top, Root: p.top, Later: environments[0].Roots[1:]})
	}
	return p
}

// config returns the setting as a part of a minion's configuration.
func (p placement) config() []byte { return rootsConfig([]placement{p}) }

func rootsConfig(placements []placement) []byte {
	config := saltyaml.NewMap()
	for _, p := range placements {
		config.Set(p.key, p.setting)
	}
	return saltyaml.Encode(config)
}

// firstBootConfig returns the settings without which a later salt-call would not find the trees, or nil.
func firstBootConfig(placements ...placement) []byte {
	placements = slices.DeleteFunc(placements, func(p placement) bool { return p.setting == nil || len(p.trees) == 0 || p.isDefault })
	if len(placements) == 0 {
		return nil
	}
	return rootsConfig(placements)
}
