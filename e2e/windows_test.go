package e2e

import (
	"archive/zip"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

func init() { commands["windows"] = cmdWindows }

const windowsUsage = `usage, after guest start: windows VERB
	start      make the guest look like Windows, and serve WinRM for it as the source null.winrm
	drop       fail the WinRM requests that wait for output, and the next command
	cut        lose the next piece of a WinRM upload, and report success
	zip FILE   write a portable archive
	clean      as guest clean, and no PowerShell or half-made upload remains`

const winrmSource = `source "null" "winrm" {
  communicator   = "winrm"
  winrm_host     = "127.0.0.1"
  winrm_port     = %d
  winrm_username = "packer"
  winrm_password = "unchecked"
  winrm_no_proxy = true
  winrm_timeout  = "30s"
}
`

func cmdWindows(ts *testscript.TestScript, neg bool, args []string) {
	g := guestNamed(ts, "guest")
	fixtures := filepath.Join(testenv.Root(), "e2e", "testdata", "windows", "fixtures")
	switch {
	case neg || len(args) == 0:
		ts.Fatalf(windowsUsage)
	case args[0] == "start":
		pwsh, err := filepath.EvalSymlinks(testenv.Cache("bin", "pwsh"))
		ts.Check(err)
		ts.Check(put(g, filepath.Dir(pwsh), "/opt/pwsh"))
		ts.Check(put(g, fixtures, "/opt/windows"))
		ts.Check(g.Command(context.Background(), "/opt/windows/setup").Run())
		server := startWinRM(g)
		ts.Defer(server.close)
		winrmServers.Store(g, server)
		for _, dir := range templateFolders(ts.Getenv("WORK")) {
			ts.Check(os.WriteFile(filepath.Join(dir, "guest-winrm.pkr.hcl"), fmt.Appendf(nil, winrmSource, server.port()), 0o644))
		}
	case args[0] == "drop":
		server, _ := winrmServers.Load(g)
		server.(*winrmServer).drop()
	case args[0] == "cut":
		server, _ := winrmServers.Load(g)
		server.(*winrmServer).loseChunk.Store(true)
	case args[0] == "zip" && len(args) == 2:
		file, err := os.Create(ts.MkAbs(args[1]))
		ts.Check(err)
		defer file.Close()
		archive := zip.NewWriter(file)
		// Some tools on Windows write backslashes, and no entries for folders.
		for name, content := range map[string]string{"salt/salt-call.exe": ts.ReadFile(filepath.Join(fixtures, "salt-call.exe")), `salt\Lib\x.py`: "x"} {
			entry, err := archive.Create(name)
			ts.Check(err)
			_, err = entry.Write([]byte(content))
			ts.Check(err)
		}
		ts.Check(archive.Close())
	case args[0] == "clean":
		ts.Check(poll(g, 15*time.Second, `! { pgrep -ax pwsh; ls /C:/Windows/Temp; } | grep . && `+leftovers))
	default:
		ts.Fatalf(windowsUsage)
	}
}
