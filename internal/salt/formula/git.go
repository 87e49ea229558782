package formula

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/detach"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/fetch"
)

const (
	gitTimeLimit = 10 * time.Minute
	defaultSSH   = "ssh -o BatchMode=yes -o ConnectTimeout=30 -o ServerAliveInterval=10"
)

var (
	transientFailure = regexp.MustCompile(`(?i)connection (refused|reset|timed out|closed)|failed to connect|temporary failure|` +
		`early EOF|RPC failed|unexpected disconnect|empty reply|too slow|returned error: (408|429|5\d\d)`)
	// repositoryVariable matches what Git sets for its hooks. With these, a build
	// that a hook starts would work on the user's own repository.
	repositoryVariable = regexp.MustCompile(`^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|PREFIX)=`)
)

// git runs the host's Git in one repository. go-getter's own Git support is
// not used: it cannot look a ref up, keep Git from prompting or end Git's children.
type git struct {
	dir string
	env []string
}

// withGit makes dir an empty repository whose origin is r, and calls use with it.
func (r repository) withGit(ctx context.Context, dir string, use func(git) error) error {
	g := git{dir: dir, env: append(slices.DeleteFunc(os.Environ(), repositoryVariable.MatchString),
		"LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never")}
	if _, err := g.run(ctx, "init", "--quiet", "--template="); err != nil {
		return err
	}
	if _, err := g.run(ctx, "remote", "add", "--", "origin", r.url); err != nil {
		return err
	}
	configured, _ := g.run(ctx, "config", "core.sshCommand")
	ssh := cmp.Or(os.Getenv("GIT_SSH_COMMAND"), configured, defaultSSH)
	if len(r.sshKey) > 0 {
		keyDir, err := os.MkdirTemp("", "packer-salt-key")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(keyDir) }()
		key := filepath.Join(keyDir, "key")
		// ssh refuses a key with CRLF or without a final line end.
		text := strings.TrimSpace(strings.ReplaceAll(string(r.sshKey), "\r", "")) + "\n"
		if err := os.WriteFile(key, []byte(text), 0o600); err != nil {
			return err
		}
		if key, err = syntax.Quote(filepath.ToSlash(key), syntax.LangPOSIX); err != nil {
			return err
		}
		ssh += " -i " + key
	}
	if ssh != defaultSSH || os.Getenv("GIT_SSH") == "" {
		g.env = append(g.env, "GIT_SSH_COMMAND="+ssh)
	}
	return use(g)
}

// remote is run with retries, for commands that talk to the server.
func (g git) remote(ctx context.Context, args ...string) (output string, err error) {
	err = fetch.Retry(ctx, func() error {
		output, err = g.run(ctx, args...)
		if err != nil && transientFailure.MatchString(err.Error()) {
			return fetch.TransientError{Err: err}
		}
		return err
	})
	return output, err
}

// run returns Git's trimmed output, or an error with Git's message, from which credentials are removed.
func (g git) run(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, gitTimeLimit, fmt.Errorf("git %s took more than %s", args[0], gitTimeLimit))
	defer cancel()
	settings := []string{
		"-c", "core.autocrlf=false", "-c", "core.eol=lf", "-c", "core.hooksPath=" + os.DevNull,
		"-c", "gc.auto=0", "-c", "maintenance.auto=false",
		"-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=30",
	}
	var stdout, stderr bytes.Buffer
	cmd := detach.Command(ctx, "git", append(settings, args...)...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = g.dir, g.env, &stdout, &stderr
	// An ssh master connection or a credential cache outlives Git and keeps its output open.
	cmd.WaitDelay = time.Second
	switch err := cmd.Run(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return strings.TrimSpace(stdout.String()), nil
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("git is not on the host's PATH; install it, or give the formula as an archive")
	default:
		return "", fmt.Errorf("git %s: %s", args[0], cmp.Or(fetch.Redact(strings.Join(strings.Fields(stderr.String()), " ")), err.Error()))
	}
}
