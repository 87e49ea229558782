package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/run"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/result"
)

// Step is what a guest is asked to do. Our Python gets its name.
type Step string

// The steps.
const (
	Apply Step = "apply"
	// Verify applies with test=True.
	Verify Step = "verify"
	// Finish cleans up the guest.
	Finish Step = "finish"
	// FinishAndReboot cleans up, and then reboots the guest if its system says that a reboot is required.
	FinishAndReboot Step = "finish-and-reboot"
)

// Ends reports whether the step is the last of a run.
func (s Step) Ends() bool { return s == Finish || s == FinishAndReboot }

// work is a step before the cleanup.
type work struct {
	step   Step
	wanted bool
	// run asks the guest for the step, and puts what comes of it into the outcome. It returns only a fault.
	run func(context.Context) error
}

// allWork lists the steps before the cleanup, in their order. Each runs only if all before it have succeeded.
func (a *attempt) allWork() []work {
	applies := !a.plan.SkipApply
	return []work{
		{Apply, applies, a.applyUntilSettled},
		{Verify, applies && a.plan.VerifyIdempotent, a.verify},
	}
}

func (a *attempt) wantedWork() []work {
	return slices.DeleteFunc(a.allWork(), func(w work) bool { return !w.wanted })
}

// AllSteps returns every step that a guest may be asked for.
func AllSteps() []Step {
	steps := []Step{Finish, FinishAndReboot}
	for _, w := range new(attempt).allWork() {
		steps = append(steps, w.step)
	}
	return steps
}

// repeats reports whether a visit may have more than one salt-call.
func (a *attempt) repeats() bool { return a.plan.MaxPasses > 1 || len(a.wantedWork()) > 1 }

// knownSteps returns the first step of a visit, and the cleanup too if that follows whatever the step's result is.
func (a *attempt) knownSteps(first Step) []Step {
	resultDecides := a.repeats() || a.plan.MaxReboots > 0 || a.plan.RebootIfRequired || a.plan.KeepOnFailure
	if resultDecides || first == Finish {
		return []Step{first}
	}
	return []Step{first, Finish}
}

// sequence runs all steps, and returns the fault that ended them early, if any. Failed states are in a.outcome.
func (a *attempt) sequence(ctx context.Context) error {
	for _, w := range a.wantedWork() {
		if err := w.run(ctx); err != nil {
			return err
		}
		if !a.succeeded() {
			break
		}
	}
	if a.shouldKeep(nil) {
		return nil
	}
	return a.finish(ctx)
}

func (a *attempt) applyUntilSettled(ctx context.Context) error {
	for {
		a.outcome.Passes++
		a.ended, a.lastStarted = result.Partial{}, result.State{}
		a.output.BeginPass(a.outcome.Passes)
		reply, err := a.do(ctx, Apply)
		a.testMode = reply.TestMode
		pass := reply.Result
		if a.outcome.CutOff = pass == nil; a.outcome.CutOff {
			pass = a.ended.Result()
		}
		a.outcome.Result = a.remember(pass)
		switch {
		case err != nil:
			return err
		case reply.Result == nil:
			return errors.New("no result came back from Salt")
		case a.plan.MaxPasses == 1:
			return nil
		}
		counted := pass.Ignoring(a.plan.IdempotentIgnore)
		again := !counted.Settled() && a.outcome.Passes < a.plan.MaxPasses
		a.output.EndPass(run.Pass{Number: a.outcome.Passes, Max: a.plan.MaxPasses, Result: pass, Counted: counted, Settled: counted.Settled(), Again: again})
		if !again {
			return nil
		}
	}
}

func (a *attempt) verify(ctx context.Context) error {
	reply, err := a.do(ctx, Verify)
	if err != nil || reply.Result == nil {
		return cmp.Or(err, errors.New("verify_idempotent: no result came back from the second run"))
	}
	a.outcome.Second, a.outcome.NotIdempotent = reply.Result, reply.Result.Ignoring(a.plan.IdempotentIgnore).NotIdempotent()
	return nil
}

// finish cleans up the guest, and then waits for the reboot of reboot_if_required, if there is one.
func (a *attempt) finish(ctx context.Context) error {
	last := Finish
	switch {
	case !a.succeeded() || !a.plan.RebootIfRequired:
	case a.testMode:
		a.output.Say("reboot_if_required has no effect, as the states have run in test mode.")
	default:
		last = FinishAndReboot
	}
	reply, err := a.do(ctx, last)
	if err != nil || reply.RequiredBy == "" {
		return err
	}
	// The guest has cleaned up before the reboot. Afterwards it might not be able to, since a state may have taken sudo
	// away from the login.
	a.output.Phase("reboot")
	a.output.Say("Rebooting, as " + reply.RequiredBy)
	if _, err := a.awaitBoot(ctx, certain); err != nil {
		return fmt.Errorf("reboot_if_required: %w", err)
	}
	a.outcome.Reboots++
	return nil
}
