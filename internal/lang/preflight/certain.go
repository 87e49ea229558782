package preflight

import (
	"regexp"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/jinja"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

// certainData returns the YAML that a template writes whatever its conditions and variables are. For a top file that is
// its entries, and for an SLS file its include list. It keeps the lines that are always written, under keys that are
// always written, and reads them as YAML. It returns nil if nothing is certain.
//
// It assumes that an expression after the start of a line, as in "- {{ name }}", writes no more than a value.
func certainData(hostFile string, lines []jinja.Line, isTop bool) *saltyaml.Map {
	entries, whole := nest(lines)
	if isTop && !whole {
		return nil
	}
	for _, e := range entries {
		switch {
		case e.parent == nil && e.isInclude() && isTop:
			return nil // Another top file may replace any target.
		case e.parent == nil && !e.isInclude() && !isTop, !e.Always, !e.Exact:
			e.drop()
		}
		if isTop && e.Always && e.parent != nil && !e.parent.Always {
			return nil // Without its parent, this line joins the target above.
		}
	}

	var text strings.Builder
	var numbers []int
	for _, e := range entries {
		if e.dropped = e.dropped || e.parent != nil && e.parent.dropped; !e.dropped {
			text.WriteString(strings.Repeat(" ", e.Indent) + e.Text + "\n")
			numbers = append(numbers, e.Number)
		}
	}
	if len(numbers) == 0 {
		return nil
	}
	source := saltyaml.Source{File: hostFile, Line: func(n int) int { return numbers[min(max(n, 1), len(numbers))-1] }}
	value, _ := saltyaml.Inspect(source, text.String(), true)
	data, _ := value.(*saltyaml.Map)
	return data
}

// entry is a line of YAML, with the line that it is indented under.
type entry struct {
	jinja.Line
	parent  *entry
	dropped bool
}

var (
	includeKey   = regexp.MustCompile(`^["']?include\b["']?\s*:`)
	targetOption = regexp.MustCompile(`\b(match|ignore_missing)["']?\s*:`)
	// closedText matches a quoted text that ends on its line, and a comment.
	closedText = regexp.MustCompile(`"([^"\\]|\\.)*"|'[^']*'|\s#.*`)
)

func (e *entry) isInclude() bool { return e.Indent == 0 && includeKey.MatchString(e.Text) }
func (e *entry) isItem() bool    { return e.Text == "-" || strings.HasPrefix(e.Text, "- ") }

// depth orders lines by nesting. A list may stand at the indentation of its key.
func (e *entry) depth() int {
	if e.isItem() {
		return 2*e.Indent + 1
	}
	return 2 * e.Indent
}

// drop leaves out a line, and those of its parents whose meaning it may change: list items, and the target of an option
// such as match.
func (e *entry) drop() {
	e.dropped = true
	isOption := targetOption.MatchString(e.Text)
	for above := e.parent; above != nil; above = above.parent {
		if above.isItem() {
			above.dropped = true
		} else if isOption {
			above.dropped, isOption = true, false
		}
	}
}

// nest gives each line its parent, as if all lines were written. whole is false if it had to leave out lines because
// their place in the YAML is not known.
func nest(lines []jinja.Line) (entries []*entry, whole bool) {
	whole = true
	var last *entry
	lost := false // until the next key at the left margin
	for _, line := range lines {
		if strings.HasPrefix(line.Text, "#") {
			continue
		}
		e := &entry{Line: line, parent: last}
		for e.parent != nil && (e.parent.depth() >= e.depth() || e.Indent < 0) {
			e.parent = e.parent.parent
		}
		if staysOpen(line.Text) {
			// Within quotes or brackets, indentation means nothing.
			e.drop()
			return entries, false
		}
		if line.Indent < 0 || writesAnything(line.Text) {
			e.drop()
			lost, whole, last = true, false, nil
			continue
		}
		if lost = lost && (e.depth() > 0 || !e.Always); !lost {
			entries, last = append(entries, e), e
		}
	}
	return entries, whole
}

// writesAnything reports whether a line starts with an expression that is not just a key, such as a macro's call.
func writesAnything(text string) bool {
	return strings.HasPrefix(text, jinja.Unknown) && !strings.HasSuffix(strings.TrimSpace(text), ":")
}

// staysOpen reports whether a line may start a quoted text or a bracket that goes on in the next line.
func staysOpen(text string) bool {
	if !strings.ContainsAny(text, `"'[{`) {
		return false
	}
	rest := closedText.ReplaceAllString(text, "")
	return strings.ContainsAny(rest, `"'`) ||
		strings.Count(rest, "[")+strings.Count(rest, "{") > strings.Count(rest, "]")+strings.Count(rest, "}")
}
