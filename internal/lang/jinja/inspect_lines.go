package jinja

import (
	"slices"
	"strings"
)

// Unknown is the placeholder in a Line's text for the output of an expression or of another template.
const Unknown = "\x00"

// Line is a line that a template may write.
type Line struct {
	// Number is the template's line on which Text starts.
	Number int
	// Indent counts the spaces before Text. It is -1 if they vary, or include a tab.
	Indent int
	// Text follows the indentation. If a condition begins inside the line, Text has the parts from all its branches.
	Text string
	// Always is whether every rendering starts a line here.
	Always bool
	// Exact is whether the line, when it is written, is Text and nothing else.
	Exact bool
}

func unknownLines() []Line { return []Line{{Number: 1, Indent: -1, Text: Unknown}} }

// piece is a part of a template's output: text, a choice of branches, a loop, or a jump out of a loop.
type piece struct {
	text     string
	line     int
	branches [][]piece
	loop     bool // the only branch is written any number of times
	jump     bool
}

func unknownAt(t token) []piece { return []piece{{text: Unknown, line: t.line}} }

// cursor is a position that the output may have reached: inside the line within, or else after indent spaces on a new line.
type cursor struct {
	within *Line
	indent int
}

const (
	maxCursors     = 32
	maxTraceVisits = 1_000_000 // pieces and lines; each level of loops multiplies them
)

// tracer follows all paths through a template at once, with a cursor for each position that they may have reached. That
// is needed because whitespace control joins text across tags, so the same text may start a line or continue one.
type tracer struct {
	lines   []*Line
	starts  map[textPosition]*Line
	jumps   []cursor // of the innermost loop
	visits  int
	gaveUp  bool
	guarded int // open branches and loops
}

// textPosition is the nth line of a piece.
type textPosition struct {
	piece *piece
	nth   int
}

func possibleLines(pieces []piece) []Line {
	t := tracer{starts: map[textPosition]*Line{}}
	if end := t.trace(pieces, []cursor{{}}); t.gaveUp || len(end) > maxCursors {
		return unknownLines()
	}
	lines := make([]Line, len(t.lines))
	for i, line := range t.lines {
		lines[i] = *line
	}
	slices.SortStableFunc(lines, func(a, b Line) int { return a.Number - b.Number })
	return lines
}

// trace returns the positions that the output may have reached after pieces.
func (t *tracer) trace(pieces []piece, at []cursor) []cursor {
	for i := range pieces {
		t.visits++
		if t.gaveUp = t.gaveUp || len(at) > maxCursors || t.visits > maxTraceVisits; t.gaveUp {
			return nil
		}
		switch p := &pieces[i]; {
		case p.jump:
			t.jumps = union(t.jumps, at)
		case p.loop:
			at = t.traceLoop(p.branches[0], at)
		case p.branches != nil:
			var after []cursor
			t.guarded++
			for _, branch := range p.branches {
				after = union(after, t.trace(branch, at))
			}
			t.guarded--
			at = after
		default:
			at = t.traceText(p, at)
		}
	}
	return at
}

// traceLoop repeats body until that adds no new position.
func (t *tracer) traceLoop(body []piece, at []cursor) []cursor {
	outer := t.jumps
	t.jumps = nil
	t.guarded++
	for known := 0; known < len(at) && !t.gaveUp; {
		known = len(at)
		after := t.trace(body, at)
		at = union(union(at, after), t.jumps)
	}
	t.guarded--
	t.jumps = outer
	return at
}

func (t *tracer) traceText(p *piece, at []cursor) []cursor {
	for nth, part := range strings.Split(p.text, "\n") {
		if t.visits++; nth > 0 {
			at = []cursor{{}}
		}
		text := strings.TrimLeft(part, " \t")
		space := part[:len(part)-len(text)]
		continues := slices.ContainsFunc(at, func(c cursor) bool { return c.within != nil })
		var after []cursor
		for _, c := range at {
			switch {
			case c.within == nil && (c.indent < 0 || strings.Contains(space, "\t")):
				c.indent = -1
			case c.within == nil:
				c.indent += len(space)
			case text != "":
				c.within.extend(part)
			}
			if c.within == nil && text != "" {
				line := t.start(textPosition{p, nth}, c.indent, text)
				line.Always = t.guarded == 0 && !continues
				c = cursor{within: line}
			}
			after = union(after, []cursor{c})
		}
		at = after
	}
	return at
}

// start returns the line that starts with the text at a position.
func (t *tracer) start(at textPosition, indent int, text string) *Line {
	line := t.starts[at]
	if line == nil {
		line = &Line{Number: at.piece.line + at.nth, Indent: indent, Text: text, Exact: text != Unknown}
		t.starts[at] = line
		t.lines = append(t.lines, line)
	}
	if line.Indent != indent {
		line.Indent = -1
	}
	return line
}

// maxLineText limits a Line's text. Each added part copies the text, which would be slow for a line with very many parts.
const maxLineText = 4096

func (l *Line) extend(text string) {
	l.Exact = false
	if len(l.Text) < maxLineText {
		l.Text += text
	}
}

func union(a, b []cursor) []cursor {
	a = slices.Clip(a)
	for _, c := range b {
		if len(a) <= maxCursors && !slices.Contains(a, c) {
			a = append(a, c)
		}
	}
	return a
}
