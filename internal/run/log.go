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
func (o *Output) saltLogs(text string) {
	var entry report.LogEntry
	if json.Unmarshal([]byte(text), &entry) != nil {
		return
	}
	entry.Message = strings.TrimSpace(o.Clean(entry.Message))

	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case slices.Contains(o.log.held, entry):
	case entry.Level != "warning" && len(o.log.held) < maxLogEntries:
		o.log.held = append(o.log.held, entry)
	default:
		o.addToLog(entry)
	}
}

// releaseLog shows the errors that were held back while a state ran, except those that the state's comment or output repeats.
func (o *Output) releaseLog(state result.State) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.log.held) == 0 {
		return
	}
	failure := state.Comment
	if state.Command != nil {
		failure += "\n" + state.Command.Stdout + "\n" + state.Command.Stderr
	}
	failure = o.Clean(failure)
	for _, entry := range o.log.held {
		ofCommand := commandLog.FindString(entry.Message)
		switch {
		case ofCommand != "" && state.Command != nil:
		// A command's stderr may hold secrets, so show it only if it explains a failed state.
		case ofCommand == "stderr: " && state.Status != result.Failed:
		case !repeats(failure, entry.Message[len(ofCommand):]):
			o.addToLog(entry)
		}
	}
	o.log.held = nil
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
func (o *Output) forgetErrors() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.log.held = nil
}

func (o *Output) addToLog(entry report.LogEntry) {
	// Add the remedy here too: when an external pillar's module is missing, Salt goes on without it and only logs that.
	if remedy := o.options.Advice.ForMissingModule(entry.Message); remedy != "" {
		entry.Message += "\n" + remedy
	}
	switch {
	case slices.Contains(o.log.entries, entry):
	case len(o.log.entries) == maxLogEntries:
		o.log.leftOut++
	default:
		o.log.entries = append(o.log.entries, entry)
		o.showLog(entry)
	}
}

func (o *Output) showLog(entry report.LogEntry) {
	if !o.options.LogIsShown {
		o.console.Error(fmt.Sprintf("Salt %s: %s", entry.Level, strings.TrimSpace(o.block(entry.Message, logLines))))
	}
}

// endLog shows the errors that are still held back, except those that Salt also returned as the reason why no state ran.
func (o *Output) endLog(res *result.Result) {
	failure := ""
	if res != nil {
		failure = strings.Join(res.Errors, "\n")
	}
	o.releaseLog(result.State{Comment: failure})

	o.mu.Lock()
	defer o.mu.Unlock()
	if o.log.leftOut > 0 {
		entry := report.LogEntry{Level: "warning", Message: fmt.Sprintf(`%d more messages are left out; log_level = "warning" shows all`, o.log.leftOut)}
		o.log.entries = append(o.log.entries, entry)
		o.showLog(entry)
	}
}
