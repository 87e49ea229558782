// Package tree gathers folders of the host into one tree, and writes it out as an archive or a copy. It only ever
// reads those folders. A relative link that stays inside its root remains a link, and any other becomes a copy.
package tree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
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
	link     *link
	private  bool

	// A file comes from source or, if that is empty, from data.
	source string
	info   fs.FileInfo
	size   int64
	data   []byte
}

// Folder is a folder of the host and its place in the tree.
type Folder struct {
	Source string
	// At is a slash-separated path in the tree.
	At string
	// Root is At or a folder above it. Exclude sees paths relative to it, and links may not leave it.
	// If it is empty, all links become copies.
	Root    string
	Exclude Exclude
	// Private are folders of the host, such as pillar roots. Wherever their files occur in the tree, even
	// through a link, only the owner may read them.
	Private []fs.FileInfo
	// Skip are files and folders of the host that are left out wherever they occur.
	Skip []fs.FileInfo
	// Umask has the permissions to take away from all files.
	Umask fs.FileMode
}

// Add copies a folder or a file into the tree. Folders of the same name are merged, and anything else is replaced.
func (t *Tree) Add(ctx context.Context, folder Folder) error {
	info, err := os.Stat(folder.Source)
	if err != nil {
		return err
	}
	s := scanner{Tree: t, Folder: folder}
	return s.scan(ctx, t.parent(folder.At), folder.At, folder.Source, info, nil, access{denied: folder.Umask})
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

// find returns the node at a slash-separated path, or nil.
func (t *Tree) find(at string) *node {
	current := &t.root
	for name := range strings.SplitSeq(at, "/") {
		if current = current.children[name]; current == nil {
			return nil
		}
	}
	return current
}

// permissions returns the mode that a file or folder of the host gets in the tree.
func permissions(info fs.FileInfo) fs.FileMode {
	switch {
	// Placing a tree moves what its folders hold, so the owner needs all rights to them.
	case info.IsDir():
		return info.Mode().Perm()&0o755 | 0o700
	// Windows has no modes, and Go makes up 0666.
	case runtime.GOOS == "windows":
		return 0o644
	}
	// `mode: keep` gives this mode to the file that a state writes. Salt runs these files as root, so others may never write.
	return info.Mode().Perm()&0o775 | 0o400
}

// scanner adds one Folder to a tree.
type scanner struct {
	*Tree
	Folder
}

func (s *scanner) scan(ctx context.Context, parent *node, at, source string, info fs.FileInfo, above []fs.FileInfo, reached access) error {
	if err := ctx.Err(); err != nil || isAmong(s.Skip, info) {
		return err
	}
	if s.entries++; s.entries > MaxEntries {
		return fmt.Errorf("the trees hold more than %d files and folders (reached at %q); leave some out with exclude", MaxEntries, source)
	}
	mode := permissions(info) &^ reached.denied
	reached.private = reached.private || isAmong(s.Private, info)
	if reached.private {
		mode &= 0o700
	}
	switch {
	case info.Mode().IsRegular():
		if s.bytes += info.Size(); s.bytes > MaxBytes {
			return fmt.Errorf("the trees hold more than %d GiB (reached at %q); leave large files out with exclude", MaxBytes>>30, source)
		}
		parent.children[path.Base(at)] = &node{mode: mode, private: reached.private, source: source, info: info, size: info.Size()}
		return nil
	case !info.IsDir():
		return fmt.Errorf("%q is a socket, pipe or device, which cannot be copied; remove it or list it in exclude", source)
	case isAmong(above, info):
		return fmt.Errorf("%q links back to a folder that holds it; remove the link or list it in exclude", source)
	case len(above) > MaxDepth:
		return fmt.Errorf("%q is more than %d folders deep; flatten it or list it in exclude", source, MaxDepth)
	}

	here := parent.folder(path.Base(at), mode)
	here.private, here.link = reached.private, nil
	entries, err := os.ReadDir(source)
	if err != nil {
		return unreadable(source, err)
	}
	for _, entry := range entries {
		childAt, childSource := at+"/"+entry.Name(), filepath.Join(source, entry.Name())
		childInfo, err := os.Stat(childSource)
		if s.Exclude.matches(strings.TrimPrefix(childAt, s.Root+"/"), err == nil && childInfo.IsDir()) {
			continue
		}
		if err != nil {
			if target, linkErr := os.Readlink(childSource); linkErr == nil {
				return fmt.Errorf("%q is a link to %q, which cannot be followed (%w); repair the link or list it in exclude", childSource, target, reason(err))
			}
			return unreadable(childSource, err)
		}
		isLink, childReached := entry.Type()&fs.ModeSymlink != 0, reached
		if isLink {
			childReached = s.through(childSource, reached)
		}
		if err := s.scan(ctx, here, childAt, childSource, childInfo, append(above, info), childReached); err != nil {
			return err
		}
		// In a folder that is itself a copy, a link would start from another place than on the host.
		if child := here.children[entry.Name()]; child != nil && isLink && !reached.linked {
			child.link = readLink(childSource, s.find(s.Root))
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
