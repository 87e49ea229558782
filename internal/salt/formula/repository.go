package formula

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/fetch"
)

// tagCheckLimit is how long to wait for the server when a tag is already in the cache.
const tagCheckLimit = 10 * time.Second

var (
	fullCommit  = regexp.MustCompile(`^(?i)[0-9a-f]{40}$`)
	shortCommit = regexp.MustCompile(`^(?i)[0-9a-f]{4,39}$`)
)

// repository is one ref of a Git repository.
type repository struct {
	url, ref string
	sshKey   []byte
}

func commitEntry(commit string) string { return "formulas/git/" + commit }

func (r repository) get(ctx context.Context, cache fetch.Cache) (fetched, error) {
	commit, remark, err := r.resolve(ctx, cache)
	if err != nil {
		return fetched{}, err
	}
	root, err := cache.Entry(ctx, commitEntry(commit), func(dir string) error { return r.checkOut(ctx, commit, dir) })
	return fetched{root: root, remark: "commit " + commit[:min(12, len(commit))] + remark, commit: commit}, err
}

// resolve returns the commit that the ref points to now. It asks the server about branches and tags, since both can
// move. If the server cannot be reached, a tag that is in the cache still resolves.
func (r repository) resolve(ctx context.Context, cache fetch.Cache) (commit, remark string, err error) {
	if fullCommit.MatchString(r.ref) {
		return strings.ToLower(r.ref), "", nil
	}
	tagKey, commitKey := "tag "+r.url+" "+r.ref, "commit "+r.url+" "+r.ref
	cached := func(key string) string {
		if commit := cache.Recall(key); commit != "" && cache.Has(commitEntry(commit)) {
			return commit
		}
		return ""
	}
	if commit := cached(commitKey); commit != "" {
		return commit, "", nil
	}
	err = cache.Scratch(func(dir string) error {
		return r.withGit(ctx, dir, func(g git) error {
			var listing string
			var err error
			if commit = cached(tagKey); commit == "" {
				listing, err = g.remote(ctx, r.listCommand()...)
			} else {
				brief, cancel := context.WithTimeout(ctx, tagCheckLimit)
				defer cancel()
				if listing, err = g.run(brief, r.listCommand()...); err != nil {
					remark = ", cached: the repository cannot be reached"
					return ctx.Err()
				}
			}
			if err != nil {
				return err
			}
			var name string
			if name, commit = r.pick(listing); strings.HasPrefix(name, "refs/tags/") {
				return cache.Remember(tagKey, commit)
			}
			if commit != "" {
				return nil
			}
			if commit, err = r.search(ctx, g); err == nil && shortCommit.MatchString(r.ref) {
				return cache.Remember(commitKey, commit)
			}
			return err
		})
	})
	return commit, remark, err
}

// candidates returns the full names that the ref may have, in Git's order of preference.
func (r repository) candidates() []string {
	ref := cmp.Or(r.ref, "HEAD")
	var names []string
	for _, prefix := range []string{"", "refs/", "refs/tags/", "refs/heads/"} {
		// With ^{}, an annotated tag is listed with its commit.
		names = append(names, prefix+ref+"^{}", prefix+ref)
	}
	return names
}

func (r repository) listCommand() []string {
	return append([]string{"ls-remote", "origin"}, r.candidates()...)
}

func (r repository) pick(listing string) (name, commit string) {
	commits := map[string]string{}
	for line := range strings.Lines(listing) {
		if fields := strings.Fields(line); len(fields) == 2 && fullCommit.MatchString(fields[0]) {
			commits[fields[1]] = fields[0]
		}
	}
	for _, name := range r.candidates() {
		if commit, ok := commits[name]; ok {
			return name, commit
		}
	}
	return "", ""
}

// search fetches the whole history, to resolve a ref such as a short commit id, origin/x or v1~2.
func (r repository) search(ctx context.Context, g git) (string, error) {
	if _, err := g.remote(ctx, "fetch", "--quiet", "--tags", "origin"); err != nil {
		return "", err
	}
	ref := cmp.Or(r.ref, "HEAD")
	commit, err := g.run(ctx, "rev-parse", "--verify", "--quiet", ref+"^{commit}")
	if err != nil {
		return "", cmp.Or(ctx.Err(), fmt.Errorf("the repository has no branch, tag or commit %q; name one with ?ref=", ref))
	}
	return commit, nil
}

// checkOut writes the files of a commit and of its submodules into dir.
func (r repository) checkOut(ctx context.Context, commit, dir string) error {
	err := r.withGit(ctx, dir, func(g git) error {
		// Not every server hands out a single commit.
		if _, err := g.run(ctx, "fetch", "--quiet", "--depth=1", "origin", commit); err != nil {
			if _, err := g.remote(ctx, "fetch", "--quiet", "--tags", "origin"); err != nil {
				return err
			}
			if _, err := g.run(ctx, "cat-file", "-e", commit); err != nil {
				return cmp.Or(ctx.Err(), fmt.Errorf("the repository has no commit %s", commit))
			}
		}
		if _, err := g.run(ctx, "checkout", "--quiet", "--detach", commit); err != nil {
			return err
		}
		if _, err := os.Stat(filepath.Join(dir, ".gitmodules")); os.IsNotExist(err) {
			return nil
		}
		_, err := g.remote(ctx, "submodule", "--quiet", "update", "--init", "--recursive")
		return err
	})
	if err != nil {
		return err
	}
	// Remove each .git, since Git's files hold the address with its credentials.
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != ".git" {
			return err
		}
		if err := os.RemoveAll(path); err != nil || !entry.IsDir() {
			return err
		}
		return fs.SkipDir
	})
}
