package saltmasterless

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/installer"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/job"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/result"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/wire"
)

// silenceLimit is how long the script, which sends a beat every second, may say
// nothing. A connection that dies without a reset would otherwise hang the build.
const silenceLimit = 90 * time.Second

// lingerLimit is how long the command may stay open after the script has ended,
// as it does when a process that Salt forked still holds its output.
const lingerLimit = 2 * time.Second

// follower reads the script's output.
type follower struct {
	*attempt
	timer *time.Timer
	tail  wire.Tail

	failure error
	ended   bool
	status  int
}

// follow runs the script. ended is whether the guest confirmed that it has cleaned up.
func (a *attempt) follow(ctx context.Context, target job.Guest) (ended bool, err error) {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	f := &follower{attempt: a, timer: time.AfterFunc(silenceLimit, func() {
		stop(fmt.Errorf("%w: nothing came from it for %s", guest.ErrDisconnected, silenceLimit))
	})}
	defer f.timer.Stop()

	stdout := wire.NewDecoder(a.needs.Token, f.message, f.line)
	stderr := wire.NewDecoder(a.needs.Token, f.message, f.line)
	a.run.Phase("unpack")
	status, err := target.Run(running, stdout, stderr)
	stdout.Flush()
	stderr.Flush()
	if !f.ended && err != nil {
		return false, err
	}
	if fault := f.fault(status); fault != nil {
		return f.ended, fmt.Errorf("%w%s", fault, &f.tail)
	}
	return true, nil
}

// fault judges a command that has returned.
func (f *follower) fault(commandStatus int) error {
	res := f.outcome.Result
	switch {
	case f.failure != nil:
		return f.failure
	case !f.ended:
		return fmt.Errorf("%w, or our script there was killed: it stopped short with status %d", guest.ErrDisconnected, commandStatus)
	case f.status > 128 && f.status < 160:
		return fmt.Errorf("the run in the guest was killed by signal %d; if no state did that, the guest may be out of memory", f.status-128)
	case res == nil:
		return fmt.Errorf("salt-call ended with status %d and no result, so no state is known to have run", f.status)
	case !installer.Satisfies(f.outcome.SaltVersion, f.SaltVersion):
		return fmt.Errorf("salt_version is %s, but Salt %s ran; set salt_bin_dir to the right one", f.SaltVersion, f.outcome.SaltVersion)
	case f.status != 0 && len(res.Errors) == 0 && len(res.With(result.Failed)) == 0:
		return fmt.Errorf("the states succeeded, but the salt-call command then ended with status %d", f.status)
	}
	return nil
}

func (f *follower) line(text string) {
	if f.data.LogLevel != "" || f.call.WantsLog || f.call.WantsOutput {
		f.run.Say(text)
	} else {
		f.tail.Add(f.run.Clean(text))
	}
}

func (f *follower) message(kind, text string) {
	if f.ended {
		return
	}
	f.timer.Reset(silenceLimit)
	var err error
	switch kind {
	case wire.Note:
		f.run.Say(text)
	case wire.Phase:
		f.run.Phase(text)
	case wire.Version:
		f.outcome.SaltVersion = text
		f.run.Say(fmt.Sprintf("Applying %s with Salt %s", cmp.Or(strings.Join(f.States, ", "), oneCommand(f.CustomState), "the highstate"), text))
	case wire.State:
		// Live lines are best effort; the result has every state.
		if state, err := result.ParseState([]byte(text)); err == nil {
			f.run.State(state)
		}
	case wire.Result:
		f.outcome.Result, err = result.Parse([]byte(text))
	case wire.Second:
		f.outcome.Second, err = result.Parse([]byte(text))
	case wire.Fail:
		err = errors.New(text)
	case wire.End:
		f.status, err = strconv.Atoi(strings.TrimSpace(text))
		f.ended = true
		f.timer.Reset(lingerLimit)
	}
	f.failure = cmp.Or(f.failure, err)
}
