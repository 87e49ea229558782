package run

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// logFile is a Console that also writes to log_file. It buffers nothing, so the file is up to date even if Packer is killed.
type logFile struct {
	Console
	// showing makes goroutines print one at a time. The "Still ..." notices come from timers, at any moment.
	showing sync.Mutex

	mu sync.Mutex
	// file is nil without log_file.
	file *os.File
	// unfinished is the end of a long line, which cannot be masked until more of it has come.
	unfinished string
	err        error
}

func (l *logFile) Say(text string)   { l.show(l.Console.Say, text) }
func (l *logFile) Error(text string) { l.show(l.Console.Error, text) }

func (l *logFile) show(to func(string), text string) {
	l.showing.Lock()
	defer l.showing.Unlock()
	to(text)
	l.entry(text)
}

func (l *logFile) entry(text string) {
	if l.isOpen() {
		l.write(time.Now().UTC().Format(time.TimeOnly) + " " + text + "\n")
	}
}

func (l *logFile) isOpen() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.file != nil
}

func (l *logFile) write(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file != nil && l.err == nil {
		_, l.err = l.file.WriteString(text)
	}
}

func (l *logFile) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file == nil {
		return nil
	}
	file := l.file
	l.file = nil
	return cmp.Or(l.err, file.Close())
}

// openLog opens log_file. It empties the file if fresh is set, and appends to it otherwise.
func (o *Output) openLog(attempt int, fresh bool) error {
	path, flags := o.options.LogFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND
	if fresh {
		flags |= os.O_TRUNC
	}
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		o.console.file, err = os.OpenFile(path, flags, 0o600)
	}
	if err == nil {
		// OpenFile does not change the mode of an existing file.
		err = o.console.file.Chmod(0o600)
	}
	if err != nil {
		return fmt.Errorf("log_file: cannot write %q: %w", path, err)
	}
	o.Record(fmt.Sprintf("%s in the build %s, attempt %d, on %s; times are in UTC", o.options.Provisioner, o.options.BuildName, attempt, time.Now().UTC().Format(time.DateOnly)))
	return nil
}

// Record adds text to log_file, without showing it.
func (o *Output) Record(text string) {
	if o.console.isOpen() {
		o.console.entry(o.Clean(text))
	}
}

func (o *Output) recordLogged(message string) {
	var text string
	if json.Unmarshal([]byte(message), &text) == nil {
		o.Record(text)
	}
}

func (o *Output) recordDetails(message string) {
	var text string
	if json.Unmarshal([]byte(message), &text) != nil {
		return
	}
	text, o.console.unfinished = o.console.unfinished+text, ""
	if !strings.HasSuffix(text, "\n") {
		text, o.console.unfinished = o.options.Masker.Cut(text)
	}
	o.console.write(o.Clean(text))
}
