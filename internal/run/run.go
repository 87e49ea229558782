// Package run is what a user gets from one run of either provisioner: the
// output, the verdict and the report. All text passes the masker on its way out.
package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/run/mask"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/run/report"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/advice"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/result"
)

// Console is the part of Packer's UI that a run writes to.
type Console interface {
	Say(string)
	Error(string)
}

// Options are the settings that shape a run's output and verdict.
type Options struct {
	Provisioner, BuildName string
	Masker                 *mask.Masker
	ReportFile             string
	// Forgive is no_exit_on_failure.
	Forgive          bool
	VerifyIdempotent bool
	IdempotentIgnore result.Patterns
	SensitivePillar  []string
	// CanInstallExtensions is whether the provisioner has pip_packages.
	CanInstallExtensions bool
	// LogIsShown is whether the user gets Salt's own log, so that its warnings need not be shown again.
	LogIsShown bool
}

// Outcome is what a provisioner learned, as far as it got.
type Outcome struct {
	SaltVersion, TreeDigest string
	// Result is nil if none arrived.
	Result *result.Result
	// Second is the result of the run with test=True that verify_idempotent asks for.
	Second *result.Result

	// Skipped is whether skip_apply has asked for no result.
	Skipped bool

	Passes, Reboots, Attempts int
}

// Run is safe for concurrent use.
type Run struct {
	options Options
	console Console
	started time.Time

	mu           sync.Mutex
	phases       []report.Phase
	phaseStarted time.Time
	shown        map[stateKey]bool
	log          saltLog
	warnedOfSalt bool
	sensitive    sensitivePillar
}

// New starts the clock.
func New(console Console, options Options) *Run {
	return &Run{options: options, console: console, started: time.Now(), shown: map[stateKey]bool{}, sensitive: sensitivePillar{matched: map[string]bool{}}}
}

// Phase ends the phase that is under way and begins the one named.
func (r *Run) Phase(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.endPhase()
	r.phases, r.phaseStarted = append(r.phases, report.Phase{Name: name}), time.Now()
}

func (r *Run) endPhase() {
	if len(r.phases) > 0 {
		r.phases[len(r.phases)-1].Milliseconds = since(r.phaseStarted)
	}
}

func since(start time.Time) float64 {
	return float64(time.Since(start).Microseconds()) / 1000
}

// Finish shows the summary, writes the report and returns the verdict. fault is
// whatever kept the run from ending properly; no_exit_on_failure never forgives it.
func (r *Run) Finish(outcome Outcome, fault error) error {
	r.mu.Lock()
	r.endPhase()
	r.mu.Unlock()

	r.ReleaseOutput()
	r.endLog(outcome.Result)
	r.warnOfUnmatchedPillar()
	var reported error
	if outcome.Result != nil {
		outcome.Result = r.advise(outcome.Result, outcome.SaltVersion)
		r.warnOfUnmatchedStates(outcome.Result)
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

	forgiven := fault == nil && reported != nil && r.options.Forgive
	verdict := errors.Join(fault, reported)
	if forgiven {
		r.Warn("Going on, as no_exit_on_failure is set: " + reported.Error())
		verdict = nil
	}
	if path := r.options.ReportFile; path != "" {
		if err := r.report(outcome, restless, forgiven, fault, reported).Write(path); err != nil {
			verdict = errors.Join(verdict, fmt.Errorf("report_file: cannot write %q: %w", path, err))
		}
	}
	if verdict == nil {
		return nil
	}
	return errors.New(r.Clean(verdict.Error()))
}

// failure returns what Salt reports as wrong, if anything.
func (r *Run) failure(res *result.Result) error {
	if len(res.Errors) > 0 {
		return errors.New("no state ran: " + strings.Join(res.Errors, "\n"))
	}
	if failed := res.With(result.Failed); len(failed) > 0 {
		return fmt.Errorf("%d of %s failed: %s", len(failed), plural(len(res.States), "state"), r.list(failed))
	}
	return nil
}

// verify returns the states that the second run would still change.
func (r *Run) verify(second *result.Result) ([]result.State, error) {
	if second == nil {
		return nil, errors.New("verify_idempotent: no result came back from the second run")
	}
	if len(second.Errors) > 0 {
		return nil, fmt.Errorf("verify_idempotent: in the second run, %w", r.failure(second))
	}
	restless := second.Ignoring(r.options.IdempotentIgnore).Restless()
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
	return second != nil && len(second.Errors) == 0 && len(second.Ignoring(r.options.IdempotentIgnore).Restless()) == 0
}

func (r *Run) warnOfUnmatchedStates(res *result.Result) {
	for _, pattern := range r.options.IdempotentIgnore {
		if len(res.States) > 0 && !slices.ContainsFunc(res.States, result.Patterns{pattern}.Match) {
			r.console.Error(fmt.Sprintf("Warning: idempotent_ignore: %q matches the id of no state in this run.", pattern))
		}
	}
}

// advise returns the result with our remedy after each of Salt's messages for which we have one.
func (r *Run) advise(res *result.Result, saltVersion string) *result.Result {
	situation := advice.Situation{SaltVersion: saltVersion, CanInstallExtensions: r.options.CanInstallExtensions}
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
