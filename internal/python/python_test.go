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

// unpack writes the sources into a new folder, as a guest's script does, and returns it and Salt's Python.
func unpack(t *testing.T) (work, python string) {
	work = t.TempDir()
	for name, content := range Files() {
		path := filepath.Join(work, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return work, filepath.Join(testenv.Salt(t, testenv.NewestSalt), "bin", "python3")
}

func TestPlacingLosesNothing(t *testing.T) {
	work, python := unpack(t)
	if out, err := exec.CommandContext(t.Context(), python, "-X", "utf8", "testdata/placement_model.py", work, t.TempDir()).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestEachStateGetsWhatAptWouldInstallForIt(t *testing.T) {
	work, python := unpack(t)
	out, err := exec.CommandContext(t.Context(), python, "testdata/apt_model.py", work, t.TempDir()).CombinedOutput()
	t.Logf("%s", out)
	if err != nil {
		t.Error(err)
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

func TestOnlyACommandThatDoesNothingElseIsHeldBack(t *testing.T) {
	const check = `
import types
from packer_salt.reboots import reboot

def check(system, held, run):
    reboot.os = types.SimpleNamespace(name=system)
    for command in held + run:
        if reboot.only_reboots(command) != (command in held):
            print(system, command)

check("posix",
    ["reboot", " /sbin/reboot  -f\n", "sudo reboot", "shutdown -r now", "shutdown -r +1 soon", "systemctl --no-block reboot",
     ["shutdown", "-r", "now"], ["/bin/sh", "-c", "systemctl reboot"]],
    ["", "echo reboot", "reboot --help", "reboot -p", "grub-reboot 1", "grub-reboot 1 && reboot", "reboot; sleep 9", "reboot\ntouch x",
     "shutdown -h now", "shutdown -c", "shutdown -r -k now", "shutdown -r $WHEN", "systemctl restart reboot",
     "X=/a reboot", "/opt/app/reboot", "./reboot", ["echo", "-c", "reboot"], ["rm", "/sbin/reboot"]])
check("nt",
    ["shutdown /r /t 0", r'"C:\Windows\system32\cmd.exe" /c "shutdown.exe /f /r"',
     "powershell -NoProfile -ExecutionPolicy Bypass -Command Restart-Computer -Force"],
    ['cmd /c schtasks /create /tr "cmd /c shutdown /r /t 0"', "shutdown /r /m other", "Restart-Computer -ComputerName other"])`
	work, python := unpack(t)
	cmd := exec.CommandContext(t.Context(), python, "-c", check)
	cmd.Dir = filepath.Join(work, Lasting, "python")
	if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 {
		t.Errorf("%v: these are misjudged:\n%s", err, out)
	}
}
