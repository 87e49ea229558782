package engine

import (
	"github.com/packerpluginsalt/packer-plugin-salt/internal/run/report"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/result"
)

// history is what a block's passes and attempts have done so far.
type history struct {
	// journal is VisitOptions.Journal.
	journal []string
	// changed has the states that have changed something, the earliest first.
	changed  []result.State
	packages result.Packages
	// earlier says why each attempt has failed.
	earlier []report.Attempt
}

// remember adds a pass that has ended or was cut off, and returns the combined result of all passes so far. It returns
// nil if no state has ended and Salt gave no error.
//
// The last pass alone says which states have failed. The journal makes it do whatever the others have left undone.
func (h *history) remember(pass *result.Result) *result.Result {
	all := pass.After(h.changed)
	h.journal = append(h.journal, "")
	h.changed = append(h.changed, pass.With(result.Changed)...)
	h.packages.Add(pass.States)
	if len(all.States)+len(all.Errors) == 0 {
		return nil
	}
	return all
}
