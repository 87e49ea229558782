package run

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/run/mask"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/run/report"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/result"
)

func logLine(level, message string) string {
	text, _ := json.Marshal(report.LogEntry{Level: level, Message: message})
	return string(text)
}

func TestErrorsAreShownUnlessAFailureRepeatsThem(t *testing.T) {
	const (
		succeeded     = `{"result": true}`
		failed        = `{"result": false, "comment": "Failed to create new user: no such group"}`
		commandFailed = `{"result": false, "changes": {"stdout": ""}}`
	)
	for _, c := range []struct {
		message, state string
		shown          bool
	}{
		{"stderr: useradd: cannot lock /etc/passwd", failed, true},
		{"stderr: no such group", failed, false},
		{"Something went wrong\nKeyError: no such group", failed, false},
		{"Command 'false' failed with return code: 1", succeeded, true},
		{"Command 'false' failed with return code: 1", commandFailed, false},
		// With hide_output, Salt logs what it keeps out of the result.
		{"stderr: hidden", commandFailed, false},
		{"stderr: hidden", succeeded, false},
		{"The cache is broken", commandFailed, true},
	} {
		var out console
		r := New(&out, Options{Masker: &mask.Masker{}})
		r.saltLogs(logLine("error", c.message))
		r.stateEnds(c.state)
		if shown := strings.HasPrefix(out.String(), "Salt error: "); shown != c.shown {
			t.Errorf("%+v: got %q", c, out.String())
		}
	}
}

func TestTheLogIsInBothReportsEvenIfSaltShowsItItself(t *testing.T) {
	for name, want := range map[string]string{"r.json": `"message": "a <b>"`, "r.xml": "<system-err>error: a &lt;b&gt;"} {
		var out console
		path := filepath.Join(t.TempDir(), name)
		r := New(&out, Options{Masker: &mask.Masker{}, ReportFile: path, LogIsShown: true})
		r.saltLogs(logLine("error", "a <b>"))
		if _, err := r.Finish(Outcome{Verdict: Succeeded, Result: states(result.Changed)}); err != nil {
			t.Fatal(err)
		}
		content, err := os.ReadFile(path)
		if err != nil || !strings.Contains(string(content), want) || strings.Contains(out.String(), "<b>") {
			t.Errorf("%v in %s, after %s", err, content, &out)
		}
	}
}
