package engine

import (
	"errors"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/run"
)

// judge returns the verdict, if the attempt were to end now with this fault, or with none.
func (a *attempt) judge(fault error) run.Verdict {
	switch {
	case fault != nil:
		return run.Faulted
	case a.plan.SkipApply:
		return run.Skipped
	case !a.outcome.Result.Succeeded() && a.plan.NoExitOnFailure:
		return run.Forgiven
	case !a.outcome.Result.Succeeded():
		return run.Failed
	case a.outcome.Second != nil && (len(a.outcome.Second.Errors) > 0 || len(a.outcome.NotIdempotent) > 0):
		return run.NotIdempotent
	}
	return run.Succeeded
}

// succeeded reports whether the steps so far have succeeded, without the help of no_exit_on_failure.
func (a *attempt) succeeded() bool {
	verdict := a.judge(nil)
	return verdict == run.Succeeded || verdict == run.Skipped
}

// shouldKeep reports whether the guest should keep the run's files, so that the user can run Salt again by hand.
func (a *attempt) shouldKeep(fault error) bool {
	return a.plan.KeepOnFailure && a.judge(fault).FailsBuild() && !errors.Is(fault, guest.ErrDisconnected)
}

// conclude judges the attempt and has the verdict shown. It returns an error if the build should fail, which it also
// does if log_file or report_file cannot be written.
func (a *attempt) conclude(fault error) error {
	a.outcome.Verdict, a.outcome.Fault = a.judge(fault), fault
	explanation, err := a.output.Finish(a.outcome)
	if a.outcome.Verdict.FailsBuild() {
		err = errors.Join(errors.New(explanation.Text), err)
	}
	if err != nil {
		a.earlier = append(a.earlier, explanation.Entry)
	}
	return err
}
