package run

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/wire"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/run/mask"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/result"
)

type console struct{ strings.Builder }

func (c *console) Say(text string)   { c.WriteString(text + "\n") }
func (c *console) Error(text string) { c.WriteString(text + "\n") }

func states(statuses ...result.Status) *result.Result {
	var res result.Result
	for i, status := range statuses {
		res.States = append(res.States, result.State{ID: string(status), Name: "n", SLS: "s", Function: "a.b", Status: status, Comment: "c", Order: i, Milliseconds: 1.5})
	}
	return &res
}

func finish(t *testing.T, options Options, name string, outcome Outcome) (output, report, verdict string) {
	t.Helper()
	options.Masker = &mask.Masker{}
	options.Masker.Add("hunter2-hunter2", true)
	options.ReportFile = filepath.Join(t.TempDir(), "new", name)
	var out console
	r := New(&out, options)
	r.Phase("states")
	explanation, err := r.Finish(outcome)
	if err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(options.ReportFile)
	if err != nil {
		t.Fatal(err)
	}
	return out.String(), string(content), explanation.Text
}

func TestEachVerdictInWordsAndReports(t *testing.T) {
	good, bad, pending := states(result.Changed), states(result.Changed, result.Failed), states(result.Pending)
	for name, c := range map[string]struct {
		outcome Outcome
		want    string
	}{
		"success":               {Outcome{Verdict: Succeeded, Result: good}, ""},
		"test run":              {Outcome{Verdict: Succeeded, Result: pending}, ""},
		"failed state":          {Outcome{Verdict: Failed, Result: bad}, "1 of 2 states failed: failed"},
		"forgiven":              {Outcome{Verdict: Forgiven, Result: bad}, "1 of 2 states failed: failed"},
		"no result":             {Outcome{Fault: errors.New("no result")}, "no result"},
		"lost after the result": {Outcome{Fault: errors.New("lost"), Result: good}, "lost"},
		"idempotent":            {Outcome{Verdict: Succeeded, Result: good, Second: states(result.Unchanged)}, ""},
		"not idempotent":        {Outcome{Verdict: NotIdempotent, Result: good, Second: pending, NotIdempotent: pending.States}, "still change 1 state: pending"},
		"second run broke":      {Outcome{Verdict: NotIdempotent, Result: good, Second: &result.Result{Errors: []string{"oops"}}}, "oops"},
	} {
		success := c.outcome.Verdict == Succeeded
		_, text, verdict := finish(t, Options{}, "r.json", c.outcome)
		if (verdict == "") != success || !strings.Contains(verdict, c.want) {
			t.Errorf("%s: got %q, want %q", name, verdict, c.want)
		}
		var report struct{ Success, Forgiven bool }
		if err := json.Unmarshal([]byte(text), &report); err != nil || report.Success != success || report.Forgiven != (name == "forgiven") {
			t.Errorf("%s: got the report %s", name, text)
		}
		_, junit, _ := finish(t, Options{}, "r.XML", c.outcome)
		if green := strings.Contains(junit, `failures="0" errors="0"`); green != success {
			t.Errorf("%s: got the JUnit report %s", name, junit)
		}
	}
}

// Programs read these forms. A field may be added to the files in testdata, but none changed or removed.
func TestReportFormats(t *testing.T) {
	clock := regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]+|"duration_ms": \d+(\.\d+)?|time="[\d.]+"`)
	outcome := Outcome{Verdict: Failed, SaltVersion: "3008.4", TreeDigest: "sha256:00", Result: states(result.Changed, result.Unchanged, result.Pending, result.Failed)}
	for _, name := range []string{"v1.json", "v1.xml"} {
		_, got, _ := finish(t, Options{Provisioner: "salt-masterless", BuildName: "web"}, name, outcome)
		want, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		if clock.ReplaceAllString(got, "") != clock.ReplaceAllString(string(want), "") {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestHostileTextStaysTextAndSecretsGo(t *testing.T) {
	// The secret is split by a colour code, and stands where each kind of shortening would cut it.
	text := "]]></failure>\x00\x1b[2J hunter2-\x1b[0mhunter2 " + strings.Repeat("é", 8) + "hunter2-hunter2\n" + strings.Repeat("x", detailWidth/2-8) + "hunter2-hunter2" + strings.Repeat("x", detailWidth)
	res := &result.Result{States: []result.State{{ID: text, Name: text, SLS: text, Comment: text, Command: &result.Command{Stdout: text, Stderr: "printed " + text}, Warnings: []string{text}, Status: result.Failed}}}
	for name, decode := range map[string]func([]byte, any) error{"r.json": json.Unmarshal, "r.xml": xml.Unmarshal} {
		output, report, verdict := finish(t, Options{}, name, Outcome{Result: res, Fault: errors.New(text)})
		if all := output + report + verdict; strings.Contains(all, "hunt") || strings.ContainsAny(all, "\x00\x1b") {
			t.Errorf("%s: got %q", name, all)
		}
		if err := decode([]byte(report), new(struct{})); err != nil || !strings.Contains(report, "printed") || !strings.Contains(output, "printed") {
			t.Errorf("%s: %v in %s", name, err, report)
		}
	}
}

// redConsole keeps only what Packer shows in red.
type redConsole struct{ console }

func (*redConsole) Say(string) {}

func TestBadNewsIsRed(t *testing.T) {
	var out redConsole
	r := New(&out, Options{Masker: &mask.Masker{}})
	r.HandleMessage(wire.Log, `{"level": "error", "message": "no disk"}`)
	_, _ = r.Finish(Outcome{Verdict: Failed, Result: states(result.Changed, result.Failed)})
	want := regexp.MustCompile(`^Salt error: no disk\n  FAILED .*\nSummary: .* 1 failed\nFailed: .*\n.*\n$`)
	if !want.MatchString(out.String()) {
		t.Errorf("got\n%s", &out)
	}
}
