package result

import (
	"cmp"
	"maps"
	"slices"
)

// Partial has the states that have ended so far, by their tags. It stands in for a result that Salt has not returned.
type Partial map[string]State

// Add adds states that have ended. A state that ends again, as after a reboot, replaces its earlier result.
func (p Partial) Add(states ...State) {
	for _, state := range states {
		// Salt's own result does not list the states that another has run.
		if !state.Nested {
			p[state.Tag] = state
		}
	}
}

// Result returns the states in the order in which they ran. Unlike a result from Salt, it may be empty.
func (p Partial) Result() *Result {
	return &Result{States: slices.SortedFunc(maps.Values(p), func(a, b State) int {
		return cmp.Or(cmp.Compare(a.Order, b.Order), cmp.Compare(a.Tag, b.Tag))
	})}
}
