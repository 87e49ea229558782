// Package run produces what a user gets from one run of either provisioner: the output, the log file, the report and
// the verdict, which is the error that fails the build, or nil. All text is masked before it is shown or written.
package run

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/run/claim"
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
	ReportFile, LogFile    string
	NoExitOnFailure        bool
	VerifyIdempotent       bool
	IdempotentIgnore       result.Patterns
	SensitivePillar        []string
	// UnmaskedSecrets returns the paths in the option pillar that look like secrets, and that Masker does not know by then.
	UnmaskedSecrets func() []string
	// Advice gets its SaltVersion during the run.
	Advice advice.Situation
	// LogIsShown is whether the user gets Salt's own log, so that its warnings need not be shown again.
	LogIsShown bool
	// Block finds the other blocks that write ReportFile or LogFile.
	Block claim.Block
}

// Outcome is what the engine knows at the end of an attempt. After a fault, some fields may be empty.
type Outcome struct {
	SaltVersion, TreeDigest string
	// Result is nil if Salt returned no result and no state has ended.
	Result *result.Result
	// CutOff is whether Result has only the states that had ended before a fault.
	CutOff bool
	// Second is the result of the run with test=True that verify_idempotent asks for.
	Second *result.Result

	// Skipped is whether skip_apply is set, so that no result is expected.
	Skipped bool

	Passes, Reboots, Attempts int
	Packages                  result.Packages
	// Earlier says why each attempt before this one failed.
	Earlier []report.Attempt
	// TryAgain tells the user how to run Salt again by hand, if the guest has kept the run's files.
	TryAgain string
}

// Run collects what happens during one attempt, and shows it to the user. It is safe for concurrent use.
type Run struct {
	options Options
	console *logFile
	started time.Time
	attempt int
	updates updates
	// warnedOfSharing is whether the user knows that another block writes report_file too.
	warnedOfSharing bool

	mu           sync.Mutex
	passes       int
	phases       []report.Phase
	phaseStarted time.Time
	live
	waits        map[string]*wait
	formulas     []report.Formula
	log          saltLog
	warnedOfSalt bool
	sensitive    sensitivePillar
}

// New returns a Run, whose duration is measured from now.
func New(console Console, options Options) *Run {
	return &Run{
		options: options, console: &logFile{Console: console}, started: time.Now(),
		updates: updates{due: make(chan struct{}, 1), stop: func() {}},
		live:    newLive(), waits: map[string]*wait{}, sensitive: sensitivePillar{matched: map[string]bool{}},
	}
}

// AddFormula notes a formula for the report.
func (r *Run) AddFormula(formula report.Formula) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.formulas, formula) {
		r.formulas = append(r.formulas, formula)
	}
}

// Phase ends the phase that is under way and begins the one named.
func (r *Run) Phase(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.timePhase()
	r.phases, r.phaseStarted = append(r.phases, report.Phase{Name: name}), time.Now()
	r.verifying = r.verifying || name == "verify"
	r.endWaits()
	r.startWait(mainWait, cmp.Or(phaseWaits[name], "waiting for the guest"))
}

// timePhase records how long the phase that is under way has taken so far.
func (r *Run) timePhase() {
	if len(r.phases) > 0 {
		r.phases[len(r.phases)-1].Milliseconds = since(r.phaseStarted)
	}
}

func since(start time.Time) float64 {
	return float64(time.Since(start).Microseconds()) / 1000
}
