package options

import (
	"os"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Files returns the host's files that a path or a glob names.
func (p *Problems) Files(option, pattern string) []string {
	if !isGlob(pattern) {
		p.File(option, pattern)
		return []string{pattern}
	}
	return p.glob(option, pattern, "file", func(info os.FileInfo) bool { return info.Mode().IsRegular() })
}

// folders returns the host's folders that a path or a glob names.
func (p *Problems) folders(option, pattern string) []string {
	if pattern == "" {
		p.Addf(option, `an item is empty; remove it, or write "." for the folder where Packer runs`)
		return nil
	}
	if p.Unknown(pattern) {
		return nil
	}
	if !isGlob(pattern) {
		p.Folder(option, pattern)
		return []string{pattern}
	}
	return p.glob(option, pattern, "folder", os.FileInfo.IsDir)
}

// isGlob is false for a path that exists as it is written.
func isGlob(path string) bool {
	_, err := os.Stat(path)
	return err != nil && strings.ContainsAny(path, "*?[{")
}

// glob returns, sorted, the paths of one kind that a pattern matches. As in a shell, * leaves out names that start with a dot.
func (p *Problems) glob(option, pattern, kind string, isKind func(os.FileInfo) bool) []string {
	how := []doublestar.GlobOption{doublestar.WithNoHidden()}
	if strings.Contains(pattern, "**") {
		// Do not follow links: one that leads to a parent folder would make a loop.
		how = append(how, doublestar.WithNoFollow())
	}
	matches, err := doublestar.FilepathGlob(strings.TrimRight(pattern, "/"), how...)
	if err != nil {
		p.Addf(option, "%q is not a glob pattern; close each [ and {", pattern)
		return nil
	}
	matches = slices.DeleteFunc(matches, func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !isKind(info)
	})
	if len(matches) == 0 {
		p.Addf(option, "%q matches no %s; a relative pattern starts at the folder where Packer runs", pattern, kind)
	}
	slices.Sort(matches)
	return matches
}
