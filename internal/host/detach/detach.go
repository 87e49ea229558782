// Package detach starts the host's programs apart from Packer's terminal.
package detach

import (
	"context"
	"os/exec"
)

// Command is exec.CommandContext, but the program has no terminal, so that nothing
// it starts can prompt, and the end of the context kills its children too.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	newSession(cmd)
	return cmd
}
