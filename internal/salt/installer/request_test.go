package installer

import (
	"errors"
	"strings"
	"testing"
)

func TestSatisfies(t *testing.T) {
	for _, test := range []struct {
		have, want string
		ok         bool
	}{
		{"anything", "", true},
		{"3007.8", "3007", true},
		{"3007.8", "3007.8\n", true},
		{"3007.10", "3007.1", false},
		{"3007.1", "3007.10", false},
		{"3008.8", "3007.8", false},
		{"3008.1-1", "3008.1", true},
		{"3008.1", "3008.1-1", true},
		{"3008.1-2", "3008.1-1", false},
		{"3008.0rc1", "3008", true},
		{"3008.0rc1", "3008.0", false},
		{"3007.1+12.gabcdef", "3007.1", true},
		{"3005", "3005.0", true},
		{"3008.1-12", "3008.1-1", false},
		{"3008.1-1", "3008.1-1", true},
		{"3008.1", "3008.0", false},
		{"3008.0rc1", "3008.0rc1", true},
		{"30071", "3007", false},
		{"", "3007", false},
	} {
		if Satisfies(test.have, test.want) != test.ok {
			t.Errorf("Satisfies(%q, %q) is not %v", test.have, test.want, test.ok)
		}
	}
}

func TestValidate(t *testing.T) {
	for request, want := range map[Request]string{
		{}: "",
		{Version: "3008.1-1\r\n", Checksum: "SHA256:" + strings.Repeat("A", 64) + "\n"}: "",
		{URL: "request.go"}: "",
		{Version: "3007", BootstrapArgs: "stable 3007.8"}:  "",
		{Version: "3007", BootstrapArgs: "git 3006"}:       "",
		{BootstrapArgs: `-RepoUrl "C:\repo\"`}:             "",
		{Method: "pip"}:                                    `install_method: "pip" is unknown`,
		{Version: "latest"}:                                `salt_version: "latest" is neither`,
		{Version: "3007; reboot"}:                          "salt_version: ",
		{Checksum: "md5:00"}:                               `install_checksum: "md5:00" is not`,
		{URL: "missing.sh"}:                                `install_url: "missing.sh" does not exist`,
		{URL: "."}:                                         `install_url: "." is not a file`,
		{URL: "ftp://me:secret@host/a"}:                    `install_url: "ftp://host/a" is neither`,
		{URL: "https://me:se/cret@host/a"}:                 `install_url: "https://host/a" is not a valid URL`,
		{Method: Portable, BootstrapArgs: "-P"}:            "bootstrap_args: install_method",
		{BootstrapArgs: "-j '{"}:                           "bootstrap_args: this is not valid shell text",
		{Version: "3007", BootstrapArgs: "-P stable 3006"}: "bootstrap_args: they ask for Salt 3006",
		{Version: "3007.0", BootstrapArgs: "onedir 3007"}:  "bootstrap_args: they ask for Salt 3007",
		{Version: "3007", BootstrapArgs: "-version 3006"}:  "bootstrap_args: they ask for Salt 3006",
	} {
		err := errors.Join(request.Validate()...)
		if (err == nil) != (want == "") || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", request, err, want)
		}
	}
}

type argumentsTest struct {
	text, version, want string
	minion              bool
}

func TestShellArguments(t *testing.T) {
	for _, test := range []argumentsTest{
		{"", "", "-X -d", false},
		{"", "3007", "-X -d stable 3007", false},
		{"-P  -x python3", "3007.8", "-X -d -P  -x python3 stable 3007.8", false},
		{"-Px python3 onedir", "3007", "-X -d -Px python3 onedir 3007", false},
		{"-xpython3 stable 3007.8", "3007", "-X -d -xpython3 stable 3007.8", false},
		{"-P git", "3007.8", "-X -d -P git v3007.8", false},
		{"git", "3007", "-X -d git 3007.x", false},
		{"-P \\\n  -F # why", "3007", "-X -d -P \\\n  -F stable 3007 # why", false},
		{"# none", "3007", "-X -d stable 3007 # none", false},
		{"-D | tee -i log && echo -A", "3007", "-X -d -D stable 3007 | tee -i log && echo -A", false},
		{`-H "$proxy" -p $(cat list)`, "3007", `-X -d -H "$proxy" -p $(cat list) stable 3007`, false},
		{"$ARGS", "3007", "-X -d $ARGS", false},
		{"-p -A -pAik", "", "-X -d -p -A -pAik", false},
		{`-j '{"file_client": "local"}'`, "", `-X -d -j '{"file_client": "local"}'`, false},
		{`-j "{\"master\": \"m\"}"`, "", `-j "{\"master\": \"m\"}"`, true},
		{`-j '{"grains": {"master": false}}'`, "", `-X -d -j '{"grains": {"master": false}}'`, false},
		{`-j "{\"master\": $MASTERS}"`, "", `-j "{\"master\": $MASTERS}"`, true},
		{"-PA salt.example.com", "3007", "-PA salt.example.com stable 3007", true},
		{`-i"$(hostname)"`, "3007", `-i"$(hostname)" stable 3007`, true},
		{"'-i' web", "", "'-i' web", true},
		{"-M -k /tmp/keys", "", "-X -d -M -k /tmp/keys", false},
	} {
		if got, call, err := shellArguments(test.text, test.version); got != test.want || call.minion != test.minion || err != nil {
			t.Errorf("%+v: got %q, %+v, %v", test, got, call, err)
		}
	}
}

func TestPowerShellArguments(t *testing.T) {
	for _, test := range []argumentsTest{
		{"", "", "-RunService $false", false},
		{"", "3007.10", "-RunService $false -Version '3007.10'", false},
		{"-ver 3007.8", "3007", "-RunService $false -ver 3007.8", false},
		{"3007.8", "3007", "-RunService $false 3007.8", false},
		{"-s:$False", "", "-s:$False", false},
		{"-RunService $true", "3007", "-Version '3007' -RunService $true", true},
		{"-master salt.example.com", "", "-master salt.example.com", true},
		{"-m web", "", "-m web", true},
		{`-RepoUrl 'C:\a -Master b'`, "", `-RunService $false -RepoUrl 'C:\a -Master b'`, false},
	} {
		if got, minion := powerShellArguments(test.text, test.version); got != test.want || minion != test.minion {
			t.Errorf("%+v: got %q, %v", test, got, minion)
		}
	}
}
