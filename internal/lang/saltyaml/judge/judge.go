// Package judge lets tests compare our code with real Salt. It asks Salt how it reads YAML, Jinja, a tree or
// salt-cloud's files, and what its outputters print.
package judge

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

//go:embed judge.py
var script string

// Verdict is Salt's answer to one case.
type Verdict struct {
	Result string
	Error  string // empty if Salt gave a result
}

// Ask runs all cases in one process of the given release of Salt. question is the name of a function in judge.py.
func Ask[T any](t *testing.T, version, question string, cases []T) []Verdict {
	t.Helper()
	input, err := json.Marshal(cases)
	if err != nil {
		t.Fatal(err)
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), filepath.Join(testenv.Salt(t, version), "bin", "python3"), "-X", "utf8", "-c", script, question)
	cmd.Dir, cmd.Stdin, cmd.Stderr = t.TempDir(), bytes.NewReader(input), &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("Salt %s: %v\n%s", version, err, &stderr)
	}
	var verdicts []Verdict
	if err := json.Unmarshal(output, &verdicts); err != nil || len(verdicts) != len(cases) {
		t.Fatalf("Salt %s gave %d verdicts on %d cases: %v", version, len(verdicts), len(cases), err)
	}
	return verdicts
}
