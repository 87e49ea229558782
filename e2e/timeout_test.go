package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// killScenario kills the processes that a scenario has started, including those whose parent is gone.
// They have inherited its variable WORK, which names a folder of its own.
func killScenario(work string) {
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range files {
		variables, _ := os.ReadFile(file)
		if slices.Contains(strings.Split(string(variables), "\x00"), "WORK="+work) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

func TestKillScenarioSparesOtherScenarios(t *testing.T) {
	work := t.TempDir()
	start := func(work string) *exec.Cmd {
		// The shell's line shows that it runs, and so that its variables can be read.
		cmd := exec.Command("sh", "-c", "echo; read line")
		cmd.Env = []string{"WORK=" + work}
		_, _ = cmd.StdinPipe()
		output, _ := cmd.StdoutPipe()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		_, _ = output.Read(make([]byte, 1))
		return cmd
	}
	own, other := start(work), start(work+"-2")
	killScenario(work)
	for cmd, want := range map[*exec.Cmd]string{own: "signal: killed", other: "signal: terminated"} {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		if err := cmd.Wait(); err == nil || err.Error() != want {
			t.Errorf("the process with %s ended with %v, want %s", cmd.Env, err, want)
		}
	}
}
