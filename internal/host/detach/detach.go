// Package detach starts programs on the host in a session of their own, without Packer's terminal.
package detach

import (
	"context"
	"os/exec"
)

// Command is exec.CommandContext with two differences. The program has no terminal, so neither it nor its children can
// prompt the user. And cancelling the context kills its children too.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	newSession(cmd)
	return cmd
}
