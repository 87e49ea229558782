package formula

import (
	"fmt"
	"io/fs"
	"path/filepath"
)

// checkLinks fails if a link in dirs leads out of root. Such a link becomes a copy when the tree is packed, so it
// would put one of the host's files into the image.
func checkLinks(root string, dirs []string) error {
	realRoot, err := filepath.EvalSymlinks(root)
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for pending := dirs; len(pending) > 0; pending = pending[1:] {
		target, err := filepath.EvalSymlinks(pending[0])
		if err != nil || seen[target] {
			continue // Packing reports a link that leads nowhere.
		}
		seen[target] = true
		inside, err := filepath.Rel(realRoot, target)
		if err != nil || !filepath.IsLocal(inside) {
			link, _ := filepath.Rel(root, pending[0])
			return fmt.Errorf("%q is a link to a place outside the repository, which is not allowed", filepath.ToSlash(link))
		}
		err = filepath.WalkDir(filepath.Join(root, inside), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type()&fs.ModeSymlink != 0 {
				pending = append(pending, path)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
