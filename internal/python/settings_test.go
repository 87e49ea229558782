//go:build unix

package python_test

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/engine"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/python"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/minion"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/roots"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/saltssh"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

// printFields prints the fields of each class in settings.py, as JSON.
const printFields = `
import json
from packer_salt import settings
print(json.dumps({name: sorted(kind._fields) for name, kind in vars(settings).items() if hasattr(kind, "_fields")}))`

func TestGoWritesTheFieldsOfPythonsSettings(t *testing.T) {
	// All values are empty, so a field with omitempty would be missed here, as it would be in a guest.
	files := minion.Settings{Trees: []minion.Tree{{}}, Environments: []roots.Environment{{}}, SaltSSH: &minion.SaltSSH{}}.Files()
	var guest map[string]any
	must(t, json.Unmarshal(files[minion.Conf+"/run.json"], &guest))
	written := map[string][]string{
		"Settings":     sortedKeys(guest),
		"SaltSSH":      sortedKeys(guest["salt_ssh"]),
		"Tree":         sortedKeys(guest["trees"].([]any)[0]),
		"Environment":  sortedKeys(guest["environments"].([]any)[0]),
		"HostSettings": hostFields(t),
	}

	var classes map[string][]string
	askPython(t, printFields, &classes)

	if len(classes) != len(written) {
		t.Errorf("settings.py has the classes %q, but this test compares %q", slices.Sorted(maps.Keys(classes)), slices.Sorted(maps.Keys(written)))
	}
	for class, fields := range written {
		if !slices.Equal(fields, classes[class]) {
			t.Errorf("the fields of %s differ\nGo:     %s\nPython: %s", class, strings.Join(fields, " "), strings.Join(classes[class], " "))
		}
	}
}

func TestPythonKnowsEachStep(t *testing.T) {
	const printSteps = `
import json
from packer_salt import applying, steps
print(json.dumps(sorted([*applying.STEPS, *steps._ENDS])))`
	var known []engine.Step
	askPython(t, printSteps, &known)
	if asked := slices.Sorted(slices.Values(engine.AllSteps())); !slices.Equal(asked, known) {
		t.Errorf("the engine has the steps %q, but our Python has %q", asked, known)
	}
}

// askPython runs a program that may import our Python, and decodes the JSON that it prints.
func askPython(t *testing.T, program string, answer any) {
	cmd := exec.CommandContext(t.Context(), filepath.Join(testenv.Salt(t, testenv.NewestSalt), "bin", "python3"), "-c", program)
	cmd.Dir, cmd.Stderr = filepath.Join(python.WriteWork(t, python.Files()), python.Lasting, "python"), os.Stderr
	out, err := cmd.Output()
	must(t, err)
	must(t, json.Unmarshal(out, answer))
}

func sortedKeys(object any) []string { return slices.Sorted(maps.Keys(object.(map[string]any))) }

// hostFields returns the sorted keys of the option packer_salt in salt-ssh's master configuration.
func hostFields(t *testing.T) []string {
	workspace, err := saltssh.NewWorkspace(false)
	must(t, err)
	t.Cleanup(func() { must(t, workspace.Close()) })
	must(t, workspace.Configure(saltssh.Settings{}))
	text, err := os.ReadFile(filepath.Join(filepath.Dir(workspace.CacheDir()), "master"))
	must(t, err)
	master, err := saltyaml.Decode(text)
	must(t, err)
	own, _ := master.(*saltyaml.Map).Get("packer_salt")
	var fields []string
	for key := range own.(*saltyaml.Map).All() {
		fields = append(fields, key.(string))
	}
	slices.Sort(fields)
	return fields
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
