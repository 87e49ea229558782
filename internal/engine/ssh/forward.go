package ssh

import (
	"context"
	"fmt"
	"io"
	"path"
	"strings"
	"sync"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/agent"
)

const (
	thinArchive = "salt-thin.tgz"
	// maxDeployments lets salt-ssh send the thin archive a second time. By itself, it would resend it for ever.
	maxDeployments = 2
	// sshFailed is ssh's own status for a broken connection.
	sshFailed = 255
)

// forwarder takes the commands and files that one salt-ssh sends to the proxy, and passes them to the agent in the guest.
type forwarder struct {
	*visit

	mu          sync.Mutex
	commands    int
	deployments int
	last        agent.Reply
}

func (f *forwarder) exec(ctx context.Context, command string, stdout, stderr io.Writer) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.commands++; f.commands == 1 {
		// Check the version again: command may be a wrapper script that now starts another Salt than when the thin
		// archive was cached.
		if err := f.Program.Supports(f.thin.Version()); err != nil {
			f.abort(err)
			return sshFailed
		}
		f.progress.phase("render", "Reading the guest's grains, and rendering pillar and states on this host")
	}
	var err error
	if f.last, err = f.remote.Run(ctx, command); err != nil {
		f.abort(err)
		return sshFailed
	}
	_, _ = io.WriteString(stdout, f.last.Stdout)
	_, _ = io.WriteString(stderr, f.last.Stderr)
	return f.last.Status
}

// store passes on a file. If that fails, it aborts the run, since salt-ssh ignores the exit status of scp.
func (f *forwarder) store(remote, spooled string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if path.Base(remote) == thinArchive {
		f.deployments++
	}
	err := f.remote.Store(remote, spooled)
	if f.deployments > maxDeployments {
		err = fmt.Errorf("salt-ssh sent Salt to the guest %d times, and the guest asks for it again; check that nothing there deletes %q\n%s",
			maxDeployments, f.remote.ThinDir(), strings.TrimSpace(f.last.Stderr))
	}
	if err != nil {
		f.abort(err)
	}
	return err
}
