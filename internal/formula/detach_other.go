//go:build !unix

package formula

import "os/exec"

// detach does nothing here: Git's and ssh's settings alone keep them from prompting.
func detach(*exec.Cmd) {}
