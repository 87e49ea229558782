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

func finish(t *testing.T, options Options, name string, outcome Outcome, fault error) (output, report string, verdict error) {
	t.Helper()
	options.Masker = &mask.Masker{}
	options.Masker.Add("hunter2-hunter2", true)
	options.ReportFile = filepath.Join(t.TempDir(), "new", name)
	var out console
	r := New(&out, options)
	r.Phase("states")
	_, verdict = r.Finish(outcome, fault)
	content, err := os.ReadFile(options.ReportFile)
	if err != nil {
		t.Fatal(err)
	}
	return out.String(), string(content), verdict
}

func TestVerdict(t *testing.T) {
	good, bad := states(result.Changed), states(result.Changed, result.Failed)
	forgive, verify := Options{NoExitOnFailure: true}, Options{NoExitOnFailure: true, VerifyIdempotent: true}
	for name, c := range map[string]struct {
		options Options
		outcome Outcome
		fault   error
		want    string
		success bool
	}{
		"success":               {Options{}, Outcome{Result: good}, nil, "", true},
		"test run":              {Options{}, Outcome{Result: states(result.Pending)}, nil, "", true},
		"failed state":          {Options{}, Outcome{Result: bad}, nil, "1 of 2 states failed: failed", false},
		"forgiven":              {forgive, Outcome{Result: bad}, nil, "", false},
		"no result":             {forgive, Outcome{}, nil, "no result", false},
		"lost after the result": {forgive, Outcome{Result: good}, errors.New("lost"), "lost", false},
		"idempotent":            {verify, Outcome{Result: good, Second: states(result.Unchanged)}, nil, "", true},
		"not idempotent":        {verify, Outcome{Result: good, Second: states(result.Unchanged, result.Pending)}, nil, "still change 1 state: pending", false},
		"no second result":      {verify, Outcome{Result: good}, nil, "no result", false},
		"second run broke":      {verify, Outcome{Result: good, Second: &result.Result{Errors: []string{"oops"}}}, nil, "oops", false},
	} {
		_, text, verdict := finish(t, c.options, "r.json", c.outcome, c.fault)
		if (verdict == nil) != (c.want == "") || verdict != nil && !strings.Contains(verdict.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, verdict, c.want)
		}
		var report struct{ Success, Forgiven bool }
		if err := json.Unmarshal([]byte(text), &report); err != nil || report.Success != c.success || report.Forgiven != (name == "forgiven") {
			t.Errorf("%s: got the report %s", name, text)
		}
		_, junit, _ := finish(t, c.options, "r.XML", c.outcome, c.fault)
		if green := strings.Contains(junit, `failures="0" errors="0"`); green != c.success {
			t.Errorf("%s: got the JUnit report %s", name, junit)
		}
	}
}

// Programs read these forms. A field may be added to the files in testdata, but none changed or removed.
func TestReportFormats(t *testing.T) {
	clock := regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]+|"duration_ms": \d+(\.\d+)?|time="[\d.]+"`)
	outcome := Outcome{SaltVersion: "3008.4", TreeDigest: "sha256:00", Result: states(result.Changed, result.Unchanged, result.Pending, result.Failed)}
	for _, name := range []string{"v1.json", "v1.xml"} {
		_, got, _ := finish(t, Options{Provisioner: "salt-masterless", BuildName: "web"}, name, outcome, nil)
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
		output, report, verdict := finish(t, Options{}, name, Outcome{Result: res}, errors.New(text))
		if all := output + report + verdict.Error(); strings.Contains(all, "hunt") || strings.ContainsAny(all, "\x00\x1b") {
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
	_, _ = r.Finish(Outcome{Result: states(result.Changed, result.Failed)}, nil)
	want := regexp.MustCompile(`^Salt error: no disk\n  FAILED .*\nSummary: .* 1 failed\nFailed: .*\n.*\n$`)
	if !want.MatchString(out.String()) {
		t.Errorf("got\n%s", &out)
	}
}
