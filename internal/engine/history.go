package engine

import (
	"github.com/packerpluginsalt/packer-plugin-salt/internal/run/report"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/result"
)

// history is what a block's passes and attempts have done so far.
type history struct {
	passes []result.Pass
	// failed has the states that have failed and have not succeeded since.
	failed   []result.State
	packages result.Packages
	// earlier says why each attempt has failed.
	earlier []report.Attempt
}

// remember adds a pass, and returns the combined result of all passes so far. It returns nil if no state has ended and
// Salt gave no error.
func (h *history) remember(pass result.Pass) *result.Result {
	all := pass.MissingTriggers(h.passes).StillFailing(h.failed).After(h.changed())
	if len(pass.States) > 0 {
		failed := all.With(result.Failed)
		if pass.CutOff {
			// The pass ended before it could try these failed states again, so they still count as failed.
			tried := result.Result{States: append(all.With(result.Failed), pass.States...)}
			failed = append(failed, tried.Lacking(h.failed)...)
		}
		h.passes, h.failed = append(h.passes, pass), failed
		h.packages.Add(pass.States)
	}
	if len(all.States)+len(all.Errors) == 0 {
		return nil
	}
	return all
}

// changed returns the states that have changed something, the earliest first.
func (h *history) changed() []result.State {
	var states []result.State
	for _, pass := range h.passes {
		states = append(states, pass.With(result.Changed)...)
	}
	return states
}
