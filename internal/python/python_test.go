//go:build unix

package python

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

// WriteWork writes files into a new work folder, as a guest's script does, and returns that folder.
func WriteWork(t *testing.T, files map[string][]byte) string {
	work := t.TempDir()
	for name, content := range files {
		path := filepath.Join(work, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return work
}

// unpack returns a new work folder with the sources, and Salt's Python.
func unpack(t *testing.T) (work, python string) {
	return WriteWork(t, Files()), filepath.Join(testenv.Salt(t, testenv.NewestSalt), "bin", "python3")
}

func TestPlacingLosesNothing(t *testing.T) {
	work, python := unpack(t)
	if out, err := exec.CommandContext(t.Context(), python, "-X", "utf8", "testdata/placement_model.py", work, t.TempDir()).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestEncodeGivesWhatSaltReadsFromYAML(t *testing.T) {
	const text = `{
		text: "a\"\\ é\U0001F600\n\0<", numbers: [0755, 1.0, -0.0, 1.5e+21, .inf, -.inf, .nan, 123456789012345678901234567890],
		other: [yes, null, [], {}], keys: {80: a, true: b, null: c, 1.5: d}, own: {__packer__: [set, [1]]}, z: 1, a: 2}`
	const compare = `
import json, sys, salt.utils.yaml
from packer_salt import values
print(ascii(json.loads(sys.argv[1], object_hook=values.decode_object)))
print(ascii(salt.utils.yaml.safe_load(sys.argv[2])), end="")`
	yaml := strings.ReplaceAll(text, "\t", " ")
	value, err := saltyaml.Decode([]byte(yaml))
	if err != nil {
		t.Fatal(err)
	}
	work, python := unpack(t)
	cmd := exec.CommandContext(t.Context(), python, "-X", "utf8", "-c", compare, string(Encode(value)), yaml)
	cmd.Dir = filepath.Join(work, Lasting, "python")
	out, err := cmd.Output()
	if got, want, _ := strings.Cut(string(out), "\n"); err != nil || got != want {
		t.Errorf("%v: got\n%s\nwant\n%s", err, got, want)
	}
}

func TestNewestTestedIsTested(t *testing.T) {
	if newest := testenv.Like(testenv.NewestSalt); newest != strconv.Itoa(NewestTested) {
		t.Errorf("the tests run up to Salt %s, but NewestTested is %d", newest, NewestTested)
	}
}
