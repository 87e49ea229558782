//go:build !unix

package detach

import "os/exec"

// newSession does nothing outside Unix. There, only a program's own settings keep it from prompting.
func newSession(*exec.Cmd) {}
