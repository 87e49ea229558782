package ssh

import (
	"bufio"
	"context"
	"encoding/json"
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

func (f *forwarder) exec(ctx context.Context, command string, stdin io.Reader, stdout, stderr io.Writer) int {
	if strings.HasPrefix(command, agent.NextCall) {
		return f.relayCalls(ctx, command, stdin, stdout)
	}
	reply, err := f.run(ctx, command)
	if err != nil {
		return sshFailed
	}
	_, _ = io.WriteString(stdout, reply.Stdout)
	_, _ = io.WriteString(stderr, reply.Stderr)
	return reply.Status
}

// relayCalls serves the session of packer_salt/ssh/ssh_relay.py. Each line of its input is a call, and each line of its
// output the reply.
func (f *forwarder) relayCalls(ctx context.Context, command string, calls io.Reader, replies io.Writer) int {
	lines := bufio.NewReader(calls)
	for {
		call, err := lines.ReadBytes('\n')
		if err != nil {
			return 0
		}
		f.remote.StoreBytes(strings.TrimPrefix(command, agent.NextCall), call)
		reply, err := f.run(ctx, command)
		if err != nil || json.NewEncoder(replies).Encode(reply) != nil {
			return sshFailed
		}
	}
}

// run passes on a command. If that fails, it aborts the run.
func (f *forwarder) run(ctx context.Context, command string) (_ agent.Reply, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.commands++; f.commands == 1 {
		// Check the version again: command may be a wrapper script that now starts another Salt than when the thin
		// archive was cached.
		if err := f.Program.Supports(f.thin.Version()); err != nil {
			f.abort(err)
			return agent.Reply{}, err
		}
		f.progress.phase("render", "Reading the guest's grains, and rendering pillar and states on this host")
	}
	if f.last, err = f.remote.Run(ctx, command); err != nil {
		f.abort(err)
	}
	return f.last, err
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
