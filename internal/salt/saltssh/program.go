// Package saltssh runs the host's salt-ssh on a private configuration, and reads what it says.
package saltssh

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/detach"
)

// Before 3006.5, salt-ssh showed templates another pillar than SLS files.
const oldestMajor, oldestMinor = 3006, 5

var installAdvice = fmt.Sprintf("install Salt %d.%d or newer on this host (for example with `pipx install salt`), or set command to the path of its salt-ssh", oldestMajor, oldestMinor)

// Program is the absolute path of a salt-ssh.
type Program string

// Find looks for salt-ssh, and for the programs that it needs.
func Find(command string) (Program, error) {
	if runtime.GOOS == "windows" {
		return "", fmt.Errorf("command: %q does not run on a Windows host; use the salt-masterless provisioner", command)
	}
	path, err := exec.LookPath(command)
	if err != nil {
		return "", fmt.Errorf("command: %q was not found or cannot be run; %s", command, installAdvice)
	}
	for _, name := range []string{"ssh", "scp"} {
		if _, err := exec.LookPath(name); err != nil {
			return "", fmt.Errorf("salt-ssh needs %s, which is not on PATH; install OpenSSH's client on this host", name)
		}
	}
	path, err = filepath.Abs(path)
	return Program(path), err
}

// command returns a command that runs salt-ssh without a terminal, and without the SALT_ variables, which would point
// it at the user's own settings.
func (p Program) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := detach.Command(ctx, string(p), args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "SALT_") })
	// A daemon that a pillar starts may keep the output open.
	cmd.WaitDelay = time.Second
	return cmd
}

var versionLine = regexp.MustCompile(`(?m)^\S+ (\d+\.\d\S*)`)

// Version runs salt-ssh --version, which takes about as long as a short run.
func (p Program) Version(ctx context.Context) (string, error) {
	out, err := p.command(ctx, "--version").CombinedOutput()
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	match := versionLine.FindSubmatch(out)
	if err != nil || match == nil {
		return "", fmt.Errorf("command: %q does not answer --version as salt-ssh does; %s\n%s", p, installAdvice, strings.TrimSpace(string(out)))
	}
	return string(match[1]), nil
}

var versionNumbers = regexp.MustCompile(`^(\d+)\.(\d+)`)

// Supports fails if the program's version is too old.
func (p Program) Supports(version string) error {
	if match := versionNumbers.FindStringSubmatch(version); match != nil {
		major, _ := strconv.Atoi(match[1])
		minor, _ := strconv.Atoi(match[2])
		if major > oldestMajor || major == oldestMajor && minor >= oldestMinor {
			return nil
		}
	}
	return fmt.Errorf("command: %q is version %s, which is too old; %s", p, version, installAdvice)
}
