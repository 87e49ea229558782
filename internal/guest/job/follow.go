package job

import (
	"context"
	"fmt"
	"time"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/wire"
)

// silenceLimit is how long the script, which sends a beat every second, may say
// nothing. A connection that dies without a reset would otherwise hang the build.
const silenceLimit = 90 * time.Second

// lingerLimit is how long the command may stay open after the script has ended,
// as it does when a process that Salt forked still holds its output.
const lingerLimit = 2 * time.Second

// rebootLimit is how long the script may be silent once it has started a reboot, which can end the network first.
const rebootLimit = 5 * time.Second

// Follow runs what was sent to target, and passes on its messages and its other
// lines, one at a time. It returns nil only if the script sent its End, or Left before a reboot.
func Follow(ctx context.Context, target Guest, token string, message func(kind, text string), line func(string)) error {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	timer := time.AfterFunc(silenceLimit, func() {
		stop(fmt.Errorf("%w: nothing came from it for %s", guest.ErrDisconnected, silenceLimit))
	})
	defer timer.Stop()

	ended, left := false, false
	heard := func(kind, text string) {
		if ended {
			return
		}
		timer.Reset(silenceLimit)
		left = left || kind == wire.Left
		if ended = kind == wire.End; ended {
			timer.Reset(lingerLimit)
		} else if left {
			timer.Reset(rebootLimit)
		}
		message(kind, text)
	}
	stdout, stderr := wire.NewDecoder(token, heard, line), wire.NewDecoder(token, heard, line)
	status, err := target.Run(running, stdout, stderr)
	stdout.Flush()
	stderr.Flush()
	switch {
	case ended, left && ctx.Err() == nil:
		return nil
	case err != nil:
		return err
	}
	return fmt.Errorf("%w, or our script there was killed: it stopped short with status %d", guest.ErrDisconnected, status)
}
