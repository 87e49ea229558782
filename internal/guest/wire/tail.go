package wire

import "strings"

const (
	tailLines = 25
	tailWidth = 2000
)

// Tail keeps the last lines of a command's other output, which usually say why it failed.
type Tail struct {
	lines []string
}

// Add takes a line, which has to be masked already because a long one is cut.
func (t *Tail) Add(line string) {
	if strings.TrimSpace(line) == "" {
		return
	}
	if len(line) > tailWidth {
		line = line[:tailWidth] + "..."
	}
	t.lines = append(t.lines[max(0, len(t.lines)-tailLines+1):], line)
}

// String returns the lines as the end of an error message, or nothing if there were none.
func (t *Tail) String() string {
	if len(t.lines) == 0 {
		return ""
	}
	return "\nThe last output:\n    " + strings.Join(t.lines, "\n    ")
}
