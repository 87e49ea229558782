package e2e

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/packer-plugin-sdk/packer"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
	saltssh "github.com/packerpluginsalt/packer-plugin-salt/provisioner/salt-ssh"
)

func init() {
	commands["share-thin"] = cmdShareThin
	commands["host-clean"] = cmdHostClean
}

// thinCache is a Packer cache that outlasts the tests, so that salt-ssh need not pack Salt for each.
var thinCache = testenv.Cache("e2e-thin")

func cmdShareThin(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Setenv("PACKER_CACHE_DIR", thinCache)
}

// cmdHostClean checks that, within 10 s, the scenario's TMPDIR has nothing of Salt's or ours, and no
// process names a folder that was there. Negated, it looks once.
func cmdHostClean(ts *testscript.TestScript, neg bool, _ []string) {
	deadline := time.Now().Add(10 * time.Second)
	left := hostLeftovers(ts.Getenv("TMPDIR"))
	for ; len(left) > 0 && !neg && time.Now().Before(deadline); left = hostLeftovers(ts.Getenv("TMPDIR")) {
		time.Sleep(100 * time.Millisecond)
	}
	if neg != (len(left) > 0) {
		ts.Fatalf("left on the host: %q", left)
	}
}

func hostLeftovers(temp string) []string {
	var left []string
	entries, _ := os.ReadDir(temp)
	for _, entry := range entries {
		// These are Packer's own log and sockets, which stay when it is killed.
		if !strings.HasPrefix(entry.Name(), "packer-log") && !strings.HasPrefix(entry.Name(), "packer-plugin") {
			left = append(left, entry.Name())
		}
	}
	processes, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, process := range processes {
		if line, _ := os.ReadFile(process); strings.Contains(string(line), filepath.Join(temp, "packer-salt-")) {
			left = append(left, strconv.Quote(string(line)))
		}
	}
	return left
}

// provisionBySSH applies one SLS with the salt-ssh provisioner, and returns the output.
func provisionBySSH(ctx context.Context, t *testing.T, q *quirky, sls string) (string, error) {
	t.Helper()
	tree := t.TempDir()
	if err := os.WriteFile(filepath.Join(tree, "s.sls"), []byte(sls), 0o600); err != nil {
		t.Fatal(err)
	}
	command := filepath.Join(testenv.Salt(t, testenv.NewestSalt), "bin", "salt-ssh")
	var p saltssh.Provisioner
	if err := p.Prepare(map[string]any{"command": command, "local_state_tree": tree, "states": []any{"s"}}); err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	err := p.Provision(ctx, &packer.BasicUi{Writer: &out, ErrorWriter: &out}, q, map[string]any{"ConnType": q.connType})
	return out.String(), err
}

// docker runs one command at a time, and ours lasts for the whole run. A block's timeout cancels it like this.
func TestSaltSSHWhileCommandsQueue(t *testing.T) {
	t.Setenv("PACKER_CACHE_DIR", thinCache)
	q := &quirky{wrap: asDocker, queue: true, connType: "docker"}
	q.start(t)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	go func() {
		_ = q.guest.Command(ctx, "until test -e /started; do sleep 0.1; done").Run()
		cancel()
	}()
	out, err := provisionBySSH(ctx, t, q, "touch /started; sleep 600: cmd.run")
	if err == nil || !strings.Contains(err.Error(), "cancelled") {
		t.Fatalf("got %v\n%s", err, out)
	}
	q.sh(t, "test -e /started && ! pgrep -fx 'sleep 600' && "+leftovers)
}

func TestSaltSSHRefusesWinRM(t *testing.T) {
	t.Parallel()
	q := &quirky{connType: "winrm"}
	_, err := provisionBySSH(t.Context(), t, q, "")
	if err == nil || !strings.Contains(err.Error(), "for Windows, use the salt-masterless provisioner") || q.calls.Load() != 0 {
		t.Errorf("got %v after %d calls", err, q.calls.Load())
	}
}
