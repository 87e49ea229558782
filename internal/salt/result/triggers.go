package result

import (
	"slices"
	"strings"
)

// Pass is an earlier pass or attempt.
type Pass struct {
	Result
	// CutOff is whether a fault has ended it.
	CutOff bool
}

// stoppedEarly reports whether the pass may not have reached all states: it was cut off, or its last state failed, as
// with failhard.
func (p Pass) stoppedEarly() bool {
	return p.CutOff || len(p.States) > 0 && p.States[len(p.States)-1].Status == Failed
}

// MissingTriggers returns this run, with each state that has missed its trigger marked as failed.
//
// A state with onchanges, or with a function like cmd.wait, acts only in the pass in which another state changes
// something. If that pass did not reach it, it never acts, because no later pass makes the change again.
func (r *Result) MissingTriggers(earlier []Pass) *Result {
	states := slices.Clone(r.States)
	for i, state := range states {
		if !state.awaitsTrigger() {
			continue
		}
		if source, missed := state.missedTrigger(earlier); missed {
			states[i].Status = Failed
			states[i].Comment = "This state has never run. " + source.Title() + " changed in an earlier pass or attempt, which did not get to this state, " +
				"and no change has triggered it since. Give it an unless or creates in place of onchanges or watch, or build anew."
		}
	}
	return &Result{States: states, Errors: r.Errors}
}

func (s State) missedTrigger(earlier []Pass) (source State, missed bool) {
	for _, pass := range slices.Backward(earlier) {
		at := slices.IndexFunc(pass.States, func(other State) bool { return other.Tag == s.Tag })
		switch {
		case at < 0 && pass.stoppedEarly(), at >= 0 && pass.States[at].Blocked():
			if found := slices.IndexFunc(pass.States, s.isTriggeredBy); found >= 0 {
				return pass.States[found], true
			}
		case at >= 0 && !pass.States[at].awaitsTrigger():
			return State{}, false
		}
	}
	return State{}, false
}

func (s State) isTriggeredBy(other State) bool {
	// Take the name from the tag, since requisites match that one and not the name that the state reports.
	parts := strings.Split(other.Tag, tagSeparator)
	return other.Status == Changed && len(parts) >= 4 && slices.ContainsFunc(s.Triggers, func(trigger string) bool {
		kind, pattern, _ := strings.Cut(trigger, ":")
		if kind == "sls" {
			return glob(pattern, other.SLS)
		}
		return (kind == "id" || kind == parts[0]) && (glob(pattern, other.ID) || glob(pattern, parts[2]))
	})
}
