package run

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/run/report"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/result"
)

// maxLogEntries is how many of Salt's warnings and errors the output and the report hold.
const maxLogEntries = 100

// logLines is how many lines of each warning or error the output shows.
const logLines = 30

var (
	// commandLog matches the lines that Salt logs for a command that fails.
	commandLog    = regexp.MustCompile(`^(Command '.*' failed with return code|stderr|retcode): `)
	exceptionType = regexp.MustCompile(`^\w+(Error|Exception): `)
)

// saltLog holds Salt's warnings and errors, each once.
type saltLog struct {
	entries []report.LogEntry
	// held are errors that are not shown until the running state has ended. If that state fails, the summary shows its
	// comment and output, and these errors often say the same.
	held    []report.LogEntry
	leftOut int
}

// saltLogs handles a warning or error that Salt has logged, given as JSON.
func (r *Run) saltLogs(text string) {
	var entry report.LogEntry
	if json.Unmarshal([]byte(text), &entry) != nil {
		return
	}
	entry.Message = strings.TrimSpace(r.Clean(entry.Message))

	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case slices.Contains(r.log.held, entry):
	case entry.Level != "warning" && len(r.log.held) < maxLogEntries:
		r.log.held = append(r.log.held, entry)
	default:
		r.addToLog(entry)
	}
}

// releaseLog shows the errors that were held back while a state ran, except those that the state's comment or output repeats.
func (r *Run) releaseLog(state result.State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.log.held) == 0 {
		return
	}
	failure := state.Comment
	if state.Command != nil {
		failure += "\n" + state.Command.Stdout + "\n" + state.Command.Stderr
	}
	failure = r.Clean(failure)
	for _, entry := range r.log.held {
		ofCommand := commandLog.FindString(entry.Message)
		switch {
		case ofCommand != "" && state.Command != nil:
		// A command's stderr may hold secrets, so show it only if it explains a failed state.
		case ofCommand == "stderr: " && state.Status != result.Failed:
		case !repeats(failure, entry.Message[len(ofCommand):]):
			r.addToLog(entry)
		}
	}
	r.log.held = nil
}

// repeats reports whether failure contains one of the first two lines of message. The second line counts because Salt
// often logs a line of its own before the cause. It also adds the exception's type, which is ignored here.
func repeats(failure, message string) bool {
	lines := strings.SplitN(message, "\n", 3)
	return slices.ContainsFunc(lines[:min(2, len(lines))], func(line string) bool {
		line = exceptionType.ReplaceAllString(line, "")
		// A shorter line may be there by chance.
		return len(line) >= 10 && strings.Contains(failure, line)
	})
}

// forgetErrors drops the errors that are still held back. They no longer apply when Salt starts over with the custom
// modules that it lacked.
func (r *Run) forgetErrors() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.log.held = nil
}

func (r *Run) addToLog(entry report.LogEntry) {
	// Add the remedy here too: when an external pillar's module is missing, Salt goes on without it and only logs that.
	if remedy := r.options.Advice.ForMissingModule(entry.Message); remedy != "" {
		entry.Message += "\n" + remedy
	}
	switch {
	case slices.Contains(r.log.entries, entry):
	case len(r.log.entries) == maxLogEntries:
		r.log.leftOut++
	default:
		r.log.entries = append(r.log.entries, entry)
		r.showLog(entry)
	}
}

func (r *Run) showLog(entry report.LogEntry) {
	if !r.options.LogIsShown {
		r.console.Error(fmt.Sprintf("Salt %s: %s", entry.Level, strings.TrimSpace(r.block(entry.Message, logLines))))
	}
}

// endLog shows the errors that are still held back, except those that Salt also returned as the reason why no state ran.
func (r *Run) endLog(res *result.Result) {
	failure := ""
	if res != nil {
		failure = strings.Join(res.Errors, "\n")
	}
	r.releaseLog(result.State{Comment: failure})

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.log.leftOut > 0 {
		entry := report.LogEntry{Level: "warning", Message: fmt.Sprintf(`%d more messages are left out; log_level = "warning" shows all`, r.log.leftOut)}
		r.log.entries = append(r.log.entries, entry)
		r.showLog(entry)
	}
}
