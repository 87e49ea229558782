package mask

import (
	"html"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// maxLayers is how many encodings, one inside another, are undone.
const maxLayers = 8

// unquoted is a text with its escapes decoded, its quotes and backslashes removed, and each run of white space reduced
// to one space. However Python, JSON, YAML, Jinja, a URL or a shell spells a value, its unquoted text is the same. It
// is only for comparing, and is never shown.
type unquoted struct {
	text string
	// sources[i] is the part of the original that text[i] stands for.
	sources []span
	// originalSize is the original's length.
	originalSize int
}

type span struct{ start, end int32 }

// start returns where the source of text[i] starts. After the last byte, that is the original's end.
func (u unquoted) start(i int) int {
	if i == len(u.text) {
		return u.originalSize
	}
	return int(u.sources[i].start)
}

// end returns where the source of text[i] ends. Before the first byte, that is the original's start.
func (u unquoted) end(i int) int {
	if i < 0 {
		return 0
	}
	return int(u.sources[i].end)
}

// withSources returns original with nothing undone yet.
func withSources(original string) unquoted {
	u := unquoted{text: original, sources: make([]span, len(original)), originalSize: len(original)}
	for i := range u.sources {
		u.sources[i] = span{int32(i), int32(i + 1)}
	}
	return u
}

func unquote(original string) unquoted {
	u := withSources(original)
	u.decodeEscapes()
	u.dropQuoting()
	return u
}

// unquoteText is unquote without the positions in the original, which for a large secret take far more memory than the text.
func unquoteText(original string) string {
	u := unquoted{text: original}
	u.decodeEscapes()
	u.dropQuoting()
	return u.text
}

// decodeEscapes decodes all layers of escapes, and reports whether there were any.
func (u *unquoted) decodeEscapes() bool {
	size := len(u.text)
	for range maxLayers {
		before := len(u.text)
		if strings.ContainsAny(u.text, `%&\`) {
			u.rewrite(decodeEscape)
		}
		if len(u.text) == before {
			break
		}
	}
	return len(u.text) < size
}

// dropQuoting removes quotes, backslashes and control characters, and reduces each run of white space to one space.
func (u *unquoted) dropQuoting() {
	afterSpace := false
	u.rewrite(func(text string) (string, int) {
		r, size := utf8.DecodeRuneInString(text)
		if size == 1 {
			// YAML writes ä as \xE4, where Python's bytes have \xc3\xa4.
			r = rune(text[0])
		}
		// In a URL's query, + stands for a space.
		space := unicode.IsSpace(r) || r == '+'
		if space && afterSpace || !space && (isQuoting(r) || unicode.IsControl(r)) {
			return "", size
		}
		afterSpace = space
		switch {
		case space:
			return " ", size
		case r <= unicode.MaxLatin1:
			return latin1[r : r+1], size
		}
		return text[:size], size
	})
}

// latin1 has the bytes 0 to 255 in order, so that latin1[b:b+1] is the byte b as a string.
var latin1 = func() string {
	var all [256]byte
	for i := range all {
		all[i] = byte(i)
	}
	return string(all[:])
}()

func isQuoting(r rune) bool { return r == '\\' || r == '\'' || r == '"' }

// rewrite replaces the text from left to right, and keeps sources in step. next is given the remaining text, and
// returns the replacement for its first size bytes. The replacement must not be longer than size.
func (u *unquoted) rewrite(next func(text string) (result string, size int)) {
	out := make([]byte, 0, len(u.text))
	for at := 0; at < len(u.text); {
		result, size := next(u.text[at:])
		if u.sources != nil {
			source := span{u.sources[at].start, u.sources[at+size-1].end}
			for i := range len(result) {
				u.sources[len(out)+i] = source
			}
		}
		out = append(out, result...)
		at += size
	}
	u.text = string(out)
}

// decodeEscape reads the escape that text starts with, or else its first byte.
func decodeEscape(text string) (string, int) {
	switch text[0] {
	case '%':
		if b, isHex := hex(text[1:], 2); isHex {
			return latin1[b : b+1], 3
		}
	case '&':
		// These are the entities that Jinja's escape filter writes.
		for _, entity := range [...]string{"&amp;", "&lt;", "&gt;", "&#34;", "&#39;"} {
			if strings.HasPrefix(text, entity) {
				return html.UnescapeString(entity), len(entity)
			}
		}
	case '\\':
		return decodeBackslashes(text)
	}
	return text[:1], 1
}

// decodeBackslashes reads a backslash escape. Several backslashes count as one, since each layer of quoting doubles them.
func decodeBackslashes(text string) (string, int) {
	rest := strings.TrimLeft(text, `\`)
	size := len(text) - len(rest)
	if rest == "" {
		return `\`, size
	}
	switch letter := rest[0]; letter {
	case 'x':
		if b, isHex := hex(rest[1:], 2); isHex {
			return latin1[b : b+1], size + 3
		}
	case 'U':
		if r, isHex := hex(rest[1:], 8); isHex {
			return string(r), size + 9
		}
	case 'u':
		if r, isHex := hex(rest[1:], 4); isHex {
			return decodeUTF16(r, text, size+5)
		}
	case 'n', 'r', 't', 'f', 'v', 'N', 'L', 'P', '_':
		return " ", size + 1
	case 'a', 'b', 'e', '0':
		return "", size + 1
	case '%', '&':
		// Keep the backslash. A URL or HTML escape follows, which may decode to one of the letters above in the next round.
		return `\`, size
	}
	// Drop the backslash. Salt's regex_escape filter puts one before each punctuation mark, even within another escape.
	return "", size
}

// decodeUTF16 joins first, which is written in text[:size], with the second half of its surrogate pair.
func decodeUTF16(first rune, text string, size int) (string, int) {
	if rest := strings.TrimLeft(text[size:], `\`); utf16.IsSurrogate(first) && strings.HasPrefix(rest, "u") {
		if second, isHex := hex(rest[1:], 4); isHex {
			return string(utf16.DecodeRune(first, second)), len(text) - len(rest) + 5
		}
	}
	return string(first), size
}

// hex reads the number that text starts with, if it has that many digits.
func hex(text string, digits int) (rune, bool) {
	if len(text) < digits || strings.TrimLeft(text[:digits], "0123456789abcdefABCDEF") != "" {
		return 0, false
	}
	number, _ := strconv.ParseUint(text[:digits], 16, 32) // It has only digits, and at most 8.
	return rune(number), true
}
