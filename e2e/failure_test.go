package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// inline makes testscript run its one script in the current test, instead of in a subtest.
type inline struct {
	*testing.T
	file string
}

func (t inline) Run(_ string, f func(testscript.T)) { f(t) }
func (inline) Parallel()                            {}
func (inline) Verbose() bool                        { return testing.Verbose() }

// Log gets the scenario's whole log when it ends, and puts the failed expectation in front.
func (t inline) Log(args ...any) {
	log := fmt.Sprint(args...)
	script, err := os.ReadFile(t.file)
	if err != nil {
		t.Error(err)
	}
	_, _ = fmt.Fprintln(t.Output(), failedExpectation(string(script), log)+log)
}

var failureLine = regexp.MustCompile(`(?m)^FAIL: (\S+\.txtar):(\d+): (.*)$`)

// failedExpectation returns the line of a script that has failed, with the comment that says what it is for.
func failedExpectation(script, log string) string {
	match := failureLine.FindStringSubmatch(log)
	if match == nil {
		return ""
	}
	number, _ := strconv.Atoi(match[2])
	lines := strings.Split(script, "\n")[:number]
	if len(lines) == 0 {
		return ""
	}
	// A comment that starts a paragraph is about all of that paragraph. The script's first is about the whole.
	purpose := lines[0]
	for i := 1; i < len(lines); i++ {
		if strings.HasPrefix(lines[i], "#") && lines[i-1] == "" {
			purpose = lines[i]
		}
	}
	return fmt.Sprintf("e2e/%s:%d: %s\n  %s\n  %s\n\nThe log:\n", match[1], number, match[3], purpose, lines[number-1])
}

func TestFailedExpectationComesFirst(t *testing.T) {
	const script = "# The whole.\n# salt: 3008\n\nguest start\n\n# A part.\nexec true\nstdout yes\n\n# A later part.\n"
	for log, want := range map[string]string{
		"> exec true\nPASS\n":                     "",
		"FAIL: testdata/a/b.txtar:4: no root\n":   "e2e/testdata/a/b.txtar:4: no root\n  # The whole.\n  guest start\n\nThe log:\n",
		"x\nFAIL: testdata/a/b.txtar:8: no match": "e2e/testdata/a/b.txtar:8: no match\n  # A part.\n  stdout yes\n\nThe log:\n",
	} {
		if got := failedExpectation(script, log); got != want {
			t.Errorf("%q gave %q, want %q", log, got, want)
		}
	}
}
