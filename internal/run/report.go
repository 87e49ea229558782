package run

import (
	"maps"
	"slices"
	"time"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/run/report"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/result"
)

func (r *Run) report(outcome Outcome, notIdempotent []result.State, forgiven bool, problems ...error) report.Report {
	r.mu.Lock()
	r.timePhase()
	phases, log, formulas := slices.Clone(r.phases), slices.Clone(r.log.entries), slices.Clone(r.formulas)
	r.mu.Unlock()
	rep := report.Report{
		RunUUID:         r.options.Block.Run,
		Provisioner:     r.options.Provisioner,
		BuildName:       r.options.BuildName,
		StartedAt:       r.started.UTC().Truncate(time.Second),
		Milliseconds:    since(r.started),
		Forgiven:        forgiven,
		SaltVersion:     outcome.SaltVersion,
		TreeDigest:      outcome.TreeDigest,
		Passes:          outcome.Passes,
		Reboots:         outcome.Reboots,
		Attempts:        outcome.Attempts,
		Phases:          phases,
		Log:             log,
		NotIdempotent:   r.reportStates(notIdempotent),
		Formulas:        formulas,
		EarlierAttempts: outcome.Earlier,
	}
	for _, name := range slices.Sorted(maps.Keys(outcome.Packages)) {
		change := outcome.Packages[name]
		rep.Packages = append(rep.Packages, report.Package{Name: r.Clean(name), Old: r.Clean(change.Old), New: r.Clean(change.New)})
	}
	for _, problem := range problems {
		if problem != nil {
			rep.Errors = append(rep.Errors, r.Clean(problem.Error()))
		}
	}
	rep.Success = len(rep.Errors) == 0
	if outcome.Result != nil {
		rep.Counts, rep.States = count(outcome.Result), r.reportStates(outcome.Result.States)
	}
	return rep
}

func (r *Run) reportStates(states []result.State) []report.State {
	var all []report.State
	for _, state := range states {
		entry := report.State{
			ID:           r.Clean(state.ID),
			SLS:          r.Clean(state.SLS),
			Function:     r.Clean(state.Function),
			Name:         r.Clean(state.Name),
			Status:       string(state.Status),
			Comment:      r.Clean(state.Comment),
			Milliseconds: state.Milliseconds,
			Blocked:      state.Blocked(),
		}
		if state.Status != result.Pending {
			entry.Result = new(state.Status != result.Failed)
		}
		if command := state.Command; command != nil {
			entry.ExitCode, entry.Stdout, entry.Stderr = command.ExitCode, new(r.Clean(command.Stdout)), new(r.Clean(command.Stderr))
		}
		all = append(all, entry)
	}
	return all
}

// firstID returns the id of the first state, or "" if there is none.
func (r *Run) firstID(states []result.State) string {
	if len(states) == 0 {
		return ""
	}
	return r.Clean(states[0].ID)
}

func count(res *result.Result) report.Counts {
	return report.Counts{
		Total:     len(res.States),
		Changed:   len(res.With(result.Changed)),
		Unchanged: len(res.With(result.Unchanged)),
		Pending:   len(res.With(result.Pending)),
		Failed:    len(res.With(result.Failed)),
	}
}
