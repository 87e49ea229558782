package mask

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Mask returns text with one Replacement for each stretch of secrets.
func (m *Masker) Mask(text string) string { return replace(text, m.find(text)) }

func replace(text string, hidden []bool) string {
	if hidden == nil {
		return text
	}
	var out strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			out.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			out.WriteString(Replacement)
		}
	}
	return out.String()
}

// find says of each byte of text whether it belongs to a secret. It returns nil if there are no secrets.
func (m *Masker) find(text string) []bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.secrets) == 0 {
		return nil
	}
	if m.indexed != len(m.secrets) {
		m.index()
	}
	hidden := make([]bool, len(text))
	hide := func(start, end int) {
		for i := start; i < end; i++ {
			hidden[i] = true
		}
	}
	for start := range len(text) {
		hide(start, start+m.pieces.longest(text[start:]))
	}
	bare := withSources(text)
	// Search before the quotes go too, for a secret of which too little is left without them.
	if bare.decodeEscapes() {
		m.findUnquoted(bare, hide)
	}
	bare.dropQuoting()
	m.findUnquoted(bare, hide)
	if m.pieces.foldable {
		m.findFolded(text, hide)
	}
	// Leave our own marks intact: a text is often masked twice, and a short secret may occur inside a mark.
	if slices.Contains(hidden, true) {
		for _, ownMark := range ownMarks {
			for _, mark := range ownMark.FindAllStringIndex(text, -1) {
				clear(hidden[mark[0]:mark[1]])
			}
		}
	}
	return hidden
}

// lookAhead is more bytes than a piece of a secret can take up, however it is escaped.
const lookAhead = 1024

// Cut splits a long line whose end has not arrived yet. ready can be masked now. rest may hold the start of a secret,
// so it has to wait for the text that follows.
func (m *Masker) Cut(text string) (ready, rest string) {
	end := max(0, len(text)-lookAhead)
	start := max(0, end-2*lookAhead)
	// Move the cut back to before any secret that it would split, by at most lookAhead. If the secret is longer than
	// that, both parts are long enough to be recognised.
	for hidden := m.find(text[start:]); hidden != nil && end > start+lookAhead && hidden[end-start]; {
		end--
	}
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end], text[end:]
}

// findUnquoted calls hide for each part of the text that is a secret once its quoting is undone.
func (m *Masker) findUnquoted(bare unquoted, hide func(start, end int)) {
	for start := range len(bare.text) {
		size := m.pieces.longest(bare.text[start:])
		switch {
		case size == 0:
		case m.pieces.has(quotedEnd, bare.text[start:start+size]):
			hide(bare.end(start-1), bare.start(start+size))
		default:
			hide(bare.start(start), bare.end(start+size-1))
		}
	}
}

// findFolded calls hide for the head of a secret at the end of a line, and for the tail of one
// at the start of an indented line. YAML and pprint fold long text in that way.
func (m *Masker) findFolded(text string, hide func(start, end int)) {
	offset := 0
	for line := range strings.Lines(text) {
		bare := unquote(line)
		words := strings.TrimSuffix(bare.text, " ")
		for size := minNamedSecret; size < fragment && size <= len(words); size++ {
			if start := len(words) - size; m.pieces.has(head, words[start:]) {
				hide(offset+bare.start(start), offset+bare.end(len(words)-1))
			}
			if line[0] == ' ' && size < len(words) && m.pieces.has(tail, words[1:1+size]) {
				hide(offset+bare.start(1), offset+bare.end(size))
			}
		}
		offset += len(line)
	}
}
