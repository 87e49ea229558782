package saltyaml

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ErrUndecided is for a text that Inspect cannot read, though Salt might.
var ErrUndecided = errors.New("only Salt can tell whether the YAML is valid")

// Salt parses with libyaml where PyYAML has it, and with PyYAML's own parser elsewhere.
var (
	// unusualText finds what the parsers read differently: directives, a byte-order mark after
	// the start, and the rare line ends, which Salt on Windows also turns into usual ones.
	unusualText = regexp.MustCompile(`(?m)^%\w|[\x{feff}\v\f\x1c-\x1e\x{85}\x{2028}\x{2029}]`)
	// questionMarkInBrackets finds a question mark that a parser may take for the start of a key.
	questionMarkInBrackets = regexp.MustCompile(`[\[{,]\s*\?`)
	// emptyTag finds a lone exclamation mark, which the parsers end and resolve differently.
	emptyTag = regexp.MustCompile(`(?m)(^ *|[:?-] +|[\[{,]\s*)![\s,\]}]`)
	// commonFault matches our parser's messages for the errors on which both of Salt's parsers fail too.
	commonFault = regexp.MustCompile(`did not find expected (key|'-' indicator|node content|',' or|<document start>|hexdecimal|alphabetic|comment)` +
		`|(values|keys|entries) are not allowed|could not find expected ':'|cannot start any token|names no anchor` +
		`|unexpected (end of stream|document indicator)|unknown escape|violates indentation|control characters|second YAML document`)
)

// Inspect is DecodeFrom for a caller that must not refuse what Salt accepts. It returns an *Error only if Salt would
// fail on the text, whichever parser it uses. Where Decode may be stricter than Salt, it returns ErrUndecided. The text
// must come from CleanText. With secret, errors quote none of it.
func Inspect(source Source, text string, secret bool) (any, error) {
	if len(text) > MaxBytes || unusualText.MatchString(text) {
		return nil, ErrUndecided
	}
	v, err := inspect(builder{source: source, secret: secret}, text)
	return v, source.locate(err)
}

func inspect(b builder, text string) (any, error) {
	root, err := parse(text, refusedInFile)
	if err != nil && (!commonFault.MatchString(err.Error()) || hingesOnQuestionMark(text, err)) {
		return nil, ErrUndecided
	}
	if root == nil {
		return nil, err
	}
	if checkLimits(root, maxExpandedBytes) != nil || hasStandardTag(root) {
		return nil, ErrUndecided
	}
	v, err := b.value(root)
	if fault, ok := errors.AsType[*Error](err); ok {
		if fault.Cause == errNumber.Error() || fault.Cause == errLongNumber.Error() || emptyTag.MatchString(text) {
			return nil, ErrUndecided
		}
	}
	return v, err
}

// hingesOnQuestionMark reports whether a syntax error may be caused by a question mark, for which each parser has its
// own rules within brackets. It parses again with letters in their place, and compares the errors.
func hingesOnQuestionMark(text string, fault error) bool {
	if !strings.Contains(text, "?") {
		return false
	}
	_, again := parse(strings.ReplaceAll(text, "?", "x"), refusedInFile)
	return again == nil || again.Error() != fault.Error() || questionMarkInBrackets.MatchString(text)
}

// hasStandardTag looks for tags such as !!binary, of which Salt reads more than Decode does.
func hasStandardTag(n *yaml.Node) bool {
	return strings.HasPrefix(explicitTag(n), "!!") || slices.ContainsFunc(n.Content, hasStandardTag)
}
