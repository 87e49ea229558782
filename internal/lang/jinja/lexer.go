package jinja

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind int

const (
	tokenEOF     tokenKind = iota
	tokenText              // outside the tags
	tokenWord              // a name or a keyword
	tokenSymbol            // an operator, a bracket, or one of {{ }} {% %}
	tokenLiteral           // a string or a number
)

type token struct {
	kind  tokenKind
	text  string
	value any // of a literal
	line  int
}

var (
	tagStart = regexp.MustCompile(`\{[{%#][-+]?`)
	rawStart = regexp.MustCompile(`^\s*raw\s*(-?)%\}`)
	rawEnd   = regexp.MustCompile(`\{%([-+]?)\s*endraw\s*([-+]?)%\}`)
	word     = regexp.MustCompile(`^[A-Za-z_]\w*`)
	number   = regexp.MustCompile(`^\d+(\.\d+)?([eE][-+]?\d+)?\w*`)
	index    = regexp.MustCompile(`^\w+`)
	symbol   = regexp.MustCompile(`^(//|\*\*|[=!<>]=|[-+*/%~\[\](){}<>=.:|,])`)
)

// lexer splits a template into tokens, and applies whitespace control.
type lexer struct {
	rest    string
	line    int
	opts    Options
	midLine bool // rest does not start a line
	full    bool // take all of Jinja's names and literals, and not only those that Render evaluates
	tokens  []token
}

// isSpace is Python's idea of white space.
func isSpace(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }

func (l *lexer) advance(n int) string {
	taken := l.rest[:n]
	if n > 0 {
		l.rest, l.midLine = l.rest[n:], taken[n-1] != '\n'
		l.line += strings.Count(taken, "\n")
	}
	return taken
}

func (l *lexer) skipSpace() {
	l.advance(len(l.rest) - len(strings.TrimLeftFunc(l.rest, isSpace)))
}

func (l *lexer) emit(kind tokenKind, text string, value any) {
	l.tokens = append(l.tokens, token{kind, text, value, l.line})
}

func (l *lexer) scan() {
	for {
		at := tagStart.FindStringIndex(l.rest)
		if at == nil {
			l.text(len(l.rest), "+", false)
			l.emit(tokenEOF, "the end of the file", nil)
			return
		}
		opener, sign := l.rest[at[0]:at[0]+2], l.rest[at[0]+2:at[1]]
		l.text(at[0], sign, opener != "{{")
		l.advance(at[1] - at[0])
		switch {
		case opener == "{#":
			l.comment()
		case opener == "{{":
			l.tag(opener, "}}")
		case rawStart.MatchString(l.rest):
			l.raw()
		default:
			l.tag(opener, "%}")
		}
	}
}

// text takes the n bytes before a tag that opens with the given sign.
func (l *lexer) text(n int, sign string, block bool) {
	text := l.rest[:n]
	trimmed := strings.TrimRightFunc(text, isSpace)
	if sign == "-" {
		text = trimmed
	} else if sign == "" && block && l.opts.LstripBlocks {
		if start := strings.LastIndexByte(text, '\n') + 1; start >= len(trimmed) && (start > 0 || !l.midLine) {
			text = text[:start]
		}
	}
	if text != "" {
		l.emit(tokenText, text, nil)
	}
	l.advance(n)
}

// afterTag drops the white space after a tag that closed with the given sign.
func (l *lexer) afterTag(sign string, block bool) {
	if sign == "-" {
		l.skipSpace()
	} else if sign != "+" && block && l.opts.TrimBlocks && strings.HasPrefix(l.rest, "\n") {
		l.advance(1)
	}
}

func (l *lexer) comment() {
	body, _, closed := strings.Cut(l.rest, "#}")
	if l.full && l.rest == "" {
		return // Jinja overlooks an opener at the very end.
	}
	if !closed {
		panic(failAt(l.line, "{# has no #}"))
	}
	l.advance(len(body) + 2)
	l.afterTag(body[max(0, len(body)-1):], true)
}

func (l *lexer) raw() {
	line := l.line
	start := rawStart.FindStringSubmatch(l.rest)
	l.advance(len(start[0]))
	l.afterTag(start[1], false)
	if l.full && l.rest == "" {
		return // as for a comment
	}
	at := rawEnd.FindStringSubmatchIndex(l.rest)
	if at == nil {
		panic(failAt(line, "raw has no endraw"))
	}
	before, after := l.rest[at[2]:at[3]], l.rest[at[4]:at[5]]
	l.text(at[0], before, true)
	l.advance(at[1] - at[0])
	l.afterTag(after, true)
}

func (l *lexer) tag(opener, closer string) {
	line := l.line
	l.emit(tokenSymbol, opener, nil)
	for braces := 0; ; {
		if l.skipSpace(); l.rest == "" {
			panic(failAt(line, "%s has no %s", opener, closer))
		}
		sign := ""
		if l.rest[0] == '-' || l.rest[0] == '+' && closer == "%}" {
			sign = l.rest[:1]
		}
		// Inside a mapping, }} closes two braces and not the tag.
		if braces == 0 && strings.HasPrefix(l.rest[len(sign):], closer) {
			l.emit(tokenSymbol, closer, nil)
			l.advance(len(sign) + len(closer))
			l.afterTag(sign, closer == "%}")
			return
		}
		switch l.token() {
		case "{":
			braces++
		case "}":
			if braces--; braces < 0 {
				panic(failAt(line, "%s is closed by something other than %s", opener, closer))
			}
		}
	}
}

// token takes one token inside a tag, and returns it as written.
func (l *lexer) token() string {
	if l.full {
		return l.fullToken()
	}
	var text string
	switch c := l.rest[0]; {
	case c == '"' || c == '\'':
		text = l.stringLiteral()
	case c >= '0' && c <= '9':
		text = l.numberLiteral()
	case word.MatchString(l.rest):
		text = word.FindString(l.rest)
		l.emit(tokenWord, text, nil)
	case symbol.MatchString(l.rest):
		text = symbol.FindString(l.rest)
		l.emit(tokenSymbol, text, nil)
	default:
		r, _ := utf8.DecodeRuneInString(l.rest)
		panic(failAt(l.line, "unexpected character %q in a Jinja tag", r))
	}
	return l.advance(len(text))
}

func (l *lexer) numberLiteral() string {
	form := number
	if l.tokens[len(l.tokens)-1].text == "." {
		form = index // pairs.0.1 holds no float
	}
	text := form.FindString(l.rest)
	if strings.ContainsAny(text, ".eE") && !strings.ContainsAny(text, "_xX") && form == number {
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			l.emit(tokenLiteral, text, f)
			return text
		}
	} else if n, err := strconv.ParseInt(text, 10, 64); err == nil && (n == 0 || text[0] != '0') {
		l.emit(tokenLiteral, text, n)
		return text
	}
	panic(refuseAt(l.line, "the number %s", text))
}

func (l *lexer) stringLiteral() string {
	var value strings.Builder
	for rest := l.rest[1:]; rest != ""; {
		switch {
		case rest[0] == l.rest[0]:
			// The text stays out of the token: a string may be a secret.
			l.emit(tokenLiteral, "a string", value.String())
			return l.rest[:len(l.rest)-len(rest)+1]
		case rest[0] != '\\' || len(rest) == 1:
			value.WriteByte(rest[0])
			rest = rest[1:]
		case strings.IndexByte(`abfnrtvxuU\'"`, rest[1]) >= 0:
			r, _, tail, err := strconv.UnquoteChar(rest, rest[1])
			if err != nil {
				panic(refuseAt(l.line, "this form of the escape %s", rest[:2]))
			}
			value.WriteRune(r)
			rest = tail
		case rest[1] >= utf8.RuneSelf || strings.IndexByte("01234567N\n", rest[1]) >= 0:
			r, _ := utf8.DecodeRuneInString(rest[1:])
			panic(refuseAt(l.line, "a backslash before %q", r))
		default: // Python keeps the backslash of an unknown escape.
			value.WriteString(rest[:2])
			rest = rest[2:]
		}
	}
	panic(failAt(l.line, "a string has no closing quote"))
}
