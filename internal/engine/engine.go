// Package engine is the sequence of a run, for both provisioners: reach the guest, apply the
// states, reboot or repeat as often as the block allows, verify, clean up and report.
//
// Its subpackages masterless and ssh are the two ways of applying.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/job"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/run"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/result"
)

// Plan is what a block says about the sequence.
type Plan struct {
	// MaxPasses is at least 1.
	MaxPasses, MaxReboots int
	RebootIfRequired      bool
	VerifyIdempotent      bool
	SkipApply             bool
	// KeepOnFailure is whether Packer leaves the guest to the user after a failure, so that it should keep what another try needs.
	KeepOnFailure bool
	// Forgive is no_exit_on_failure.
	Forgive bool
	// Patience is start_retry_timeout.
	Patience time.Duration
	// CanReboot is whether the builder's guest is a machine that Packer can connect to again.
	CanReboot bool
}

// Engine runs one block. It remembers each attempt for the next, which max_retries asks for.
type Engine struct {
	attempts int
	// abandoned is the ID of an attempt that may have left something in the guest.
	abandoned string
	history
}

// Run makes one attempt, and returns its verdict.
func (e *Engine) Run(ctx context.Context, plan Plan, applier Applier, output *run.Run) error {
	e.attempts++
	a := &attempt{Engine: e, plan: plan, applier: applier, output: output, needs: job.NewNeeds()}
	a.needs.Abandoned, a.needs.WantsBoot = e.abandoned, plan.MaxReboots > 0 || plan.RebootIfRequired
	if e.packages == nil {
		e.packages = result.Packages{}
	}
	a.outcome.Attempts, a.outcome.Packages, a.outcome.Earlier = e.attempts, e.packages, e.earlier
	if err := output.OpenLog(e.attempts); err != nil {
		return err
	}
	if plan.RebootIfRequired && !plan.CanReboot {
		output.Say("reboot_if_required has no effect, as this builder has no machine to restart.")
		a.plan.RebootIfRequired = false
	}

	fault := a.sequence(ctx)
	if a.visit != nil {
		if a.keeps(fault) {
			a.outcome.TryAgain = a.visit.Keep(ctx)
		}
		if a.outcome.TryAgain == "" {
			if err := a.visit.Sweep(ctx); err != nil {
				a.mayBeLeft(err)
			}
		}
		a.leave()
	}
	failure, verdict := output.Finish(a.outcome, cmp.Or(fault, applier.Close()))
	if verdict != nil {
		e.earlier = append(e.earlier, failure)
	}
	return verdict
}

// keeps reports whether the guest should keep what another try needs. It never does if the build goes on.
func (a *attempt) keeps(fault error) bool {
	if !a.plan.KeepOnFailure || errors.Is(fault, guest.ErrDisconnected) {
		return false
	}
	// no_exit_on_failure forgives neither a fault nor what verify_idempotent has found.
	return fault != nil || !a.good && (!a.plan.Forgive || a.outcome.Result.Succeeded())
}

// attempt is one call of Run.
type attempt struct {
	*Engine
	plan    Plan
	applier Applier
	output  *run.Run
	needs   job.Needs
	outcome run.Outcome

	// visit is nil while the guest holds no staging folder of ours that we could sweep.
	visit Visit
	// started is whether Salt has begun on the states.
	started bool
	// good is whether Salt has found nothing wrong.
	good bool
	// earlyReboots came before the first state. Unlike outcome.Reboots, they do not count for max_reboots.
	earlyReboots int
}

// sequence returns what kept the run from ending properly. What Salt reported is in a.outcome.
func (a *attempt) sequence(ctx context.Context) error {
	var err error
	if a.good, err = a.applyAndVerify(ctx); err != nil || a.keeps(nil) {
		return err
	}
	last := Finish
	if a.good && a.plan.RebootIfRequired {
		last = FinishAndReboot
	}
	reply, err := a.do(ctx, last)
	if err != nil || reply.RequiredBy == "" {
		return err
	}
	// The guest has cleaned up first, since the states may have taken the login's sudo away.
	a.output.Phase("reboot")
	a.output.Say("Rebooting, as " + reply.RequiredBy)
	if _, err := a.awaitBoot(ctx, certain); err != nil {
		return fmt.Errorf("reboot_if_required: %w", err)
	}
	a.outcome.Reboots++
	return nil
}

// applyAndVerify reports whether Salt has found nothing wrong.
func (a *attempt) applyAndVerify(ctx context.Context) (bool, error) {
	if a.outcome.Skipped = a.plan.SkipApply; a.plan.SkipApply {
		return true, nil
	}
	if err := a.applyUntilSettled(ctx); err != nil {
		return false, err
	}
	if good := a.outcome.Result.Succeeded(); !good || !a.plan.VerifyIdempotent {
		return good, nil
	}
	reply, err := a.do(ctx, Verify)
	a.outcome.Second = reply.Result
	return a.output.Idempotent(reply.Result), err
}

func (a *attempt) applyUntilSettled(ctx context.Context) error {
	for {
		a.outcome.Passes++
		a.output.BeginPass()
		reply, err := a.do(ctx, Apply)
		if a.outcome.CutOff = reply.Result == nil; a.outcome.CutOff {
			a.outcome.Result = a.remember(result.Pass{Result: result.Result{States: a.output.Ended()}, CutOff: true})
		} else {
			a.outcome.Result = a.remember(result.Pass{Result: *reply.Result})
		}
		switch {
		case err != nil:
			return err
		case reply.Result == nil:
			return errors.New("no result came back from Salt")
		case a.plan.MaxPasses == 1:
			return nil
		}
		if again := a.output.EndPass(reply.Result, a.outcome.Passes, a.plan.MaxPasses); !again {
			return nil
		}
	}
}

// do carries out a step, and goes on with it after each reboot.
func (a *attempt) do(ctx context.Context, step Step) (Reply, error) {
	var finished []string
	for {
		if a.visit == nil {
			if err := a.reach(ctx, finished); err != nil {
				if a.outcome.Reboots+a.earlyReboots > 0 {
					a.mayBeLeft(errors.New("the run could not go on after the reboot"))
				}
				return Reply{}, err
			}
		}
		reply, err := a.visit.Do(ctx, step)
		a.outcome.SaltVersion = cmp.Or(reply.SaltVersion, a.outcome.SaltVersion)
		a.outcome.TreeDigest = cmp.Or(reply.TreeDigest, a.outcome.TreeDigest)
		a.started = a.started || reply.Started
		finished = append(finished, reply.Finished...)
		if ctx.Err() != nil {
			return reply, context.Cause(ctx)
		}
		if err == nil && (reply.Result != nil || !reply.Rebooting) {
			return reply, nil
		}
		if err := a.rideOutReboot(ctx, reply, err); err != nil {
			return reply, err
		}
	}
}

// leave ends the visit without touching the guest.
func (a *attempt) leave() {
	a.visit.Close()
	a.visit = nil
}

func (a *attempt) mayBeLeft(cause error) {
	a.abandoned = a.needs.ID
	a.output.Warn(fmt.Sprintf("Cannot confirm that %s is gone from the guest: %v", a.needs.ID, cause))
}
