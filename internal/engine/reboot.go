package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/job"
)

const (
	// pollInterval is the pause between two tries to reach the guest.
	pollInterval = time.Second
	// pollLimit ends a try on a connection that the guest has left without closing it.
	pollLimit = 30 * time.Second
	// shutdownGrace is how long a guest that has dropped the connection may still answer from the
	// same boot, before we conclude that it is not rebooting. Not every system says that it is going down.
	shutdownGrace = 20 * time.Second
	// maxEarlyReboots keeps a block from starting again for ever when an installer or Jinja reboots the guest.
	maxEarlyReboots = 2
)

// errGoingDown is why a probe that succeeded does not count.
var errGoingDown = errors.New("the guest is shutting down")

// reach waits for a guest that is not there or is going down, as after an earlier step's reboot.
func (a *attempt) reach(ctx context.Context, finished []string) error {
	a.output.Phase("prepare")
	arrival := Arrival{
		OneStep:      a.plan.MaxPasses == 1 && a.plan.MaxReboots == 0 && !a.plan.RebootIfRequired && !a.plan.SkipApply && !a.plan.KeepOnFailure,
		MayKeep:      a.plan.KeepOnFailure,
		WatchReboots: a.plan.MaxReboots > 0,
		MayReboot:    a.plan.CanReboot && a.outcome.Reboots < a.plan.MaxReboots,
		Resumed:      a.started,
		Finished:     finished,
	}
	deadline := time.Now().Add(a.plan.Patience)
	for tries := 0; ; tries++ {
		arrival.Needs = a.needs
		visit, err := a.applier.Reach(ctx, arrival)
		// The next probe has to replace what this one may have left.
		a.needs.Returning = true
		if err == nil && visit.Boot().GoingDown && a.plan.CanReboot {
			visit.Close()
			err = errGoingDown
		}
		switch {
		case err == nil:
			a.visit = visit
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case !a.plan.CanReboot, !errors.Is(err, guest.ErrDisconnected) && !errors.Is(err, errGoingDown):
			return err
		// The first try may have spent all the time on a connection from before the reboot.
		case tries > 0 && time.Now().After(deadline):
			return fmt.Errorf("the guest was not there within start_retry_timeout (%s); raise that if it is slow to boot. The last try: %w", a.plan.Patience, err)
		case tries == 0:
			a.output.Say("Waiting for the guest, for up to " + a.plan.Patience.String())
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

// rideOutReboot follows a step that has ended without its result. If a reboot was the cause and
// is allowed, it waits for the new boot. Otherwise it returns why the run cannot go on.
func (a *attempt) rideOutReboot(ctx context.Context, reply Reply, fault error) error {
	lost := errors.Is(fault, guest.ErrDisconnected)
	if fault == nil && !a.started {
		fault = errGoingDown
	}
	switch {
	case reply.Rebooting && a.started:
		if err := a.checkAllowed(); err != nil {
			return err
		}
		// The guest could not start the reboot.
		if fault != nil && !lost {
			return fault
		}
	case !a.plan.CanReboot:
		return fault
	case a.started && a.plan.MaxReboots == 0 && lost:
		return fmt.Errorf("%w\nIf a state has rebooted the guest, set max_reboots", fault)
	case a.started && a.plan.MaxReboots == 0, a.visit.Boot().ID == "":
		return fault
	}

	likelihood := possible
	if reply.Rebooting {
		likelihood = certain
		a.announceReboot()
	} else if lost && a.started {
		likelihood = likely
	}
	rebooted, err := a.awaitBoot(ctx, likelihood)
	switch {
	case err != nil:
		// Sweeping would only wait for the guest once more.
		a.mayBeLeft(errors.New("it cannot be reached"))
		a.leave()
		return errors.Join(err, fault)
	case !rebooted:
		return fault
	case !reply.Rebooting:
		a.announceReboot()
	}
	// An earlier step's reboot, which caught us before the states, is not theirs.
	if a.started {
		if err := a.checkAllowed(); err != nil {
			return err
		}
		a.outcome.Reboots++
	} else if a.earlyReboots++; a.earlyReboots > maxEarlyReboots {
		return fmt.Errorf("the guest has rebooted %d times before the first state; only a state may reboot it, not an installer, a grain or Jinja", a.earlyReboots)
	}
	a.leave()
	return nil
}

func (a *attempt) checkAllowed() error {
	who := "a state"
	if title := a.output.LastStarted(); title != "" {
		who = fmt.Sprintf("the state %q", title)
	}
	switch {
	case !a.plan.CanReboot:
		return fmt.Errorf("%s asks for a reboot, but this builder has no machine to restart; max_reboots needs an SSH or WinRM connection", who)
	case a.plan.MaxReboots == 0:
		return fmt.Errorf("%s has rebooted the guest; set max_reboots to let the run go on afterwards", who)
	case a.outcome.Reboots == a.plan.MaxReboots:
		return fmt.Errorf("%s asks for reboot %d, but max_reboots is %d; raise it, or give the state a creates, unless or onchanges so that it does not reboot each time",
			who, a.outcome.Reboots+1, a.plan.MaxReboots)
	}
	return nil
}

func (a *attempt) announceReboot() {
	a.output.Phase("reboot")
	switch title := a.output.LastStarted(); {
	case !a.started:
		a.output.Say("The guest is rebooting, so the block starts again once it is back")
	case title == "":
		a.output.Say("The guest is rebooting")
	default:
		a.output.Say("The guest is rebooting, after " + title)
	}
}

// likelihood is how sure we are that the guest is rebooting.
type likelihood int

const (
	possible likelihood = iota
	likely
	certain
)

// awaitBoot reports whether the guest has come back from a new boot. A guest keeps
// answering for a while after `reboot`, so only another boot id shows that.
func (a *attempt) awaitBoot(ctx context.Context, reboot likelihood) (bool, error) {
	started := time.Now()
	for {
		boot, err := a.askBoot(ctx)
		waited := time.Since(started)
		stillUp := err == nil && !boot.GoingDown
		switch {
		case ctx.Err() != nil:
			return false, context.Cause(ctx)
		case stillUp && boot.ID != a.visit.Boot().ID:
			return true, nil
		case stillUp && (reboot == possible || reboot == likely && waited >= min(shutdownGrace, a.plan.Patience)):
			return false, nil
		case waited < a.plan.Patience:
		case err == nil:
			return false, fmt.Errorf("the guest has not rebooted within start_retry_timeout (%s); raise that if it is slow to shut down", a.plan.Patience)
		default:
			return false, fmt.Errorf("the guest did not come back within start_retry_timeout (%s); look at its console, or raise that if it is slow to boot. The last try: %w", a.plan.Patience, err)
		}
		if err := pause(ctx); err != nil {
			return false, err
		}
	}
}

func (a *attempt) askBoot(ctx context.Context) (job.Boot, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, pollLimit, fmt.Errorf("no answer within %s", pollLimit))
	defer cancel()
	return a.visit.AskBoot(ctx)
}

func pause(ctx context.Context) error {
	select {
	case <-time.After(pollInterval):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
