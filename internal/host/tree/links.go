package tree

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// link is a relative link of the host. Its node also holds a copy of the target, for when the link would not work.
type link struct {
	// target is slash-separated.
	target string
	// root is the folder of the tree that the link must not leave, since roots are placed apart in the guest.
	root *node
}

// readLink returns the link at source, or nil if it is absolute.
func readLink(source string, root *node) *link {
	target, err := os.Readlink(source)
	if err != nil || filepath.IsAbs(target) {
		return nil
	}
	return &link{filepath.ToSlash(target), root}
}

// staysLink reports whether n is a link that leads to the same files in the tree as on the host. It does not if its
// target is outside its root, is excluded, or was replaced by a later folder. above are the folders that hold n,
// the outermost first.
func (n *node) staysLink(above []*node) bool {
	if n.link == nil || !slices.Contains(above, n.link.root) {
		return false
	}
	way := slices.Clone(above[slices.Index(above, n.link.root):])
	for name := range strings.SplitSeq(n.link.target, "/") {
		switch here := way[len(way)-1]; {
		case name == "", name == ".":
		case name != ".." && here.children[name] != nil:
			way = append(way, here.children[name])
		// After a link, ".." would lead to the parent of that link's target.
		case name == ".." && len(way) > 1 && here.link == nil:
			way = way[:len(way)-1]
		default:
			return false
		}
	}
	return sameFiles(n, way[len(way)-1])
}

func sameFiles(a, b *node) bool {
	if a.mode.IsDir() && b.mode.IsDir() {
		return maps.EqualFunc(a.children, b.children, sameFiles)
	}
	return os.SameFile(a.info, b.info)
}

// access says how a file was reached, and what the folders on that way allow.
type access struct {
	// private is set below one of Folder.Private.
	private bool
	// linked is set below a link.
	linked bool
	// denied are the permissions to take away: Folder.Umask, and those that a folder denied to the target of a copied link.
	denied fs.FileMode
}

// through returns the access to the target of the link at source, so that a copy is no more readable than the target.
func (s *scanner) through(source string, a access) access {
	a.linked = true
	own := withParents(s.Source)
	for _, folder := range foldersOnTheWay(source) {
		info, err := os.Stat(folder)
		if err != nil {
			continue
		}
		a.private = a.private || isAmong(s.Private, info)
		// A folder that holds the whole tree, such as the user's home, says nothing about this one file.
		if slices.Contains(own, folder) {
			continue
		}
		for _, class := range []fs.FileMode{0o070, 0o007} {
			if permissions(info)&class&0o111 == 0 {
				a.denied |= class
			}
		}
	}
	return a
}

// foldersOnTheWay returns the real paths of the folders that lead to the target of a link, through any further links.
func foldersOnTheWay(source string) []string {
	var folders []string
	// The caller has followed the link, so the limit only matters if it has since been made into a loop.
	for range 255 {
		target, err := os.Readlink(source)
		if err != nil {
			break
		}
		// filepath.Join would drop "name/..", which is wrong if name is a link.
		parent, _ := filepath.Split(source)
		if filepath.IsAbs(target) {
			parent = ""
		}
		source = parent + strings.TrimRight(target, string(filepath.Separator))
		for at := len(parent); at < len(source); at++ {
			if os.IsPathSeparator(source[at]) {
				folders = append(folders, withParents(source[:at+1])...)
			}
		}
	}
	return folders
}

// withParents returns the real paths of a folder and of all folders above it.
func withParents(folder string) []string {
	// filepath.Abs would drop "name/..", and the working folder may be reached through a link too.
	if working, err := os.Getwd(); err == nil && !filepath.IsAbs(folder) {
		folder = working + string(filepath.Separator) + folder
	}
	resolved, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return nil
	}
	all := []string{resolved}
	for ; filepath.Dir(resolved) != resolved; resolved = filepath.Dir(resolved) {
		all = append(all, filepath.Dir(resolved))
	}
	return all
}
