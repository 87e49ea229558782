package installer

import (
	"errors"
	"strings"
	"testing"
)

// The lines are those of Salt's script, apt and dnf. The scenarios install/real-script-* get some of them for real.
func TestFailureIsExplained(t *testing.T) {
	debian, alpine := Platform{OS: "linux", Arch: "x86_64"}, Platform{OS: "linux", Arch: "x86_64", Distribution: "alpine "}
	for _, c := range []struct {
		output, cause string
		platform      Platform
		portable      bool
	}{
		{" * ERROR: systemctl: command not found, assume systemd not implemented", "", debian, true},
		{" * ERROR: No dependencies installation function found. Exiting...", "does not support this system", alpine, false},
		{" * ERROR: No installation function found. Exiting...", "does not support this system", Platform{OS: "freebsd", Arch: "amd64"}, false},
		{" * ERROR: Haiku not supported.", "does not support this system", debian, true},
		{"Unknown stable version: 3005 (valid: any 4-digit major version", "does not know that version", debian, false},
		{" * ERROR: pip based installations were not allowed. Retry using '-P'", "refused its arguments", debian, false},
		{" * ERROR: Salt requires root privileges to install.", "remove disable_sudo", debian, true},
		{" * ERROR: Apt, apt-get, aptitude, or dpkg process is taking too long.", "kept the package manager's lock", debian, false},
		{"E: You don't have enough free space in /var/cache/apt/archives/.", "disk is full", debian, false},
		{"bootstrap-salt.sh: line 6300: wget: command not found", "needs curl or wget", debian, true},
		{"Error: Unable to find a match: salt-minion", "lack a package", debian, true},
		{"  - Curl error (6): Couldn't resolve host name\nError: Unable to find a match: sudo", "could not reach", debian, true},
	} {
		var output Output
		for line := range strings.Lines(c.output) {
			output.Add(line)
		}
		text, offered := strings.CutSuffix(output.Explain(errors.New("failed"), c.platform).Error(), "\n"+offerPortable)
		if !strings.Contains(text, c.cause) || (text == "failed") != (c.cause == "") || offered != c.portable {
			t.Errorf("%q gave %q, and offered portable Salt: %t", c.output, text, offered)
		}
	}
}

func TestRepeatedOutputIsShownOnce(t *testing.T) {
	const wait = " *  INFO: Aware of the lock. Patiently waiting 900 more seconds..."
	var output Output
	var shown []string
	for _, line := range []string{"Reading", wait, "Reading", wait, "", "Reading", "Hit", "Hit", "5%\r100%\r", wait} {
		if line = output.Add(line); line != "" {
			shown = append(shown, line)
		}
	}
	if got, want := strings.Join(shown, "|"), "Reading|"+wait+"|Hit|Hit|100%|"+wait; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
