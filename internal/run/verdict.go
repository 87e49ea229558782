package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/run/report"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/result"
)

// Finish shows the summary, writes the report and returns the verdict. If the attempt has failed, it also returns its
// entry for the earlier_attempts of later reports.
//
// fault is the error that kept the run from ending properly, if any. It fails the build even with no_exit_on_failure.
func (r *Run) Finish(outcome Outcome, fault error) (report.Attempt, error) {
	r.updates.stop()
	r.mu.Lock()
	r.endWaits()
	r.mu.Unlock()

	r.ReleaseOutput()
	r.endLog(outcome.Result)
	r.checkPillarPatterns()
	var reported error
	if outcome.Result != nil {
		outcome.Result = r.advise(outcome.Result, outcome.SaltVersion)
		r.warnOfUnmatchedStates(outcome)
		r.summarize(outcome)
		reported = r.failure(outcome.Result)
	}
	var notIdempotent []result.State
	switch {
	case errors.Is(fault, context.Canceled):
		fault = errors.New("the run was cancelled, by an interrupt or the block's timeout")
	case fault != nil:
	case outcome.Skipped:
		r.Say("Salt and the trees are in place. No state was run, as skip_apply is set.")
	case outcome.Result == nil:
		fault = errors.New("no result came back from Salt")
	case reported == nil && r.options.VerifyIdempotent:
		notIdempotent, fault = r.showIdempotent(outcome.Second)
	}

	var interrupted []result.State
	if fault != nil {
		interrupted = r.stillRunning()
	}
	fault = r.interruption(fault, interrupted)

	forgiven := fault == nil && reported != nil && r.options.NoExitOnFailure
	verdict := errors.Join(fault, reported)
	if forgiven {
		r.Warn("Going on, as no_exit_on_failure is set: " + reported.Error())
		verdict = nil
	}
	if outcome.TryAgain != "" {
		// This is not masked: we chose the paths in it, and masking could break the commands.
		r.console.Error(outcome.TryAgain)
	}
	if verdict != nil && outcome.Attempts > 1 {
		// After the last retry, Packer shows only the first attempt's error.
		r.Warn(fmt.Sprintf("Attempt %d has failed: %v", outcome.Attempts, verdict))
	} else if verdict != nil {
		r.Record("The block has failed: " + verdict.Error())
	}
	if err := r.console.close(); err != nil {
		err = fmt.Errorf("log_file: cannot write %q: %w", r.options.LogFile, err)
		verdict, fault, forgiven = errors.Join(verdict, err), errors.Join(fault, err), false
	}

	rep := r.report(outcome, notIdempotent, forgiven, fault, reported)
	rep.Interrupted = r.firstID(interrupted)
	if _, err := r.writeReport(rep); err != nil {
		verdict = errors.Join(verdict, err)
	}
	if verdict == nil {
		return report.Attempt{}, nil
	}
	return rep.AsAttempt(), errors.New(r.Clean(verdict.Error()))
}

// interruption adds to a fault the states that it has interrupted, if any.
func (r *Run) interruption(fault error, states []result.State) error {
	if len(states) == 0 {
		return fault
	}
	return fmt.Errorf("%w\nInterrupted: %s", fault, r.list(states))
}

// failure returns an error for Salt's own errors or for the failed states, or nil if there are none.
func (r *Run) failure(res *result.Result) error {
	if len(res.Errors) > 0 {
		return errors.New("no state ran: " + strings.Join(res.Errors, "\n"))
	}
	causes, blocked := splitFailures(res)
	if len(causes) == 0 {
		return nil
	}
	names := r.list(causes)
	if len(blocked) > 0 {
		names += fmt.Sprintf(", and %d through a requisite", len(blocked))
	}
	return fmt.Errorf("%d of %s failed: %s", len(causes)+len(blocked), plural(len(res.States), "state"), names)
}

// Idempotent reports whether the result of the second run passes verify_idempotent.
func (r *Run) Idempotent(second *result.Result) bool {
	_, err := r.checkIdempotent(second)
	return err == nil
}

// checkIdempotent fails unless the second run would change nothing. It also returns the states that it would change.
func (r *Run) checkIdempotent(second *result.Result) ([]result.State, error) {
	if second == nil {
		return nil, errors.New("verify_idempotent: no result came back from the second run")
	}
	if len(second.Errors) > 0 {
		return nil, fmt.Errorf("verify_idempotent: in the second run, %w", r.failure(second))
	}
	states := second.Ignoring(r.options.IdempotentIgnore).NotIdempotent()
	if len(states) == 0 {
		return nil, nil
	}
	return states, fmt.Errorf("verify_idempotent: a second run would still change %s: %s", plural(len(states), "state"), r.list(states))
}

// showIdempotent is checkIdempotent, and also shows the user what it has found.
func (r *Run) showIdempotent(second *result.Result) ([]result.State, error) {
	states, err := r.checkIdempotent(second)
	if err != nil {
		for _, state := range states {
			r.detail("Not idempotent", state)
		}
		return states, err
	}
	if ignored := len(second.NotIdempotent()); ignored > 0 {
		r.Say(fmt.Sprintf("A second run would change only %s, which idempotent_ignore lists.", plural(ignored, "state")))
	} else {
		r.Say("A second run would change nothing.")
	}
	return nil, nil
}

func (r *Run) warnOfUnmatchedStates(outcome Outcome) {
	for _, pattern := range r.options.IdempotentIgnore {
		if states := outcome.Result.States; len(states) > 0 && !outcome.CutOff && !slices.ContainsFunc(states, result.Patterns{pattern}.Match) {
			r.console.Error(fmt.Sprintf("Warning: idempotent_ignore: %q matches the id of no state in this run.", pattern))
		}
	}
}

// advise returns the result with a remedy added to each of Salt's messages for which we know one.
func (r *Run) advise(res *result.Result, saltVersion string) *result.Result {
	situation := r.options.Advice
	situation.SaltVersion = saltVersion
	advised := &result.Result{States: slices.Clone(res.States)}
	for _, text := range res.Errors {
		advised.Errors = append(advised.Errors, situation.Add(text))
	}
	for i, state := range res.States {
		if state.Status == result.Failed {
			advised.States[i].Comment = situation.Add(state.Comment)
		}
	}
	return advised
}
