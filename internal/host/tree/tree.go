// Package tree gathers folders of the host into one tree, with links resolved,
// and writes it out as an archive or a copy. It only ever reads those folders.
package tree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Limits on a tree, with links resolved.
const (
	MaxEntries = 200_000
	MaxDepth   = 64
	MaxBytes   = 32 << 30
)

// Tree lists the files to pack. Their contents are not read until Walk. The zero value is an empty tree.
type Tree struct {
	root    node
	entries int
	bytes   int64
}

type node struct {
	mode     fs.FileMode
	children map[string]*node

	// A file comes from source or, if that is empty, from data.
	source   string
	size     int64
	modified time.Time
	data     []byte
}

// Folder is a folder of the host and its place in the tree.
type Folder struct {
	Source string
	// At is a slash-separated path in the tree.
	At string
	// Root is At or a folder above it. Exclude sees paths relative to it.
	Root    string
	Exclude Exclude
	// Private are folders of the host, such as pillar roots. Wherever one occurs in the tree, only its owner may read it.
	Private []fs.FileInfo
	// Skip are files and folders of the host that are left out wherever they occur.
	Skip []fs.FileInfo
}

// Add copies a folder or a file into the tree. Folders of the same name are merged, and anything else is replaced.
func (t *Tree) Add(ctx context.Context, folder Folder) error {
	info, err := os.Stat(folder.Source)
	if err != nil {
		return err
	}
	return t.scan(ctx, &folder, t.parent(folder.At), folder.At, folder.Source, info, nil, false)
}

// AddBytes adds a file with the given content. It does not count for the tree's digest.
func (t *Tree) AddBytes(at string, data []byte, mode fs.FileMode) {
	t.parent(at).children[path.Base(at)] = &node{mode: mode, data: data, size: int64(len(data))}
}

// parent returns the folder that holds at, which it creates if need be.
func (t *Tree) parent(at string) *node {
	if t.root.children == nil {
		t.root.children = map[string]*node{}
	}
	current, names := &t.root, strings.Split(at, "/")
	for _, name := range names[:len(names)-1] {
		current = current.folder(name, 0o755)
	}
	return current
}

func (n *node) folder(name string, permissions fs.FileMode) *node {
	child := n.children[name]
	if child == nil || !child.mode.IsDir() {
		child = &node{children: map[string]*node{}}
		n.children[name] = child
	}
	child.mode = fs.ModeDir | permissions
	return child
}

func (t *Tree) scan(ctx context.Context, folder *Folder, parent *node, at, source string, info fs.FileInfo, above []fs.FileInfo, private bool) error {
	if err := ctx.Err(); err != nil || isAmong(folder.Skip, info) {
		return err
	}
	if t.entries++; t.entries > MaxEntries {
		return fmt.Errorf("the trees hold more than %d files and folders (reached at %q); leave some out with exclude", MaxEntries, source)
	}
	// Salt runs these files as root, so nobody else may write to them.
	permissions := info.Mode().Perm()&0o755 | 0o600
	private = private || isAmong(folder.Private, info)
	if private {
		permissions &= 0o700
	}
	switch {
	case info.Mode().IsRegular():
		if t.bytes += info.Size(); t.bytes > MaxBytes {
			return fmt.Errorf("the trees hold more than %d GiB (reached at %q); leave large files out with exclude", MaxBytes>>30, source)
		}
		parent.children[path.Base(at)] = &node{mode: permissions, source: source, size: info.Size(), modified: info.ModTime()}
		return nil
	case !info.IsDir():
		return fmt.Errorf("%q is a socket, pipe or device, which cannot be copied; remove it or list it in exclude", source)
	case isAmong(above, info):
		return fmt.Errorf("%q links back to a folder that holds it; remove the link or list it in exclude", source)
	case len(above) > MaxDepth:
		return fmt.Errorf("%q is more than %d folders deep; flatten it or list it in exclude", source, MaxDepth)
	}

	here := parent.folder(path.Base(at), permissions|0o700)
	entries, err := os.ReadDir(source)
	if err != nil {
		return unreadable(source, err)
	}
	for _, entry := range entries {
		childAt, childSource := at+"/"+entry.Name(), filepath.Join(source, entry.Name())
		childInfo, err := os.Stat(childSource)
		if folder.Exclude.matches(strings.TrimPrefix(childAt, folder.Root+"/"), err == nil && childInfo.IsDir()) {
			continue
		}
		if err != nil {
			if target, linkErr := os.Readlink(childSource); linkErr == nil {
				return fmt.Errorf("%q is a link to %q, which cannot be followed (%w); repair the link or list it in exclude", childSource, target, reason(err))
			}
			return unreadable(childSource, err)
		}
		if err := t.scan(ctx, folder, here, childAt, childSource, childInfo, append(above, info), private); err != nil {
			return err
		}
	}
	return nil
}

func isAmong(files []fs.FileInfo, info fs.FileInfo) bool {
	return slices.ContainsFunc(files, func(other fs.FileInfo) bool { return os.SameFile(info, other) })
}

func unreadable(source string, err error) error {
	return fmt.Errorf("%q cannot be read (%w); make it readable or list it in exclude", source, reason(err))
}

// reason drops the operation and path that the os package puts in front of an error.
func reason(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
