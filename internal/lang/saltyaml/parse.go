package saltyaml

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"sort"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Error is a fault in the text, at a line counted from 1.
type Error struct {
	Line  int
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

func errorAt(line int, format string, args ...any) error {
	return &Error{Line: line, Cause: fmt.Sprintf(format, args...)}
}

// CleanText returns data without a byte-order mark and with LF line ends, as
// Salt sees a text file. It fails with an *Error unless data is UTF-8.
func CleanText(data []byte) (string, error) {
	text := lineEnds.Replace(strings.TrimPrefix(string(data), "\ufeff"))
	if !utf8.ValidString(text) {
		line := 0
		for l := range strings.Lines(text) {
			if line++; !utf8.ValidString(l) {
				break
			}
		}
		return "", errorAt(line, "the text is not UTF-8; save it as UTF-8")
	}
	return text, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// parse returns the root of the only document in text, or nil if there is none.
func parse(text string, refused *regexp.Regexp) (*yaml.Node, error) {
	docs, err := documents(text)
	if err != nil && refused.MatchString(text) {
		var restore func(*yaml.Node)
		text, restore = hide(text, refused)
		docs, err = documents(text)
		for _, doc := range docs {
			restore(doc)
		}
	}
	switch {
	case err != nil:
		return nil, syntaxError(text, err)
	case len(docs) == 0:
		return nil, nil
	case len(docs) > 1:
		return nil, errorAt(docs[1].Line, "a second YAML document starts here, and Salt reads only one")
	}
	return docs[0].Content[0], nil
}

// documents parses the first two documents in text.
func documents(text string) ([]*yaml.Node, error) {
	var docs []*yaml.Node
	for dec := yaml.NewDecoder(strings.NewReader(text)); len(docs) < 2; {
		doc := new(yaml.Node)
		if err := dec.Decode(doc); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		docs = append(docs, doc)
	}
	return docs, nil
}

var parserPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// syntaxError finds the line of a parser error. The parser names the start of
// the enclosing block, or no line at all, so this looks for the shortest run
// of lines that fails in the same way.
func syntaxError(text string, err error) error {
	var ends []int
	end := 0
	for line := range strings.Lines(text) {
		end += len(line)
		ends = append(ends, end)
	}
	line := 1 + sort.Search(len(ends)-1, func(i int) bool {
		_, again := documents(text[:ends[i]])
		return again != nil && again.Error() == err.Error()
	})

	cause := parserPrefix.ReplaceAllString(err.Error(), "")
	nbsp := strings.LastIndex(text[:ends[line-1]], "\u00a0")
	switch {
	case strings.HasPrefix(cause, "unknown anchor"):
		// The only message of the parser that quotes the text.
		cause = "an alias names no anchor; quote a value that starts with an asterisk"
	case strings.Contains(cause, "expected alphabetic"):
		cause += "; quote a key or a value that starts with * or &"
	case strings.Contains(cause, "expected comment or line break"):
		cause += "; quote a value that starts with > or |"
	case strings.HasPrefix(cause, "exceeded max depth"):
		return tooDeep(line)
	case nbsp >= 0 && strings.Count(text[nbsp:ends[line-1]], "\n") <= 2:
		cause += fmt.Sprintf("; line %d has a no-break space, which YAML does not take for a space", 1+strings.Count(text[:nbsp], "\n"))
	case strings.Contains(cause, "cannot start any token"):
		cause += "; indent with spaces, not tabs, and quote a value that starts with a symbol"
	}
	return errorAt(line, "invalid YAML: %s", cause)
}
