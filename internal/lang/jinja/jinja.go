// Package jinja renders the subset of Jinja that salt-cloud maps may use, and checks the syntax of any template.
//
// If Render accepts a template, its output is the same as Salt's. Anything outside the subset is an error that names
// the construct and its line. docs/salt-cloud-map.md lists the subset.
//
// Inspect is for preflight. It must accept the whole of Jinja's grammar, and evaluates nothing, so it has its own
// parser. It shares the lexer with Render.
//
// This is our own code because the host need not have Python or Salt, and Go's Jinja libraries lack Salt's tags and
// filters. They also differ from Jinja without an error: in gonja v2.9.1, '%02d' % i gives 0, and .items() is sorted. A
// map would then describe the wrong machines. The tests compare Render and Inspect with real Salt.
package jinja

import (
	"fmt"
	"regexp"
	"strings"
)

const (
	maxText      = 8 << 20   // bytes in the output, and in any one string
	maxSteps     = 5_000_000 // a step is one operation, one item, or bytesPerStep of text
	bytesPerStep = 16
	maxRange     = 100_000 // as in Jinja's sandbox
	maxCalls     = 50      // macros in progress
	maxBlocks    = 20      // Python compiles no deeper nest of loops
	maxDepth     = 100     // of an expression, and of a value
)

// Options are the settings of Salt's jinja_env that Render understands.
type Options struct {
	TrimBlocks   bool
	LstripBlocks bool
}

// SettingsHeader matches the line with which a file can change Jinja's settings, such as its delimiters. Only Salt 3008
// reads it. Render and Inspect do not, so their callers have to look for it.
var SettingsHeader = regexp.MustCompile(`^(#!.*\n)?#jinja2:`)

// Error is a fault in a template, at a line counted from 1.
type Error struct {
	Line  int
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// Output is a rendered template.
type Output struct {
	Text  string
	lines []int
}

// SourceLine returns the line of the template that wrote the start of a line of Text.
func (o *Output) SourceLine(line int) int {
	if len(o.lines) == 0 {
		return line
	}
	return o.lines[min(max(line, 1), len(o.lines))-1]
}

// Render renders source, which must have LF line ends. An error is an *Error.
func Render(source string, opts Options) (out *Output, err error) {
	// The parser and the evaluator report errors by panicking with an *Error, which is recovered here.
	defer func() {
		if p := recover(); p != nil {
			fault, ok := p.(*Error)
			if !ok {
				panic(p)
			}
			out, err = nil, fault
		}
	}()

	// Jinja drops the last newline before it reads the tags, and Salt puts it back.
	source, newline := strings.CutSuffix(source, "\n")
	p := parser{lexer: lexer{rest: source, line: 1, opts: opts}, assigned: map[string]bool{}}
	body := p.template()

	r := &run{out: &writer{}, assigned: p.assigned}
	body(&scope{run: r})
	if newline {
		r.out.text.WriteByte('\n')
	}
	return &Output{Text: r.out.text.String(), lines: r.out.lines}, nil
}

func failAt(line int, format string, args ...any) *Error {
	return &Error{Line: line, Cause: fmt.Sprintf(format, args...)}
}

func refuseAt(line int, format string, args ...any) *Error {
	return failAt(line, format+" is outside the Jinja subset that maps may use", args...)
}

// run is the state of one rendering.
type run struct {
	out      *writer
	line     int // of the operation in progress
	steps    int
	calls    int             // macros in progress
	waiting  int             // lazy filters in progress
	assigned map[string]bool // names that a set or macro tag defines, anywhere
	builtins map[string]any  // grains and pillar, once used
}

func (r *run) fail(format string, args ...any) *Error   { return failAt(r.line, format, args...) }
func (r *run) refuse(format string, args ...any) *Error { return refuseAt(r.line, format, args...) }

// at starts an operation on the given line.
func (r *run) at(line int) {
	r.line = line
	r.spend(1)
}

func (r *run) spend(steps int) {
	if r.steps += steps; r.steps > maxSteps {
		panic(r.fail("the template passes the limit of %d steps; look for a runaway loop", maxSteps))
	}
}

// spendText counts the steps for reading or making text of the given size, and checks the limit on text.
func (r *run) spendText(size int) {
	r.checkText(size)
	r.spend(size / bytesPerStep)
}

func (r *run) checkText(size int) {
	if size > maxText {
		panic(r.fail("the template makes more text than the limit of %d MiB", maxText>>20))
	}
}

// writer collects output, and the template line behind each of its lines.
type writer struct {
	text    strings.Builder
	lines   []int
	midLine bool // the last line has no newline yet
	settled bool // and it has more than indentation
}

// write outputs text. literal is whether it is the template's own text, each of whose lines comes from the next line of
// the template.
func (r *run) write(text string, literal bool) {
	w := r.out
	r.checkText(w.text.Len() + len(text))
	r.spendText(len(text))
	w.text.WriteString(text)
	line := r.line
	for part := range strings.Lines(text) {
		if !w.midLine {
			w.lines, w.settled = append(w.lines, line), false
		}
		if !w.settled && strings.TrimSpace(part) != "" {
			w.lines[len(w.lines)-1], w.settled = line, true
		}
		w.midLine = !strings.HasSuffix(part, "\n")
		if literal {
			line++
		}
	}
}

// capture returns what body writes.
func (r *run) capture(body statement, s *scope) string {
	outer := r.out
	r.out = &writer{}
	body(s)
	text := r.out.text.String()
	r.out = outer
	return text
}
