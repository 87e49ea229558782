package result

import (
	"slices"
	"strings"
)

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

// StillFailing returns this run, plus those failed states of an earlier run that it has not tried again.
//
// A state with onchanges, watch or listen is triggered by a change, which happens only once. If the state failed then,
// the next run would look good although the work was never done.
func (r *Result) StillFailing(failed []State) *Result {
	if len(r.States) == 0 {
		return r
	}
	const note = "\nThis was in an earlier pass or attempt, and no change has triggered the state since."
	index, states := r.indexByTag(), slices.Clone(r.States)
	for _, before := range failed {
		if before.Blocked() {
			continue
		}
		before.Comment, before.Replayed = strings.TrimSuffix(before.Comment, note)+note, true
		switch i, found := index[before.Tag]; {
		case found && states[i].awaitsTrigger():
			states[i] = before
		// For listen, Salt adds a mod_watch state to the run only when it is triggered.
		case !found && strings.HasSuffix(before.Function, ".mod_watch"):
			states = append(states, before)
		}
	}
	return &Result{States: states}
}

// Lacking returns those of the states that this run does not have.
func (r *Result) Lacking(states []State) []State {
	index := r.indexByTag()
	return slices.DeleteFunc(slices.Clone(states), func(s State) bool {
		_, found := index[s.Tag]
		return found
	})
}

// awaitsTrigger reports whether the state did nothing because no change had triggered it.
func (s State) awaitsTrigger() bool {
	// Functions such as cmd.wait and module.watch do their work only through watch.
	onlyWatches := strings.Contains(s.Function, ".wait") || strings.HasSuffix(s.Function, ".watch")
	return s.Status == Unchanged && (onlyWatches && s.Comment == "" || strings.HasSuffix(s.Comment, "none of the onchanges reqs changed"))
}
