package jinja

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Jinja's numbers. Leading zeros pass, as they did before Jinja 3.
const (
	digits      = `\p{Nd}+(_\p{Nd}+)*`
	integerForm = `0b(_?[01])+|0o(_?[0-7])+|0x(_?[\p{Nd}a-f])+|` + digits
)

var (
	fullInteger = regexp.MustCompile(`(?i)^(` + integerForm + `)`)
	fullNumber  = regexp.MustCompile(`(?i)^(` + digits + `((\.` + digits + `)?e[-+]?` + digits + `|\.` + digits + `)|` + integerForm + `)`)
	// longEscape matches the complete forms of \x, \u, \U and \N, without the backslash.
	longEscape = regexp.MustCompile(`^(x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|N\{)`)
)

// fullToken is like token, but accepts all of Jinja's names and literals. Only a string without escapes gets a value. A
// character that Jinja does not know becomes a symbol, which the parser then refuses.
func (l *lexer) fullToken() string {
	r, size := utf8.DecodeRuneInString(l.rest)
	kind, value := tokenSymbol, any(nil)
	switch {
	case r == '"' || r == '\'':
		kind, size = tokenLiteral, l.stringLength()
		if text := l.rest[1 : size-1]; !strings.Contains(text, `\`) {
			value = text
		}
	case unicode.IsDigit(r):
		form := fullNumber
		if l.tokens[len(l.tokens)-1].is(".") {
			form = fullInteger // pairs.0.1 holds no float
		}
		kind, size = tokenLiteral, len(form.FindString(l.rest))
	case inName(r):
		kind, size = tokenWord, len(l.rest)-len(strings.TrimLeftFunc(l.rest, inName))
	default:
		size = max(size, len(symbol.FindString(l.rest[:min(2, len(l.rest))])))
	}
	l.emit(kind, l.rest[:size], value)
	return l.advance(size)
}

// inName reports whether r may be part of a name. Outside ASCII it accepts everything but spaces, and the quotes and
// dashes that word processors put in.
func inName(r rune) bool {
	if r < utf8.RuneSelf {
		return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r)
	}
	return !isSpace(r) && !unicode.In(r, unicode.Pi, unicode.Pf, unicode.Pd)
}

// stringLength returns the length of the string that comes next, with its quotes.
func (l *lexer) stringLength() int {
	for i := 1; i < len(l.rest); i++ {
		switch l.rest[i] {
		case l.rest[0]:
			return i + 1
		case '\\':
			i++
			if escape := l.rest[i:]; escape != "" && strings.Contains("xuUN", escape[:1]) && !longEscape.MatchString(escape) {
				panic(failAt(l.line, "a backslash in a string starts an incomplete escape; write it twice"))
			}
		}
	}
	panic(failAt(l.line, "a string has no closing quote"))
}

func (t token) isString() bool {
	return t.kind == tokenLiteral && (t.text[0] == '"' || t.text[0] == '\'')
}
