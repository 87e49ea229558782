package engine

import (
	"github.com/packerpluginsalt/packer-plugin-salt/internal/run/report"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/result"
)

// history is what a block's passes and attempts have done so far.
type history struct {
	passes []result.Pass
	// failed has the states that stand as failed.
	failed   []result.State
	packages result.Packages
	// earlier says why each attempt has failed.
	earlier []report.Attempt
}

// remember returns what this pass and the earlier ones have done together, or nil if no state has ended and Salt gave no error.
func (h *history) remember(pass result.Pass) *result.Result {
	all := pass.MissingTriggers(h.passes).StillFailing(h.failed).After(h.changed())
	if len(pass.States) > 0 {
		failed := all.With(result.Failed)
		if pass.CutOff {
			// The pass has not got as far as trying these again.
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
