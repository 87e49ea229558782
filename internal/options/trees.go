package options

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/tree"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/run/report"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/formula"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/roots"
)

// Trees fetches the formulas and gathers them with the local roots.
func (b Block) Trees(ctx context.Context) (*tree.Tree, error) {
	formulas, err := formula.Fetch(ctx, b.Cache, b.Formulas)
	if err != nil {
		return nil, err
	}
	for _, f := range formulas {
		b.Output.Say("Formula " + f.Name + " comes from " + f.Source)
		// A local folder's digest means reading it once more, so compute that only for a report.
		if f.Commit == "" && f.Digest == "" && b.ReportFile != "" {
			if f.Digest, err = b.digest(ctx, f); err != nil {
				return nil, err
			}
		}
		b.Output.AddFormula(report.Formula{Name: f.Name, Address: f.Address, Commit: f.Commit, Digest: f.Digest})
	}
	trees, err := b.gather(ctx, b.Data.Roots, formulas)
	if err == nil && b.Data.Roots.States.Listed {
		for _, root := range b.Data.Roots.States.Roots {
			b.warnOfRoot(root, trees.Files(root.At))
		}
	}
	return trees, err
}

func (b Block) warnOfRoot(root roots.Root, files map[string]string) {
	if len(files) == 0 && root.Source != "" {
		b.Output.Warn(fmt.Sprintf("Warning: the root %q is empty. If it is a Git submodule, run git submodule update --init.", root.Source))
	}
	for name, file := range files {
		if strings.HasSuffix(name, ".pkrvars.hcl") || strings.HasSuffix(name, ".pkrvars.json") {
			b.Output.Warn(fmt.Sprintf(`Warning: %q lies in a root, so it is uploaded with any secrets in it. Add "*.pkrvars.*" to exclude.`, file))
		}
	}
}

// digest returns the digest of a formula that is a local folder.
func (s *Shared) digest(ctx context.Context, f formula.Formula) (string, error) {
	files, err := s.gather(ctx, noRoots(), []formula.Formula{f})
	if err != nil {
		return "", err
	}
	return files.Walk(ctx, func(tree.Entry) (io.Writer, error) { return io.Discard, nil })
}

// gather puts the formulas and the local roots into one tree. The local roots come last, so that their files replace a
// formula's files of the same name.
func (s *Shared) gather(ctx context.Context, r Roots, formulas []formula.Formula) (*tree.Tree, error) {
	type part struct {
		option, source, root, below string
		umask                       fs.FileMode
	}
	var parts []part
	for _, f := range formulas {
		// The host's umask must not make the files of a fetched formula writable by their group.
		var umask fs.FileMode
		if f.Commit != "" || f.Digest != "" {
			umask = 0o022
		}
		for _, modules := range f.Modules {
			parts = append(parts, part{"formulas", modules, r.formulas, "/" + filepath.Base(modules), umask})
		}
		parts = append(parts, part{"formulas", f.Dir, r.formulas, "/" + f.Name, umask})
	}
	for _, root := range slices.Concat(r.States.Roots, r.Pillar.Roots) {
		if root.Source != "" {
			parts = append(parts, part{root.Option, root.Source, root.At, "", 0})
		}
	}

	// Some users keep the pillar, the keys, the log or the report inside a state root.
	folder := tree.Folder{Exclude: s.Exclude, Private: r.Pillar.Sources()}
	for _, path := range []string{s.GPGKeydir, s.LogFile, s.ReportFile} {
		if info, err := os.Stat(path); err == nil {
			folder.Skip = append(folder.Skip, info)
		}
	}
	var trees tree.Tree
	for _, p := range parts {
		folder.Source, folder.Root, folder.At, folder.Umask = p.source, p.root, p.root+p.below, p.umask
		if err := trees.Add(ctx, folder); err != nil {
			return nil, fmt.Errorf("%s: %w", p.option, err)
		}
	}
	return &trees, nil
}
