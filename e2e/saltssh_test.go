package e2e

import (
	"io"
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

func TestSaltSSHRefusesWinRM(t *testing.T) {
	t.Parallel()
	command := filepath.Join(testenv.Salt(t, testenv.NewestSalt), "bin", "salt-ssh")
	var p saltssh.Provisioner
	if err := p.Prepare(map[string]any{"command": command, "local_state_tree": t.TempDir(), "states": []any{"s"}}); err != nil {
		t.Fatal(err)
	}
	var comm packer.MockCommunicator
	err := p.Provision(t.Context(), &packer.BasicUi{Writer: io.Discard, ErrorWriter: io.Discard}, &comm, map[string]any{"ConnType": "winrm"})
	if called := comm.StartCalled || comm.UploadCalled; called || err == nil || !strings.Contains(err.Error(), "for Windows, use the salt-masterless provisioner") {
		t.Errorf("got %v; the communicator was called: %t", err, called)
	}
}
