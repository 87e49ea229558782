package result

import (
	"slices"
	"strings"
)

// places returns the index of each state, by its tag.
func (r *Result) places() map[string]int {
	places := map[string]int{}
	for i, state := range r.States {
		places[state.Tag] = i
	}
	return places
}

// After returns what this run and earlier ones have done together, given the states that changed in those.
// This run says which states have failed, but a state that has changed something in any counts as changed.
func (r *Result) After(changed []State) *Result {
	if len(r.Errors) > 0 {
		return r
	}
	places := r.places()
	states := slices.Clone(r.States)
	var gone []State
	for _, before := range changed {
		switch i, found := places[before.Tag]; {
		case !found:
			// Jinja may leave out a state once its work is done.
			before.Replayed = true
			gone = append(gone, before)
			places[before.Tag] = -1
		case i >= 0 && states[i].Status == Unchanged:
			states[i].Status, states[i].Comment, states[i].Milliseconds = Changed, before.Comment, before.Milliseconds
		}
	}
	return &Result{States: append(gone, states...)}
}

// StillFailing returns this run with those of an earlier run's failed states that it has not tried again.
// A state with onchanges, watch or listen is triggered by a change, which happens only once. If the state
// failed then, the next run would look good although the work was never done.
func (r *Result) StillFailing(failed []State) *Result {
	if len(r.States) == 0 {
		return r
	}
	const note = "\nThis was in an earlier pass or attempt, and no change has triggered the state since."
	places, states := r.places(), slices.Clone(r.States)
	for _, before := range failed {
		if before.Blocked() {
			continue
		}
		before.Comment, before.Replayed = strings.TrimSuffix(before.Comment, note)+note, true
		switch i, found := places[before.Tag]; {
		case found && states[i].awaitsTrigger():
			states[i] = before
		// Salt makes such a state for listen, and only when that is triggered.
		case !found && strings.HasSuffix(before.Function, ".mod_watch"):
			states = append(states, before)
		}
	}
	return &Result{States: states}
}

// Lacking returns those of the states that this run does not have.
func (r *Result) Lacking(states []State) []State {
	places := r.places()
	return slices.DeleteFunc(slices.Clone(states), func(s State) bool {
		_, found := places[s.Tag]
		return found
	})
}

// awaitsTrigger reports whether the state did nothing because no change had triggered it.
func (s State) awaitsTrigger() bool {
	// Functions such as cmd.wait and module.watch do their work only through watch.
	onlyWatches := strings.Contains(s.Function, ".wait") || strings.HasSuffix(s.Function, ".watch")
	return s.Status == Unchanged && (onlyWatches && s.Comment == "" || strings.HasSuffix(s.Comment, "none of the onchanges reqs changed"))
}
