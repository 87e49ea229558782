package saltmasterless

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/hashicorp/packer-plugin-sdk/packer"
)

// muteGuest answers each command with status 0 and no output, as WinRM can when its connection breaks.
type muteGuest struct {
	packer.Communicator
	lines []string
}

func (g *muteGuest) Start(_ context.Context, cmd *packer.RemoteCmd) error {
	g.lines = append(g.lines, cmd.Command)
	cmd.SetExited(0)
	return nil
}

func provisionMute(t *testing.T, connType string, block map[string]any) ([]string, error) {
	t.Setenv("PACKER_CACHE_DIR", t.TempDir())
	var p Provisioner
	if err := p.Prepare(block); err != nil {
		t.Fatal(err)
	}
	var comm muteGuest
	ui := &packer.BasicUi{Writer: io.Discard, ErrorWriter: io.Discard, PB: &packer.NoopProgressTracker{}}
	err := p.Provision(t.Context(), ui, &comm, map[string]any{"ConnType": connType})
	return comm.lines, err
}

func TestWhichSystemsAreProbed(t *testing.T) {
	for _, c := range []struct{ connType, osType, want string }{
		{"winrm", "", "powershell"},
		// The container's shell is PowerShell already, and & is its call operator.
		{"dockerWindowsContainer", "", "&"},
		{"ssh", "", "printf powershell"},
		{"docker", "", "printf"},
		{"", "", "printf"},
		{"ssh", "Windows", "powershell"},
		{"", "windows", "powershell"},
		{"ssh", "unix", "printf"},
		{"winrm", "unix", "printf"},
	} {
		lines, err := provisionMute(t, c.connType, map[string]any{"guest_os_type": c.osType, "states": []string{"a"}})
		var programs []string
		for _, line := range lines {
			programs = append(programs, strings.Fields(line)[0])
		}
		if got := strings.Join(programs, " "); got != c.want {
			t.Errorf("%+v: ran %q", c, got)
		}
		if err == nil || !strings.Contains(err.Error(), "cannot run commands in the guest") {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestWindowsProbeFitsCmd(t *testing.T) {
	lines, _ := provisionMute(t, "winrm", map[string]any{"salt_bin_dir": `C:\` + strings.Repeat("é", 245), "salt_version": "3008.10rc1-1"})
	if len(lines) != 1 || len(lines[0]) > 8191 {
		t.Errorf("the longest folder that Windows allows gave %d commands", len(lines))
	}
	lines, err := provisionMute(t, "winrm", map[string]any{"salt_bin_dir": strings.Repeat("x", 3000)})
	if len(lines) != 0 || err == nil || !strings.Contains(err.Error(), "salt_bin_dir") {
		t.Errorf("a longer one gave %d commands and %v", len(lines), err)
	}
}
