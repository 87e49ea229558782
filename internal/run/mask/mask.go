// Package mask hides secret values in text that Salt or a guest produced.
//
// A secret rarely comes back as it was given: it is quoted, escaped or URL-encoded, often
// several times over. So each text is searched twice, as it stands and with all of that undone.
package mask

import (
	"hash/maphash"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Replacement stands for a secret, as it does in Packer's own output.
const Replacement = "<sensitive>"

// Lengths, in characters, from which a value counts as a secret.
const (
	anyValue    = 8
	mixedValue  = 6 // letters with digits
	namedSecret = 4
)

// fragment is the length in bytes from which a part of a secret is hidden too,
// since Salt wraps and shortens the long values that it repeats.
const fragment = 16

var (
	secretName = regexp.MustCompile(`pass|pwd|secret|token|key|credential|auth|(^|[^a-z])(pw|pin|psk)($|[^a-z])`)
	credential = regexp.MustCompile(`://([^/:@\s]*:)?([^/\s]+)@`)
	// ownMark matches what the plugin itself puts into a text, and has to recognise later.
	ownMark = regexp.MustCompile(Replacement + `|\[\d+ (characters|lines) left out\]`)
	// Each kind of piece has a seed of its own, so that one list can hold the hashes of all.
	// A piece is hidden anywhere: it is a short secret, or a fragment of a long one.
	anywhere = maphash.MakeSeed()
	// Folding a secret at a space leaves its head at a line's end, and its tail at a line's start.
	head, tail = maphash.MakeSeed(), maphash.MakeSeed()
	// These are the first or last pieces of secrets that start or end with a quote or a backslash.
	quotedEnd = maphash.MakeSeed()
)

// NamesSecret reports whether a key or a variable of this name probably holds a secret.
func NamesSecret(name string) bool { return secretName.MatchString(strings.ToLower(name)) }

// Masker knows the secrets of one run. The zero value knows none. It is safe for concurrent use.
type Masker struct {
	mu      sync.Mutex
	secrets map[secret]bool
	// tiny are the secrets that are too short for pieces.
	tiny []string

	// The other fields are filled on use, since Packer checks a block several times before it runs it.
	indexed int
	// pieces are sorted hashes.
	pieces []uint64
	// sizes[a][b] has bit n-1 set if a piece of n bytes to hide anywhere starts with the bytes a and b.
	sizes *[256][256]uint16
}

type secret struct {
	value string
	named bool
}

// Add takes a value, and leaves it alone if it is too short to be a secret.
// named is whether the user gave it under a name that NamesSecret accepts.
func (m *Masker) Add(value string, named bool) {
	if value = strings.TrimSpace(value); isSecret(value, named) {
		m.keep(secret{value, named})
	}
}

// AddChosen takes a value that the user has called a secret, however short it is.
func (m *Masker) AddChosen(value string) {
	if value = strings.TrimSpace(value); value != "" {
		m.keep(secret{value, true})
	}
}

// AddCredentials takes the password or token of each URL in text, since a program may print that without the rest.
func (m *Masker) AddCredentials(text string) {
	for _, match := range credential.FindAllStringSubmatch(text, -1) {
		// Without a password, a short word is just a login.
		m.Add(match[2], match[1] != "")
	}
}

func (m *Masker) keep(s secret) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.secrets == nil {
		m.secrets = map[secret]bool{}
	}
	m.secrets[s] = true
}

func isSecret(value string, named bool) bool {
	switch length := utf8.RuneCountInString(value); {
	case length >= anyValue:
		return true
	case named:
		return length >= namedSecret
	default:
		return length >= mixedValue && strings.ContainsFunc(value, unicode.IsLetter) && strings.ContainsFunc(value, unicode.IsDigit)
	}
}

func (m *Masker) index() {
	m.indexed, m.tiny, m.sizes = len(m.secrets), nil, new([256][256]uint16)
	size := 0
	for s := range m.secrets {
		size += len(s.value)
	}
	m.pieces = make([]uint64, 0, 2*size)
	for s := range m.secrets {
		m.addForms(s.value, m.addPieces)
		if len(s.value) < 2*fragment && strings.ContainsFunc(s.value, needsEscape) {
			for _, form := range quotedForms(s.value) {
				m.addPieces(form)
			}
		}
		if !strings.ContainsAny(s.value, "\r\n") {
			continue
		}
		// Output is masked line by line, so each line is a secret by itself.
		for line := range strings.FieldsFuncSeq(s.value, func(r rune) bool { return r == '\n' || r == '\r' }) {
			if line = strings.TrimSpace(line); isSecret(line, s.named) {
				m.addForms(line, m.addIfShort)
			}
		}
	}
	slices.Sort(m.pieces)
	m.pieces = slices.Compact(m.pieces)
}

// addForms calls add for the secret as it is, and without its quoting.
func (m *Masker) addForms(secret string, add func(string)) {
	add(secret)
	bare := strings.TrimSpace(unquoteText(secret))
	// What little is left of a secret that is nearly all quotes would be found in any text.
	if len(bare) < namedSecret {
		return
	}
	if bare != secret {
		add(bare)
	}
	m.addEnds(secret, bare)
}

func needsEscape(r rune) bool { return isQuoting(r) || r > unicode.MaxASCII }

// quotedForms returns the commonest ways to quote a secret. Undoing the quotes misses it where
// the text around it completes an escape, as the \ before "tiger" does, or where too little is left.
func quotedForms(secret string) []string {
	doubled := strings.ReplaceAll(secret, `\`, `\\`)
	ascii := strconv.QuoteToASCII(secret)
	return []string{
		strings.ReplaceAll(doubled, `'`, `\'`), strings.ReplaceAll(doubled, `"`, `\"`), ascii[1 : len(ascii)-1],
		strings.ReplaceAll(secret, `'`, `''`), strings.ReplaceAll(secret, `'`, `'"'"'`),
	}
}

// addIfShort leaves out a longer line, whose fragments are among those of the whole value.
func (m *Masker) addIfShort(line string) {
	if len(line) <= fragment {
		m.addPieces(line)
	}
}

func (m *Masker) addPieces(secret string) {
	if len(secret) < namedSecret {
		m.tiny = append(m.tiny, secret, url.QueryEscape(secret))
		return
	}
	size := min(len(secret), fragment)
	for start := 0; start+size <= len(secret); start++ {
		// Indentation and ruled lines are in every log, and give nothing away.
		if piece := secret[start : start+size]; size == len(secret) || strings.ContainsFunc(piece, isNotRuling) {
			m.add(anywhere, piece)
			m.sizes[piece[0]][piece[1]] |= 1 << (size - 1)
		}
	}
}

func (m *Masker) add(kind maphash.Seed, piece string) {
	m.pieces = append(m.pieces, maphash.String(kind, piece))
}

func (m *Masker) has(kind maphash.Seed, piece string) bool {
	_, found := slices.BinarySearch(m.pieces, maphash.String(kind, piece))
	return found
}

func isNotRuling(r rune) bool { return !strings.ContainsRune(" \t\r\n-=#*", r) }

func (m *Masker) addEnds(secret, bare string) {
	for size := namedSecret; size < min(fragment, len(bare)); size++ {
		if bare[size] == ' ' {
			m.add(head, bare[:size])
		}
		if start := len(bare) - size; bare[start-1] == ' ' {
			m.add(tail, bare[start:])
		}
	}
	size := min(len(bare), fragment)
	if isQuoting(rune(secret[0])) {
		m.add(quotedEnd, bare[:size])
	}
	if isQuoting(rune(secret[len(secret)-1])) {
		m.add(quotedEnd, bare[len(bare)-size:])
	}
}
