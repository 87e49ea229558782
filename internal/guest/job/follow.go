package job

import (
	"context"
	"fmt"
	"time"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/wire"
)

// silenceLimit is how long we wait for the script's next message; it sends a
// wire.Beat every second. A connection that dies without a reset would otherwise hang the build.
const silenceLimit = 90 * time.Second

// lingerLimit is how long the command may stay open after the script has ended,
// as it does when a process that Salt forked still holds its output.
const lingerLimit = 2 * time.Second

// rebootLimit replaces silenceLimit once the script has started a reboot. The guest's network
// may go down before the connection is closed.
const rebootLimit = 5 * time.Second

// Follow runs the script that was uploaded to target. It calls message for each of the script's messages and line
// for its other output, one call at a time. It returns nil only if the script sent wire.End, or wire.ReadyForReboot before a reboot.
func Follow(ctx context.Context, target Guest, token string, message func(kind, text string), line func(string)) error {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	timer := time.AfterFunc(silenceLimit, func() {
		stop(fmt.Errorf("%w: nothing came from it for %s", guest.ErrDisconnected, silenceLimit))
	})
	defer timer.Stop()

	ended, rebooting := false, false
	onMessage := func(kind, text string) {
		if ended {
			return
		}
		timer.Reset(silenceLimit)
		rebooting = rebooting || kind == wire.ReadyForReboot
		if ended = kind == wire.End; ended {
			timer.Reset(lingerLimit)
		} else if rebooting {
			timer.Reset(rebootLimit)
		}
		message(kind, text)
	}
	stdout, stderr := wire.NewDecoder(token, onMessage, line), wire.NewDecoder(token, onMessage, line)
	status, err := target.Run(running, stdout, stderr)
	stdout.Flush()
	stderr.Flush()
	switch {
	case ended, rebooting && ctx.Err() == nil:
		return nil
	case err != nil:
		return err
	}
	return fmt.Errorf("%w, or our script there was killed: it stopped short with status %d", guest.ErrDisconnected, status)
}
