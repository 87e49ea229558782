package result

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

const mixed = `{
 "cmd_|-b_|-exit 1_|-run": {"__id__": "b", "__sls__": "s", "name": "exit 1", "result": false, "comment": ["x", "y"],
   "changes": {"stdout": "out", "stderr": "err"}, "__run_num__": 1, "duration": "2.5 ms"},
 "test_|-a_|-a_|-nop": {"__id__": "a", "__sls__": "s", "name": 7, "result": true, "changes": {}, "__run_num__": 0, "duration": 1.5, "warnings": ["old"]},
 "no_|-c_|-c_|-such": {"result": false, "comment": "not found", "__run_num__": 2},
 "file_|-d_|-d_|-managed": {"__id__": "d", "result": null, "__run_num__": 3},
 "file_|-e_|-e_|-managed": {"__id__": "e", "result": true, "changes": {"a": 1}, "__run_num__": 4},
 "file_|-f_|-f_|-managed": {"__id__": "f", "__run_num__": 5, "duration": "NaN"}}`

func TestParseStates(t *testing.T) {
	got, err := Parse([]byte(mixed))
	want := &Result{States: []State{
		{Tag: "test_|-a_|-a_|-nop", ID: "a", Name: "7", SLS: "s", Function: "test.nop", Status: Unchanged, Warnings: []string{"old"}, Milliseconds: 1.5},
		{Tag: "cmd_|-b_|-exit 1_|-run", ID: "b", Name: "exit 1", SLS: "s", Function: "cmd.run", Status: Failed, Comment: "x\ny", Command: &Command{Stdout: "out", Stderr: "err"}, Milliseconds: 2.5, Order: 1},
		{Tag: "no_|-c_|-c_|-such", ID: "c", Name: "c", Function: "no.such", Status: Failed, Comment: "not found", Order: 2},
		{Tag: "file_|-d_|-d_|-managed", ID: "d", Name: "d", Function: "file.managed", Status: Pending, Order: 3},
		{Tag: "file_|-e_|-e_|-managed", ID: "e", Name: "e", Function: "file.managed", Status: Changed, Order: 4},
		{Tag: "file_|-f_|-f_|-managed", ID: "f", Name: "f", Function: "file.managed", Status: Failed, Order: 5},
	}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

var errorResults = map[string]string{
	`["Rendering failed", "twice"]`: "Rendering failed",
	`{}`:                            "the top file matches nothing, or the SLS files hold no states",
	`{"no_|-states_|-states_|-None": {"result": false, "comment": "No Top file"}}`: "No Top file",
}

var notResults = []string{``, `null`, `true`, `[]`, `"help text"`, `{"retcode": 10, "stdout": ""}`, `{"a": {"result": true}}`, `{"a_|-b_|-c_|-d": true}`, `{} {}`, mixed[:100]}

func TestParseWithoutStates(t *testing.T) {
	for data, want := range errorResults {
		if got, err := Parse([]byte(data)); err != nil || len(got.States) > 0 || got.Errors[0] != want {
			t.Errorf("%s: got %+v, %v", data, got, err)
		}
	}
	for _, data := range notResults {
		if got, err := Parse([]byte(data)); err == nil {
			t.Errorf("%s: got %+v, want an error", data, got)
		}
	}
}

// FuzzParse checks that only states whose result is true or null ever count as not failed.
func FuzzParse(f *testing.F) {
	f.Add(mixed)
	for data := range errorResults {
		f.Add(data)
	}
	for _, data := range notResults {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data string) {
		_, _ = ParseState([]byte(data))
		got, err := Parse([]byte(data))
		if err != nil {
			return
		}
		if (len(got.States) == 0) == (len(got.Errors) == 0) {
			t.Fatalf("got %+v, want either states or errors", got)
		}
		if len(got.Errors) > 0 {
			return
		}
		var entries map[string]map[string]json.RawMessage
		if err := json.Unmarshal([]byte(data), &entries); err != nil {
			t.Skip() // A repeated key whose first value is no mapping.
		}
		failed := 0
		for _, entry := range entries {
			if verdict := string(entry["result"]); verdict != "true" && verdict != "null" {
				failed++
			}
		}
		if len(got.States) != len(entries) || len(got.With(Failed)) != failed {
			t.Errorf("got %+v, want %d states of which %d failed", got, len(entries), failed)
		}
	})
}

func TestPillarErrorsQuoteNoPillar(t *testing.T) {
	got, err := Parse([]byte(`["Pillar failed to render:", "undefined; line 2\n\n---\npassword: hush\n{{ x }}    <===\n---",
		"bad node\n  in \"<unicode string>\", line 6, column 1:\n    key: [hush\n         ^\nexpected ]"]`))
	want := []string{"Pillar failed to render:", "undefined; line 2", "bad node\n  in \"<unicode string>\", line 6, column 1\nexpected ]"}
	if err != nil || !reflect.DeepEqual(got.Errors, want) {
		t.Errorf("got %q, %v", got.Errors, err)
	}
}

func TestAfter(t *testing.T) {
	state := func(id string, status Status, comment string) State {
		return State{ID: id, Tag: id, Status: status, Comment: comment}
	}
	earlier := []State{state("gone", Changed, "once"), state("done", Changed, "did it"), state("broken", Changed, ""), state("gone", Changed, "twice")}
	last := &Result{States: []State{state("done", Unchanged, "nothing to do"), state("broken", Failed, "no"), state("quiet", Unchanged, "")}}
	var got []string
	for _, s := range last.After(earlier).States {
		got = append(got, s.ID+" "+string(s.Status)+" "+s.Comment)
	}
	if got, want := strings.Join(got, ", "), "gone changed once, done changed did it, broken failed no, quiet unchanged "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if (&Result{Errors: []string{"render error"}}).After(earlier).Succeeded() {
		t.Error("earlier changes hide the last run's error")
	}
}
