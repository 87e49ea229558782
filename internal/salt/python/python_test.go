//go:build unix

package python

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

func TestPlacingLosesNothing(t *testing.T) {
	work := t.TempDir()
	for name, content := range Files() {
		path := filepath.Join(work, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	python := filepath.Join(testenv.Salt(t, testenv.NewestSalt), "bin", "python3")
	if out, err := exec.CommandContext(t.Context(), python, "-X", "utf8", "testdata/placement_model.py", work, t.TempDir()).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestNewestTestedIsTested(t *testing.T) {
	if newest := testenv.Like(testenv.NewestSalt); newest != strconv.Itoa(NewestTested) {
		t.Errorf("the tests run up to Salt %s, but NewestTested is %d", newest, NewestTested)
	}
}
