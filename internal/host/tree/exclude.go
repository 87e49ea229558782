package tree

import (
	"fmt"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// RecordPrefix starts the names of the files in which a guest records what we have placed there. Such files are never
// uploaded, in case a user has copied a tree back out of an image.
const RecordPrefix = ".packer-placed-"

// Exclude is a list of glob patterns, anchored as in .gitignore: one without a
// slash matches a name at any depth, and one that ends in a slash only folders.
type Exclude []string

// CheckPattern reports why a pattern cannot be used.
func CheckPattern(pattern string) error {
	switch {
	case strings.HasPrefix(pattern, "!"):
		return fmt.Errorf(`%q: a pattern cannot be negated; write \! for a name that starts with "!"`, pattern)
	case !doublestar.ValidatePattern(pattern):
		return fmt.Errorf(`%q is not a glob pattern; close each [ and {, or escape it with \`, pattern)
	}
	return nil
}

func (e Exclude) matches(relative string, isFolder bool) bool {
	name := path.Base(relative)
	if name == ".git" || name == ".hg" || name == ".svn" || strings.HasPrefix(name, RecordPrefix) {
		return true
	}
	for _, pattern := range e {
		pattern, onlyFolders := strings.CutSuffix(pattern, "/")
		subject := name
		if strings.Contains(pattern, "/") {
			pattern, subject = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/"), relative
		}
		if (isFolder || !onlyFolders) && doublestar.MatchUnvalidated(pattern, subject) {
			return true
		}
	}
	return false
}
