// Package mask hides secret values in text that Salt or a guest produced.
package mask

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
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
// since Salt wraps, shortens and escapes the long values that it repeats.
const fragment = 16

var secretName = regexp.MustCompile(`(?i)pass|pwd|secret|token|key|credential|auth|(^|[^a-z])(pw|pin|psk)($|[^a-z])`)

// Masker knows the secrets of one run. The zero value knows none.
type Masker struct {
	// byLength[n] holds the texts of n bytes to hide.
	byLength [fragment + 1]map[string]struct{}
	// heads and tails are the short pieces that folding a secret at a space leaves at a line's end and start.
	heads, tails map[string]bool
}

// Add takes a value and the name or path under which the user gave it, and
// leaves it alone if it is too short to be a secret.
func (m *Masker) Add(name, value string) {
	value = strings.TrimSpace(value)
	length := utf8.RuneCountInString(value)
	mixed := strings.ContainsFunc(value, unicode.IsLetter) && strings.ContainsFunc(value, unicode.IsDigit)
	if length < namedSecret || length < anyValue && (length < mixedValue || !mixed) && !secretName.MatchString(name) {
		return
	}
	for _, spelling := range spellings(value) {
		size := min(len(spelling), fragment)
		if m.byLength[size] == nil {
			m.byLength[size] = map[string]struct{}{}
		}
		for start := 0; start+size <= len(spelling); start++ {
			// Indentation and ruled lines are in every log, and give nothing away.
			if part := spelling[start : start+size]; size == len(spelling) || strings.Trim(part, " \t\r\n-=#*") != "" {
				m.byLength[size][part] = struct{}{}
			}
		}
	}
	m.addFolds(value)
	// Output is masked line by line.
	if lines := strings.FieldsFunc(value, func(r rune) bool { return r == '\n' || r == '\r' }); len(lines) > 1 {
		for _, line := range lines {
			m.Add(name, line)
		}
	}
}

func (m *Masker) addFolds(value string) {
	if m.heads == nil {
		m.heads, m.tails = map[string]bool{}, map[string]bool{}
	}
	for size := namedSecret; size < min(fragment, len(value)); size++ {
		if value[size] == ' ' {
			m.heads[value[:size]] = true
		}
		if start := len(value) - size; value[start-1] == ' ' {
			m.tails[value[start:]] = true
		}
	}
}

// Mask returns text with one Replacement for each stretch of secrets.
func (m *Masker) Mask(text string) string {
	var out strings.Builder
	copied, indented := 0, false
	for start := range len(text) {
		end := m.secretEnd(text, start, indented)
		indented = text[start] == ' ' && (indented || start == 0 || text[start-1] == '\n')
		if end <= copied {
			continue
		}
		if start > copied || copied == 0 {
			out.WriteString(text[copied:start])
			out.WriteString(Replacement)
		}
		copied = end
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}

// secretEnd returns where the longest secret that begins at start ends, or 0.
// indented is whether only spaces come before it on its line.
func (m *Masker) secretEnd(text string, start int, indented bool) int {
	for end := min(start+fragment, len(text)); end > start; end-- {
		part := text[start:end]
		if _, known := m.byLength[len(part)][part]; known || indented && m.tails[part] || (end == len(text) || text[end] == '\n') && m.heads[part] {
			return end
		}
	}
	return 0
}

// htmlSafe is what Jinja's tojson adds to JSON.
var htmlSafe = strings.NewReplacer("&", `\u0026`, "'", `\u0027`, "<", `\u003c`, ">", `\u003e`)

// spellings returns value as it stands, and as Python, JSON, Jinja, YAML and shells quote it.
func spellings(value string) []string {
	all := []string{value}
	add := func(spelling string) {
		if !slices.Contains(all, spelling) {
			all = append(all, spelling)
		}
	}
	for _, apostrophe := range []string{`''`, `'\''`, `'"'"'`} {
		add(strings.ReplaceAll(value, "'", apostrophe))
	}
	add(htmlSafe.Replace(escape(value, '"', jsonEscape)))
	for _, quote := range `'"` {
		for _, wide := range []func(rune) string{asIs, jsonEscape, yamlEscape, bytesEscape} {
			once := escape(value, quote, wide)
			add(once)
			// salt-ssh's errors hold JSON inside JSON.
			add(escape(once, '"', asIs))
		}
	}
	return all
}

func escape(value string, quote rune, wide func(rune) string) string {
	var out strings.Builder
	for _, r := range value {
		switch control := strings.IndexRune("\n\r\t", r); {
		case r == quote, r == '\\':
			out.WriteString(`\` + string(r))
		case control >= 0:
			out.WriteString(`\` + "nrt"[control:control+1])
		case r < ' ' || r > '~':
			out.WriteString(wide(r))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

func asIs(r rune) string { return string(r) }

func jsonEscape(r rune) string {
	if high, low := utf16.EncodeRune(r); high != unicode.ReplacementChar {
		return fmt.Sprintf(`\u%04x\u%04x`, high, low)
	}
	return fmt.Sprintf(`\u%04x`, r)
}

func yamlEscape(r rune) string {
	switch {
	case r <= 0xff:
		return fmt.Sprintf(`\x%02X`, r)
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04X`, r)
	}
	return fmt.Sprintf(`\U%08X`, r)
}

func bytesEscape(r rune) string {
	var out strings.Builder
	for _, b := range []byte(string(r)) {
		fmt.Fprintf(&out, `\x%02x`, b)
	}
	return out.String()
}
