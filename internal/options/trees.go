package options

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/fetch"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/tree"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/formula"
)

// The top folders of the tree that Trees returns.
const (
	StatesFolder = "states"
	PillarFolder = "pillar"
)

// HasStates reports whether the block brings states of its own.
func (s *Shared) HasStates() bool { return s.LocalStateTree != "" || len(s.Formulas) > 0 }

// Trees fetches the formulas and gathers them with the local trees, whose files win.
// It tells say where each formula came from.
func (s *Shared) Trees(ctx context.Context, cache fetch.Cache, say func(string)) (*tree.Tree, error) {
	formulas, err := formula.Fetch(ctx, cache, s.Formulas)
	if err != nil {
		return nil, err
	}
	type part struct{ option, source, at string }
	var parts []part
	for _, f := range formulas {
		say("Formula " + f.Name + " comes from " + f.Source)
		for _, modules := range f.Modules {
			parts = append(parts, part{"formulas", modules, StatesFolder + "/" + filepath.Base(modules)})
		}
		parts = append(parts, part{"formulas", f.Dir, StatesFolder + "/" + f.Name})
	}
	parts = append(parts, part{"local_state_tree", s.LocalStateTree, StatesFolder}, part{"local_pillar_roots", s.LocalPillarRoots, PillarFolder})

	// Some users keep the pillar inside the state tree. Check has reported a folder that is missing.
	pillar, _ := os.Stat(s.LocalPillarRoots)
	var trees tree.Tree
	for _, p := range parts {
		if p.source == "" {
			continue
		}
		if err := trees.Add(ctx, tree.Folder{Source: p.source, At: p.at, Exclude: s.Exclude, Private: pillar}); err != nil {
			return nil, fmt.Errorf("%s: %w", p.option, err)
		}
	}
	return &trees, nil
}
