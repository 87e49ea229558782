// Package report writes the file that report_file names. Programs read it, so
// within one schema version fields are only ever added.
package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// SchemaVersion is the version of the JSON form.
const SchemaVersion = 1

// Report describes one run of a provisioner. docs/reports.md explains the fields.
type Report struct {
	SchemaVersion int        `json:"schema_version"`
	Provisioner   string     `json:"provisioner"`
	BuildName     string     `json:"build_name"`
	StartedAt     time.Time  `json:"started_at"`
	Milliseconds  float64    `json:"duration_ms"`
	Success       bool       `json:"success"`
	Forgiven      bool       `json:"forgiven"`
	Errors        []string   `json:"errors"`
	SaltVersion   string     `json:"salt_version"`
	TreeDigest    string     `json:"tree_digest"`
	Passes        int        `json:"passes"`
	Reboots       int        `json:"reboots"`
	Attempts      int        `json:"attempts"`
	Counts        Counts     `json:"counts"`
	Phases        []Phase    `json:"phases"`
	States        []State    `json:"states"`
	NotIdempotent []State    `json:"not_idempotent"`
	Log           []LogEntry `json:"log"`
	// Interrupted is the id of the state that was running when the run was cut off.
	Interrupted     string    `json:"interrupted,omitempty"`
	Packages        []Package `json:"packages"`
	Formulas        []Formula `json:"formulas"`
	EarlierAttempts []Attempt `json:"earlier_attempts"`
	// Unfinished is whether the report was written before the block had ended.
	Unfinished bool   `json:"unfinished,omitempty"`
	RunUUID    string `json:"packer_run_uuid"`
}

// Package is a software package that the states have installed, upgraded or removed.
type Package struct {
	Name string `json:"name"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// Formula is a formula that the run has used. It has either a Commit or a Digest.
type Formula struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	Commit  string `json:"commit,omitempty"`
	Digest  string `json:"digest,omitempty"`
}

// Attempt says why an earlier attempt failed, before Packer tried again for max_retries.
type Attempt struct {
	Errors      []string `json:"errors"`
	Failed      []State  `json:"failed"`
	Interrupted string   `json:"interrupted,omitempty"`
}

// AsAttempt returns this report as an entry for the earlier_attempts of a later report.
func (r Report) AsAttempt() Attempt {
	failed := slices.DeleteFunc(append([]State{}, r.States...), func(s State) bool { return s.Result == nil || *s.Result })
	return Attempt{Errors: append([]string{}, r.Errors...), Failed: failed, Interrupted: r.Interrupted}
}

// LogEntry is one of Salt's warnings or errors.
type LogEntry struct {
	// Level is warning, error or critical.
	Level   string `json:"level"`
	Message string `json:"message"`
}

// Counts are numbers of states. The last four add up to Total.
type Counts struct {
	Total     int `json:"total"`
	Changed   int `json:"changed"`
	Unchanged int `json:"unchanged"`
	Pending   int `json:"pending"`
	Failed    int `json:"failed"`
}

// Phase is a step of the run and the time that it took.
type Phase struct {
	Name         string  `json:"name"`
	Milliseconds float64 `json:"duration_ms"`
}

// State is one state's result.
type State struct {
	ID       string `json:"id"`
	SLS      string `json:"sls"`
	Function string `json:"function"`
	Name     string `json:"name"`
	// Result is Salt's result field. It is nil if a run with test=True found a change to make.
	Result       *bool   `json:"result"`
	Status       string  `json:"status"`
	Comment      string  `json:"comment"`
	Milliseconds float64 `json:"duration_ms"`
	// Blocked is whether the state has failed only because a requisite has.
	Blocked bool `json:"requisite_failed,omitempty"`
	// Only a failed command has these.
	ExitCode *int    `json:"exit_code,omitempty"`
	Stdout   *string `json:"stdout,omitempty"`
	Stderr   *string `json:"stderr,omitempty"`
}

// Write replaces the file atomically, as JUnit if its name ends in .xml and as JSON otherwise. It returns the size.
func (r Report) Write(path string) (int, error) {
	encode := r.json
	if strings.EqualFold(filepath.Ext(path), ".xml") {
		encode = r.junit
	}
	content, err := encode()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o755)
	}
	if err != nil {
		return 0, err
	}
	// The draft's name is always the same, so that the next build removes one that a killed plugin has left.
	name := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".new")
	_ = os.Remove(name)
	draft, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return len(content), err
	}
	defer func() { _ = os.Remove(name) }()
	_, err = draft.Write(content)
	if err = errors.Join(err, draft.Chmod(0o644), draft.Close()); err == nil {
		err = os.Rename(name, path)
	}
	return len(content), err
}

func (r Report) json() ([]byte, error) {
	r.SchemaVersion = SchemaVersion
	// An empty list is [], never null.
	r.Errors = append([]string{}, r.Errors...)
	r.Phases = append([]Phase{}, r.Phases...)
	r.States = append([]State{}, r.States...)
	r.NotIdempotent = append([]State{}, r.NotIdempotent...)
	r.Log = append([]LogEntry{}, r.Log...)
	r.Packages = append([]Package{}, r.Packages...)
	r.Formulas = append([]Formula{}, r.Formulas...)
	r.EarlierAttempts = append([]Attempt{}, r.EarlierAttempts...)
	var content bytes.Buffer
	encoder := json.NewEncoder(&content)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(r)
	return content.Bytes(), err
}
