// Package mask hides secret values in text that Salt or a guest produced.
//
// A secret rarely comes back as it was given: it is quoted, escaped or URL-encoded, often several times over, and Salt
// wraps and shortens long values. So each text is searched as it stands, with its escapes decoded, and with all quoting
// undone, and parts of a long secret are hidden too. The work follows the size of the text, whatever the number of secrets.
//
// This is our own code because Packer's filter for sensitive variables replaces only exact copies of a value, and HCL
// templates do not tell a plugin which values those are.
package mask

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Replacement stands for a secret, as it does in Packer's own output.
const Replacement = "<sensitive>"

// The shortest values, in characters, that count as secrets: any value, one that mixes letters with digits, and one
// whose key names a secret.
const (
	minAnyValue    = 8
	minMixedValue  = 6
	minNamedSecret = 4
)

// fragment is the length in bytes of the shortest part of a long secret that is hidden by itself. Parts have to be
// hidden since Salt wraps and shortens the long values that it repeats.
const fragment = 16

var (
	secretName = regexp.MustCompile(`pass|pwd|secret|token|key|credential|auth|(^|[^a-z])(pw|pin|psk)($|[^a-z])`)
	credential = regexp.MustCompile(`://([^/:@\s]*:)?([^/\s]+)@`)
	// ownMarks match the marks that the plugin itself puts into a text. They are never masked, since it reads them
	// again later. As one expression they would have no fixed start, and the search would be far slower.
	ownMarks = []*regexp.Regexp{regexp.MustCompile(Replacement), regexp.MustCompile(`\[\d+ (characters|lines) left out\]`)}
)

// NamesSecret reports whether a key or a variable of this name probably holds a secret.
func NamesSecret(name string) bool { return secretName.MatchString(strings.ToLower(name)) }

// Masker knows the secrets of one run. The zero value knows none. It is safe for concurrent use.
type Masker struct {
	mu      sync.Mutex
	secrets map[secret]bool

	// The fields below are an index of secrets. It is built only when text is masked, since Packer checks a block
	// several times before it runs it. indexed is how many secrets the index has.
	indexed int
	pieces  *pieces
}

type secret struct {
	value string
	named bool
}

// Add makes value a secret, unless it is too short. named is whether the user gave it under a name that NamesSecret accepts.
func (m *Masker) Add(value string, named bool) {
	if IsSecret(value, named) {
		m.keep(secret{strings.TrimSpace(value), named})
	}
}

// AddChosen makes value a secret however short it is. It is for values that the user has marked as secret.
func (m *Masker) AddChosen(value string) {
	if value = strings.TrimSpace(value); value != "" {
		m.keep(secret{value, true})
	}
}

// AddCredentials adds the password or token of each URL in text, since a program may print that without the rest of the URL.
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

// IsSecret reports whether Add takes value for a secret.
func IsSecret(value string, named bool) bool {
	value = strings.TrimSpace(value)
	switch length := utf8.RuneCountInString(value); {
	case length >= minAnyValue:
		return true
	case named:
		return length >= minNamedSecret
	default:
		return length >= minMixedValue && strings.ContainsFunc(value, unicode.IsLetter) && strings.ContainsFunc(value, unicode.IsDigit)
	}
}

func (m *Masker) index() {
	size := 0
	for s := range m.secrets {
		size += len(s.value)
	}
	m.indexed, m.pieces = len(m.secrets), &pieces{hashes: make([]uint64, 0, 2*size)}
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
			if line = strings.TrimSpace(line); IsSecret(line, s.named) {
				m.addForms(line, m.addIfShort)
			}
		}
	}
	m.pieces.seal()
}

// addForms calls add for the secret as it is, and without its quoting.
func (m *Masker) addForms(secret string, add func(string)) {
	add(secret)
	bare := strings.TrimSpace(unquoteText(secret))
	// If a secret is nearly all quotes, the few characters that remain would match in any text.
	if len(bare) < min(minNamedSecret, utf8.RuneCountInString(secret)) {
		return
	}
	if bare != secret {
		add(bare)
	}
	m.addEnds(secret, bare)
}

func needsEscape(r rune) bool { return isQuoting(r) || r > unicode.MaxASCII }

// quotedForms returns the commonest quoted spellings of a secret, to search for as they are. Searching the unquoted
// text is not enough in two cases: the text before the secret completes an escape, as \ does before "tiger", or too
// little of the secret is left without its quotes.
func quotedForms(secret string) []string {
	doubled := strings.ReplaceAll(secret, `\`, `\\`)
	ascii := strconv.QuoteToASCII(secret)
	return []string{
		strings.ReplaceAll(doubled, `'`, `\'`), strings.ReplaceAll(doubled, `"`, `\"`), ascii[1 : len(ascii)-1],
		strings.ReplaceAll(secret, `'`, `''`), strings.ReplaceAll(secret, `'`, `'"'"'`),
	}
}

// addIfShort adds a short line of a secret. A longer line is covered by the fragments of the whole value.
func (m *Masker) addIfShort(line string) {
	if len(line) <= fragment {
		m.addPieces(line)
	}
}

func (m *Masker) addPieces(secret string) {
	size := min(len(secret), fragment)
	for start := 0; start+size <= len(secret); start++ {
		// Skip a fragment that is only white space or a separator such as -----. Every log has those, and they give
		// nothing away.
		if piece := secret[start : start+size]; size == len(secret) || strings.ContainsFunc(piece, isNotFiller) {
			m.pieces.add(anywhere, piece)
		}
	}
}

func isNotFiller(r rune) bool { return !strings.ContainsRune(" \t\r\n-=#*", r) }

// addEnds adds the head, tail and quotedEnd pieces of a secret. bare is the secret without its quoting.
func (m *Masker) addEnds(secret, bare string) {
	for size := minNamedSecret; size < min(fragment, len(bare)); size++ {
		if bare[size] == ' ' {
			m.pieces.add(head, bare[:size])
		}
		if start := len(bare) - size; bare[start-1] == ' ' {
			m.pieces.add(tail, bare[start:])
		}
	}
	size := min(len(bare), fragment)
	if isQuoting(rune(secret[0])) {
		m.pieces.add(quotedEnd, bare[:size])
	}
	if isQuoting(rune(secret[len(secret)-1])) {
		m.pieces.add(quotedEnd, bare[len(bare)-size:])
	}
}
