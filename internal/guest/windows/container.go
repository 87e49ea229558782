package windows

import (
	"context"
	"encoding/base64"
	"io"
)

// containerLine returns the command that starts PowerShell with these arguments in a Windows container.
//
// The docker builder runs a command as `powershell "(COMMAND)"`. PowerShell collects all that a program in
// parentheses prints, and shows it when the program has ended. So container.ps1 starts the program instead.
func containerLine(arguments, uploadDir string, readsSignals bool) string {
	text := script(variables{"arguments": arguments, "uploadDir": uploadDir, "readsSignals": readsSignals}, "container")
	return "& ([scriptblock]::Create([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('" +
		base64.StdEncoding.EncodeToString([]byte(text)) + "'))))"
}

// container is the stdin of the run's script in a Windows container: the names of signals, one on each line.
// Nothing else reaches the container during a run, since docker queues both commands and uploads behind the script.
type container struct {
	names chan string
	ended chan struct{}
	// unread is the rest of a line that did not fit into a Read.
	unread string
}

func newContainer() *container {
	// At most a step, keep and stop can be unread at once. The room for them keeps signal from waiting for a script that never started.
	return &container{names: make(chan string, 3), ended: make(chan struct{})}
}

// signal has container.ps1 make a file of this name in the upload folder. It does nothing once the script has ended.
func (c *container) signal(ctx context.Context, name string) error {
	select {
	case c.names <- name:
	case <-c.ended:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return nil
}

func (c *container) scriptEnded() { close(c.ended) }

func (c *container) Read(p []byte) (int, error) {
	if c.unread == "" {
		select {
		case name := <-c.names:
			c.unread = name + "\n"
		case <-c.ended:
			return 0, io.EOF
		}
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}
