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

// Finish shows the summary, writes the report and returns the verdict, with what a later attempt's report says of
// this one. fault is whatever kept the run from ending properly; no_exit_on_failure never forgives it.
func (r *Run) Finish(outcome Outcome, fault error) (report.Attempt, error) {
	r.mu.Lock()
	r.endPhase()
	r.endWaits()
	r.mu.Unlock()

	r.ReleaseOutput()
	r.endLog(outcome.Result)
	r.warnOfUnmatchedPillar()
	var reported error
	if outcome.Result != nil {
		outcome.Result = r.advise(outcome.Result, outcome.SaltVersion)
		r.warnOfUnmatchedStates(outcome)
		r.summarize(outcome)
		reported = r.failure(outcome.Result)
	}
	var restless []result.State
	switch {
	case errors.Is(fault, context.Canceled):
		fault = errors.New("the run was cancelled, by an interrupt or the block's timeout")
	case fault != nil:
	case outcome.Skipped:
		r.Say("Salt and the trees are in place. No state was run, as skip_apply is set.")
	case outcome.Result == nil:
		fault = errors.New("no result came back from Salt")
	case reported == nil && r.options.VerifyIdempotent:
		restless, fault = r.verify(outcome.Second)
	}

	var interrupted []result.State
	if fault != nil {
		interrupted = r.stillRunning()
	}
	if len(interrupted) > 0 {
		fault = fmt.Errorf("%w\nInterrupted: %s", fault, r.list(interrupted))
	}

	forgiven := fault == nil && reported != nil && r.options.Forgive
	verdict := errors.Join(fault, reported)
	if forgiven {
		r.Warn("Going on, as no_exit_on_failure is set: " + reported.Error())
		verdict = nil
	}
	if outcome.TryAgain != "" {
		// The paths are ours, and masking could only spoil them.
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

	rep := r.report(outcome, restless, forgiven, fault, reported)
	if len(interrupted) > 0 {
		rep.Interrupted = r.Clean(interrupted[0].ID)
	}
	if path := r.options.ReportFile; path != "" {
		if err := rep.Write(path); err != nil {
			verdict = errors.Join(verdict, fmt.Errorf("report_file: cannot write %q: %w", path, err))
		}
	}
	if verdict == nil {
		return report.Attempt{}, nil
	}
	return rep.AsAttempt(), errors.New(r.Clean(verdict.Error()))
}

// failure returns what Salt reports as wrong, if anything.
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

// verify returns the states that the second run would still change.
func (r *Run) verify(second *result.Result) ([]result.State, error) {
	if second == nil {
		return nil, errors.New("verify_idempotent: no result came back from the second run")
	}
	if len(second.Errors) > 0 {
		return nil, fmt.Errorf("verify_idempotent: in the second run, %w", r.failure(second))
	}
	restless := r.restless(second)
	if ignored := len(second.Restless()) - len(restless); len(restless) == 0 && ignored > 0 {
		r.Say(fmt.Sprintf("A second run would change nothing but %s of idempotent_ignore.", plural(ignored, "state")))
		return nil, nil
	}
	if len(restless) == 0 {
		r.Say("A second run would change nothing.")
		return nil, nil
	}
	for _, state := range restless {
		r.detail("Not idempotent", state)
	}
	return restless, fmt.Errorf("verify_idempotent: a second run would still change %s: %s", plural(len(restless), "state"), r.list(restless))
}

// Idempotent reports whether verify would pass this result.
func (r *Run) Idempotent(second *result.Result) bool {
	return second != nil && len(second.Errors) == 0 && len(r.restless(second)) == 0
}

// restless returns the states of the second run that count against verify_idempotent.
func (r *Run) restless(second *result.Result) []result.State {
	return second.Ignoring(r.options.IdempotentIgnore).Restless()
}

func (r *Run) warnOfUnmatchedStates(outcome Outcome) {
	for _, pattern := range r.options.IdempotentIgnore {
		if states := outcome.Result.States; len(states) > 0 && !outcome.CutOff && !slices.ContainsFunc(states, result.Patterns{pattern}.Match) {
			r.console.Error(fmt.Sprintf("Warning: idempotent_ignore: %q matches the id of no state in this run.", pattern))
		}
	}
}

// advise returns the result with our remedy after each of Salt's messages for which we have one.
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
