package saltyaml

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// maxSimpleKey is just under YAML's limit on a key that has no "? " before it.
const maxSimpleKey = 1000

// Encode writes v as ASCII YAML that Salt's loader reads back as exactly v. It
// also accepts int and []string, and panics on any other type. Bytes that are
// not UTF-8 become U+FFFD.
//
// A *Map with keys is written as one `"key": value` line for each, so the
// encodings of Maps with different keys can be joined. (YAML makes a key of
// more than 1,000 characters take two lines.)
func Encode(v any) []byte {
	m, _ := v.(*Map)
	if m.Len() == 0 {
		return append(appendFlow(nil, v), '\n')
	}
	var out []byte
	for key, value := range m.All() {
		out = append(appendPair(out, key, value, "\n"), '\n')
	}
	return out
}

// appendPair writes key and value, with gap after a key that is too long to be simple.
func appendPair(out []byte, key, value any, gap string) []byte {
	start := len(out)
	if out = appendFlow(out, key); len(out)-start > maxSimpleKey {
		out = append(slices.Insert(out, start, '?', ' '), gap...)
	}
	return appendFlow(append(out, ": "...), value)
}

func appendFlow(out []byte, v any) []byte {
	switch v := v.(type) {
	case nil:
		return append(out, "null"...)
	case bool, int, int64, *big.Int:
		return fmt.Append(out, v)
	case float64:
		return append(out, formatFloat(v)...)
	case string:
		// Every escape that Go writes for valid UTF-8 means the same in YAML.
		return strconv.AppendQuoteToASCII(out, strings.ToValidUTF8(v, "\ufffd"))
	case []string:
		return appendList(out, v)
	case []any:
		return appendList(out, v)
	case *Map:
		out = append(out, '{')
		separator := ""
		for key, value := range v.All() {
			out = appendPair(append(out, separator...), key, value, " ")
			separator = ", "
		}
		return append(out, '}')
	}
	panic(fmt.Sprintf("saltyaml: cannot encode a %T", v))
}

func appendList[T any](out []byte, list []T) []byte {
	out = append(out, '[')
	for i, item := range list {
		if i > 0 {
			out = append(out, ", "...)
		}
		out = appendFlow(out, item)
	}
	return append(out, ']')
}

func formatFloat(f float64) string {
	switch {
	case math.IsNaN(f):
		return ".nan"
	case math.IsInf(f, 1):
		return ".inf"
	case math.IsInf(f, -1):
		return "-.inf"
	}
	// Without a point, Salt reads 1e+21 as text and 1 as an integer.
	digits, exponent, scientific := strings.Cut(strconv.FormatFloat(f, 'g', -1, 64), "e")
	if !strings.Contains(digits, ".") {
		digits += ".0"
	}
	if scientific {
		return digits + "e" + exponent
	}
	return digits
}
