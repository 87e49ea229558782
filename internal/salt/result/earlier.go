package result

import "slices"

// indexByTag returns the index of each state, by its tag.
func (r *Result) indexByTag() map[string]int {
	index := map[string]int{}
	for i, state := range r.States {
		index[state.Tag] = i
	}
	return index
}

// After combines this run with the states that changed in earlier runs. This run decides which states have failed, but
// a state that has changed something in any run counts as changed.
func (r *Result) After(changed []State) *Result {
	if len(r.Errors) > 0 {
		return r
	}
	index := r.indexByTag()
	states := slices.Clone(r.States)
	var gone []State
	for _, before := range changed {
		switch i, found := index[before.Tag]; {
		case !found:
			// Keep a state that this run lacks: Jinja may leave out a state once its work is done.
			before.Replayed = true
			gone = append(gone, before)
			index[before.Tag] = -1
		case i >= 0 && states[i].Status == Unchanged:
			states[i].Status, states[i].Comment, states[i].Milliseconds = Changed, before.Comment, before.Milliseconds
		}
	}
	return &Result{States: append(gone, states...)}
}
