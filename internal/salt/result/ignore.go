package result

import (
	"path"
	"slices"
	"strings"
)

// Patterns are globs on state ids. As in Salt, * also matches a slash, and a backslash stands for itself.
type Patterns []string

var (
	asGoPattern = strings.NewReplacer("/", "\x00", `\`, `\\`, "[!", "[^")
	asGoName    = strings.NewReplacer("/", "\x00")
)

// Match reports whether one of the patterns matches the state's id, or is equal to it.
func (p Patterns) Match(state State) bool {
	return slices.ContainsFunc(p, func(pattern string) bool { return glob(pattern, state.ID) })
}

func glob(pattern, name string) bool {
	matches, _ := path.Match(asGoPattern.Replace(pattern), asGoName.Replace(name)) // An open [ is just text.
	return matches || pattern == name
}

// Ignoring returns the result without the changes of the states that match. Their failures stay.
func (r *Result) Ignoring(patterns Patterns) *Result {
	ignored := func(s State) bool { return (s.Status == Changed || s.Status == Pending) && patterns.Match(s) }
	return &Result{States: slices.DeleteFunc(slices.Clone(r.States), ignored), Errors: r.Errors}
}
