// Package formula fetches Salt formulas into the download cache.
package formula

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/fetch"
)

// parallelFetches is below the number of logins at which sshd starts to refuse them.
const parallelFetches = 8

// moduleFolders are the folders from which Salt syncs custom modules.
var moduleFolders = []string{
	"_beacons", "_clouds", "_engines", "_executors", "_grains", "_log_handlers", "_matchers",
	"_modules", "_output", "_pillar", "_proxy", "_renderers", "_returners", "_sdb",
	"_serializers", "_states", "_thorium", "_tops", "_utils", "_wrapper",
}

// Formula is a fetched formula. Its folders must only be read.
type Formula struct {
	// Name is the state's name.
	Name string
	// Dir is the host folder that becomes salt://Name.
	Dir string
	// Modules are the host folders, such as _modules and _states, that go to the root of the tree.
	Modules []string
	// Source tells the user what was fetched. It holds no credentials.
	Source string
	// Address is the address as the user gave it, without credentials.
	Address string
	// Commit is set for a repository. Digest is set for an archive.
	Commit, Digest string
}

// Validate reports every problem with the addresses, without using the network.
func Validate(addresses []string) []error {
	_, errs := parseAll(addresses)
	return errs
}

// Names returns the state name of each address that is valid.
func Names(addresses []string) []string {
	parsed, _ := parseAll(addresses)
	var names []string
	for _, a := range parsed {
		names = append(names, a.name())
	}
	return names
}

// Fetch gets the formulas in parallel and returns them in the order of their
// addresses. The first failure ends the other fetches.
func Fetch(ctx context.Context, cache fetch.Cache, addresses []string) ([]Formula, error) {
	parsed, errs := parseAll(addresses)
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	formulas := make([]Formula, len(parsed))
	slots := make(chan struct{}, parallelFetches)
	var group sync.WaitGroup
	for i, a := range parsed {
		slots <- struct{}{}
		group.Go(func() {
			defer func() { <-slots }()
			var err error
			if formulas[i], err = a.fetch(ctx, cache); err != nil {
				cancel(fmt.Errorf("formulas: %q: %w", a.display, err))
			}
		})
	}
	group.Wait()
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return formulas, nil
}

func (a address) fetch(ctx context.Context, cache fetch.Cache) (Formula, error) {
	got, err := a.origin.get(ctx, cache)
	if err != nil {
		return Formula{}, err
	}
	root := got.root
	formula := Formula{Name: a.name(), Source: a.display, Address: a.display, Commit: got.commit, Digest: got.digest}
	if got.remark != "" {
		formula.Source += " (" + got.remark + ")"
	}
	log.Printf("formula %s", formula.Source)
	folder, err := findFolder(root, a.folder)
	if err != nil {
		return Formula{}, err
	}
	formula.Dir = filepath.Join(root, folder)
	// Look for modules beside the formula's folder too, since an archive wraps the repository in a top folder.
	for _, parent := range slices.Compact([]string{root, filepath.Dir(formula.Dir)}) {
		for _, name := range moduleFolders {
			if dir := filepath.Join(parent, name); isDir(dir) {
				formula.Modules = append(formula.Modules, dir)
			}
		}
	}
	if _, own := a.origin.(localFolder); own {
		return formula, nil
	}
	return formula, checkLinks(root, append([]string{formula.Dir}, formula.Modules...))
}

// findFolder returns the one folder under root that pattern names.
func findFolder(root, pattern string) (string, error) {
	switch matches := folders(root, pattern); len(matches) {
	case 0:
		nearby := slices.DeleteFunc(folders(root, path.Join(path.Dir(pattern), "*")), func(name string) bool {
			return strings.HasPrefix(path.Base(name), ".")
		})
		return "", fmt.Errorf("it has no folder %q; the folders there are %q", pattern, nearby)
	case 1:
		return filepath.FromSlash(matches[0]), nil
	default:
		return "", fmt.Errorf("%q matches several folders, %q; name one of them", pattern, matches)
	}
}

func folders(root, pattern string) []string {
	matches, _ := fs.Glob(os.DirFS(root), pattern)
	return slices.DeleteFunc(matches, func(name string) bool { return !isDir(filepath.Join(root, name)) })
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
