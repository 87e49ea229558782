package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

// runDir holds what all tests of one run share.
var runDir string

func TestMain(m *testing.M) {
	var err error
	if runDir, err = os.MkdirTemp("", "e2e"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(runDir)
	m.Run()
}

var installPlugin = sync.OnceValue(func() error {
	args := []string{filepath.Join(runDir, "plugins")}
	if binary := os.Getenv("E2E_PLUGIN"); binary != "" {
		args = append(args, binary)
	}
	out, err := exec.Command(filepath.Join(testenv.Root(), "scripts", "install-plugin"), args...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("installing the plugin: %w\n%s", err, out)
	}
	return nil
})

// pluginFolder returns a PACKER_PLUGIN_PATH with the plugin as built from the checkout, or with the
// binary that E2E_PLUGIN names.
func pluginFolder(t *testing.T) string {
	t.Helper()
	testenv.Fetched(t, "bin", "packer")
	if err := installPlugin(); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(runDir, "plugins")
}
