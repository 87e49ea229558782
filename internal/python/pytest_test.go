//go:build unix

package python_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/python"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/minion"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

// TestPytestOnEachSalt runs the folder tests. To choose among them, set PYTEST_ADDOPTS='-k NAME'.
func TestPytestOnEachSalt(t *testing.T) {
	testenv.EachSalt(t, func(t *testing.T, _ int, series string) {
		work := python.WriteWork(t, minion.Settings{Token: "token"}.Files())
		path := filepath.Join(work, python.Lasting, "python") + string(os.PathListSeparator) + testenv.Fetched(t, "pytest")
		cmd := exec.CommandContext(t.Context(), filepath.Join(testenv.Salt(t, series), "bin", "python3"),
			"-B", "-X", "utf8", "-m", "pytest", "--basetemp", t.TempDir())
		cmd.Dir = "tests"
		cmd.Env = append(os.Environ(), "PYTHONPATH="+path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1")
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		t.Logf("%s\nCPU time: %v", out, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	})
}
