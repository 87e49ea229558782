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

// place takes the remote path from the template, the system's default for it, and the environments that the block names.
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

	// The further roots come first, since the first root is then checked for files that hide theirs.
	more := minion.Tree{Kind: layout.Top + roots.More, Root: p.top + roots.More, Gone: !layout.HasMore(), DropIn: p.dropIn()}
	if layout.HasMore() {
		more.Files = map[string]string{roots.ConfigFile: string(p.config())}
	}
	p.trees = append(p.trees, more)
	if layout.HasTop() {
		p.trees = append(p.trees, minion.Tree{Kind: layout.Top, Root: p.top, Others: rootsBeside(p.top, environments)})
	}
	return p
}

// rootsBeside returns the other roots of the environments that have this one.
func rootsBeside(root string, environments []roots.Environment) []string {
	var others []string
	for _, environment := range environments {
		if slices.Contains(environment.Roots, root) {
			others = append(others, environment.Roots...)
		}
	}
	slices.Sort(others)
	return slices.DeleteFunc(slices.Compact(others), func(other string) bool { return other == root })
}

// config returns the setting as a part of a minion's configuration.
func (p placement) config() []byte {
	config := saltyaml.NewMap()
	config.Set(p.key, p.setting)
	return saltyaml.Encode(config)
}

// dropIn names the file in minion.d through which skip_apply gives the setting to the first boot.
func (p placement) dropIn() string { return "packer-" + p.key + ".conf" }
