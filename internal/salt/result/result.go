// Package result reads what Salt's state functions return.
package result

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Status is how a state ended.
type Status string

// The statuses, spelled as in reports.
const (
	Unchanged Status = "unchanged"
	Changed   Status = "changed"
	// Pending means that the state would change something, in a run with test=True.
	Pending Status = "pending"
	Failed  Status = "failed"
)

// State is one state's result.
type State struct {
	ID, Name, SLS string
	// Which distinguishes the state from others with the same ID. It is empty if there are none.
	Which string
	// Tag is Salt's key for the state, which is the same in each run. Name is not: a state may report another.
	Tag string
	// Function is module.function.
	Function string
	Status   Status
	Comment  string
	Warnings []string
	// Command is nil unless the state has failed, and has run a command.
	Command *Command
	// Packages are those that the state has installed, upgraded or removed.
	Packages     []Package
	Milliseconds float64
	// Order is the state's place in the run.
	Order int
	// Replayed is whether the state ended before a reboot or in an earlier pass, and was already shown then.
	Replayed bool
	// Nested is whether this state was run by another state. Salt's result does not list such states.
	Nested bool
	// Parallel is whether the state, which is still running, has `parallel: True`.
	Parallel bool
}

// Command is the exit code and output of a failed command. The middle of a long output may be left out.
type Command struct {
	// ExitCode is nil if Salt gave none.
	ExitCode       *int
	Stdout, Stderr string
}

// Title returns the name by which the output refers to the state. It is not masked.
func (s State) Title() string {
	if s.Which == "" {
		return cmp.Or(s.ID, s.Name)
	}
	return s.ID + ": " + s.Which
}

// Blocked reports whether the state has failed only because a requisite has.
func (s State) Blocked() bool {
	return s.Status == Failed && strings.HasPrefix(s.Comment, "One or more requisite failed")
}

// Result is the outcome of one run. It has states or errors, never both and never neither.
type Result struct {
	// States are in the order in which they ran.
	States []State
	// Errors say why no state ran.
	Errors []string
}

// tagSeparator stands between the module, ID, name and function in a tag.
const tagSeparator = "_|-"

// noTopMatch is the tag of the dummy state that a highstate returns when the top file matches nothing.
const noTopMatch = "no_|-states_|-states_|-None"

// Parse reads the JSON form of what a function such as state.apply returns. Anything else is an error, so an answer
// that it does not understand never counts as success.
func Parse(data []byte) (*Result, error) {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return nil, fmt.Errorf("the result from Salt is not JSON: %w", err)
	}
	switch value := value.(type) {
	case map[string]any:
		return parseStates(value)
	case []any:
		if len(value) > 0 {
			return &Result{Errors: withoutPillar(texts(value))}, nil
		}
	}
	return nil, fmt.Errorf("the result from Salt holds no states: %s", text(value))
}

// Excerpt matches the lines of a file that Salt (between ---) and PyYAML (above ^) put into an error. Our Python is given
// the pattern for Salt's log, so it has to mean the same there.
var Excerpt = regexp.MustCompile(`(?s)\n\n?---\n.*|:\n    [^\n]*\n +\^`)

// withoutPillar removes the quoted file contents from pillar errors, since they may hold secrets that the masker does not know.
func withoutPillar(messages []string) []string {
	if strings.HasPrefix(messages[0], "Pillar failed to render") {
		for i, message := range messages {
			messages[i] = Excerpt.ReplaceAllString(message, "")
		}
	}
	return messages
}

func parseStates(entries map[string]any) (*Result, error) {
	if len(entries) == 0 {
		return &Result{Errors: []string{"the top file matches nothing, or the SLS files hold no states"}}, nil
	}
	var result Result
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		fields, isMapping := entries[key].(map[string]any)
		if !isMapping || strings.Count(key, tagSeparator) < 3 {
			return nil, fmt.Errorf("the result from Salt holds something other than states: %s: %s", key, text(entries[key]))
		}
		state := newState(key, fields)
		if key == noTopMatch {
			return &Result{Errors: []string{state.Comment}}, nil
		}
		result.States = append(result.States, state)
	}
	slices.SortStableFunc(result.States, func(a, b State) int { return cmp.Compare(a.Order, b.Order) })
	return &result, nil
}

// ParseState reads the JSON form of a single state's result.
func ParseState(data []byte) (State, error) {
	var fields map[string]any
	if err := json.Unmarshal(data, &fields); err != nil {
		return State{}, err
	}
	if fields == nil {
		return State{}, errors.New("a state's result is null")
	}
	return newState(text(fields["__tag__"]), fields), nil
}

func newState(tag string, fields map[string]any) State {
	order, _ := fields["__run_num__"].(float64)
	state := State{
		ID:           text(fields["__id__"]),
		Name:         text(fields["name"]),
		SLS:          text(fields["__sls__"]),
		Comment:      strings.Join(texts(fields["comment"]), "\n"),
		Warnings:     texts(fields["warnings"]),
		Milliseconds: milliseconds(fields["duration"]),
		Order:        int(order),
		Replayed:     fields["__replayed__"] == true,
		Which:        text(fields["__which__"]),
		Nested:       fields["__nested__"] == true,
		Parallel:     fields["__parallel__"] == true,
		Packages:     packages(fields["__packages__"]),
	}
	if parts := strings.Split(tag, tagSeparator); len(parts) >= 4 {
		// The entry of an unknown state function may have its ID and name only in the tag.
		state.ID, state.Name = cmp.Or(state.ID, parts[1]), cmp.Or(state.Name, parts[2])
		state.Tag, state.Function = tag, parts[0]+"."+parts[len(parts)-1]
	}
	changes, _ := fields["changes"].(map[string]any)
	switch verdict, present := fields["result"]; {
	case verdict == true && len(changes) > 0:
		state.Status = Changed
	case verdict == true:
		state.Status = Unchanged
	case verdict == nil && present:
		state.Status = Pending
	default:
		state.Status = Failed
		state.Command = command(changes)
	}
	return state
}

func command(changes map[string]any) *Command {
	if changes["stdout"] == nil && changes["stderr"] == nil && changes["retcode"] == nil {
		return nil
	}
	found := &Command{Stdout: text(changes["stdout"]), Stderr: text(changes["stderr"])}
	if code, err := strconv.Atoi(text(changes["retcode"])); err == nil {
		found.ExitCode = &code
	}
	return found
}

// Succeeded reports whether states ran and none failed.
func (r *Result) Succeeded() bool { return len(r.Errors) == 0 && len(r.With(Failed)) == 0 }

// Settled reports whether states ran, and none failed or changed anything.
func (r *Result) Settled() bool { return r.Succeeded() && len(r.With(Changed)) == 0 }

// NotIdempotent returns the states that would change, have changed or have failed, in a second run with test=True.
func (r *Result) NotIdempotent() []State { return r.With(Pending, Changed, Failed) }

// With returns the states that have one of the statuses.
func (r *Result) With(statuses ...Status) []State {
	return slices.DeleteFunc(slices.Clone(r.States), func(s State) bool { return !slices.Contains(statuses, s.Status) })
}

// milliseconds also reads "1.5 ms", which some states return.
func milliseconds(value any) float64 {
	number, err := strconv.ParseFloat(strings.TrimSuffix(text(value), " ms"), 64)
	if err != nil || !(number >= 0 && number < 1e15) {
		return 0
	}
	return number
}

func text(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	// People read this text, so < and & stay as they are.
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // What was decoded from JSON always encodes.
	return strings.TrimSuffix(out.String(), "\n")
}

func texts(value any) []string {
	items, isList := value.([]any)
	if !isList && value != nil {
		items = []any{value}
	}
	var all []string
	for _, item := range items {
		all = append(all, text(item))
	}
	return all
}
