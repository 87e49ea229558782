package job

import (
	"context"
	"errors"
	"io"
	"testing"
	"testing/synctest"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest"
)

// stalled is a guest whose script prints these messages and then hangs.
type stalled struct {
	Guest
	lines []string
}

func (s stalled) Run(ctx context.Context, stdout, _ io.Writer) (int, error) {
	for _, line := range s.lines {
		_, _ = io.WriteString(stdout, "@@T "+line+"\n")
	}
	<-ctx.Done()
	return 0, context.Cause(ctx)
}

func TestCommandThatNeverEnds(t *testing.T) {
	for last, want := range map[string]error{
		// The network went away without a reset.
		"beat": guest.ErrDisconnected,
		// A forked process still holds the output.
		"end 0": nil,
		// The guest is rebooting, and its network went down before the connection was closed.
		"ready-for-reboot": nil,
	} {
		synctest.Test(t, func(t *testing.T) {
			target := stalled{lines: []string{"version 3008.4", `result {"a_|-b_|-c_|-d": {"result": true}}`, last}}
			if err := Follow(t.Context(), target, "T", func(string, string) {}, func(string) {}); !errors.Is(err, want) {
				t.Errorf("after %q: got %v, want %v", last, err, want)
			}
		})
	}
}
