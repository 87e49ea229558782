package saltssh

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/packer-plugin-sdk/packer"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

func TestPrepareReportsAllProblemsTogether(t *testing.T) {
	err := new(Provisioner).Prepare(map[string]any{
		"command":          "no-such-salt-ssh",
		"local_state_tree": t.TempDir(),
		"extra_arguments":  []any{"--roster-file=mine", "--out", "yaml", "test=True"},
		"master_options":   `{"cachedir": "/var/cache", "ext_pillar": {"git": "x"}}`,
		"minion_id":        "../web",
		"extra_filerefs":   []any{"map.jinja"},
	})
	if err == nil || strings.Contains(err.Error(), "test=True") {
		t.Fatalf("got %v, want an error that does not object to test=True", err)
	}
	for _, want := range []string{
		`command: "no-such-salt-ssh" was not found`,
		`pipx install salt`,
		`extra_arguments: "--roster-file" is not supported: the guest is reached`,
		`extra_arguments: "--out" is not supported`,
		`master_options: "cachedir" is set by the provisioner`,
		`master_options: "ext_pillar" must be a list`,
		`extra_filerefs: "map.jinja" is not one address`,
		`minion_id: "../web" holds a slash`,
	} {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("%q is missing from: %v", want, err)
		}
	}
}

func TestWinRMIsRefused(t *testing.T) {
	command := filepath.Join(testenv.Salt(t, testenv.NewestSalt), "bin", "salt-ssh")
	var p Provisioner
	if err := p.Prepare(map[string]any{"command": command, "local_state_tree": t.TempDir(), "states": []any{"s"}}); err != nil {
		t.Fatal(err)
	}
	var comm packer.MockCommunicator
	err := p.Provision(t.Context(), &packer.BasicUi{Writer: io.Discard, ErrorWriter: io.Discard}, &comm, map[string]any{"ConnType": "winrm"})
	if called := comm.StartCalled || comm.UploadCalled; called || err == nil || !strings.Contains(err.Error(), "for Windows, use the salt-masterless provisioner") {
		t.Errorf("got %v; the communicator was called: %t", err, called)
	}
}
