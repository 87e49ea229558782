package engine

import (
	"strings"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/result"
)

// Each case is passes, between bars, of a file and a command with onchanges on it. A pass that ends in `cut` was cut off.
func TestATriggeredStateThatHasNotDoneItsWorkFails(t *testing.T) {
	file := result.State{ID: "conf", Tag: "file_|-conf_|-/etc/app.conf_|-managed"}
	command := result.State{Tag: "cmd_|-migrate_|-migrate_|-run", Function: "cmd.run", Triggers: []string{"pkg:conf", "file:/etc/*.conf"}}
	with := func(state result.State, status result.Status, comment string) result.State {
		state.Status, state.Comment = status, comment
		return state
	}
	words := map[string]result.State{
		"changed": with(file, result.Changed, ""), "same": with(file, result.Unchanged, ""),
		"ran": with(command, result.Changed, ""), "failed": with(command, result.Failed, ""),
		"blocked": with(command, result.Failed, "One or more requisite failed: x"),
		"skipped": with(command, result.Unchanged, "State was not run because none of the onchanges reqs changed"),
		"other":   {Tag: "file_|-other_|-/other_|-managed", Status: result.Changed},
		"stops":   {Tag: "cmd_|-stops_|-stops_|-run", Status: result.Failed},
	}
	for passes, wantFailure := range map[string]bool{
		"changed ran | same skipped":                false,
		"changed failed | same skipped":             true,
		"changed failed | other cut | same skipped": true,
		"changed blocked | same skipped":            true,
		"changed cut | same skipped":                true,
		"changed cut | same skipped | same skipped": true,
		"changed stops | same skipped":              true,
		"changed ran cut | same skipped":            false,
		"changed cut | changed ran | same skipped":  false,
		"same other blocked | same skipped":         false,
		"other cut | same skipped":                  false,
		"changed | same skipped":                    false,
	} {
		h := history{packages: result.Packages{}}
		var all *result.Result
		for text := range strings.SplitSeq(passes, "|") {
			var pass result.Pass
			for _, word := range strings.Fields(text) {
				if pass.CutOff = word == "cut"; !pass.CutOff {
					pass.States = append(pass.States, words[word])
				}
			}
			all = h.remember(pass)
		}
		if all.Succeeded() == wantFailure {
			t.Errorf("%s: got %+v", passes, all.States)
		}
	}
}
