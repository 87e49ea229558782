package saltmasterless

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/job"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/wire"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/installer"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/result"
)

// follower reads the script's output.
type follower struct {
	*attempt
	tail    wire.Tail
	failure error
	status  int
}

// follow runs the script. ended is whether the guest confirmed that it has cleaned up.
func (a *attempt) follow(ctx context.Context, target job.Guest) (ended bool, err error) {
	f := &follower{attempt: a}
	a.run.Phase("unpack")
	broken := job.Follow(ctx, target, a.needs.Token, f.message, f.line)
	if fault := cmp.Or(f.failure, broken, f.fault()); fault != nil {
		return broken == nil, fmt.Errorf("%w%s", fault, &f.tail)
	}
	return true, nil
}

// fault judges a script that has ended.
func (f *follower) fault() error {
	res := f.outcome.Result
	switch {
	case f.status > 128 && f.status < 160:
		return fmt.Errorf("the run in the guest was killed by signal %d; if no state did that, the guest may be out of memory", f.status-128)
	case res == nil:
		return fmt.Errorf("salt-call ended with status %d and no result, so no state is known to have run", f.status)
	case !installer.Satisfies(f.outcome.SaltVersion, f.SaltVersion):
		return fmt.Errorf("salt_version is %s, but Salt %s ran; set salt_bin_dir to the right one", f.SaltVersion, f.outcome.SaltVersion)
	case f.status != 0 && res.Succeeded():
		return fmt.Errorf("the states succeeded, but the salt-call command then ended with status %d", f.status)
	}
	return nil
}

func (f *follower) line(text string) {
	if f.showsSaltsOutput() {
		f.run.Say(text)
	} else {
		f.tail.Add(f.run.Clean(text))
	}
}

func (f *follower) message(kind, text string) {
	var err error
	switch kind {
	case wire.Note:
		f.run.Say(text)
	case wire.Phase:
		f.run.Phase(text)
	case wire.Version:
		f.outcome.SaltVersion = text
		f.run.Applying(cmp.Or(strings.Join(f.States, ", "), oneCommand(f.CustomState)), text)
	case wire.State:
		f.run.Live(text)
	case wire.Log:
		f.run.Log(text)
	case wire.Reload:
		f.run.ForgetErrors()
	case wire.Result:
		f.outcome.Result, err = result.Parse([]byte(text))
	case wire.Second:
		f.outcome.Second, err = result.Parse([]byte(text))
	case wire.Fail:
		err = errors.New(text)
	case wire.End:
		f.status, err = strconv.Atoi(strings.TrimSpace(text))
	}
	f.failure = cmp.Or(f.failure, err)
}
