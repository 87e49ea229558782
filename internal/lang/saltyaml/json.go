package saltyaml

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
)

// AppendJSON appends v as Python's json.dumps writes it: keys stay in order
// and become text, and with ascii set nothing but printable ASCII is written.
// It refuses what JSON cannot hold: infinities, NaN, and keys such as 80 and
// "80" in one mapping.
func AppendJSON(out []byte, v any, ascii bool) ([]byte, error) {
	var err error
	switch v := v.(type) {
	case string:
		return appendJSONString(out, v, ascii), nil
	case float64:
		if math.IsInf(v, 0) || math.IsNaN(v) {
			return nil, fmt.Errorf("JSON cannot hold the number %s; quote it", formatFloat(v))
		}
		return append(out, PythonFloat(v)...), nil
	case []any:
		out = append(out, '[')
		for i, item := range v {
			if i > 0 {
				out = append(out, ", "...)
			}
			if out, err = AppendJSON(out, item, ascii); err != nil {
				return nil, err
			}
		}
		return append(out, ']'), nil
	case *Map:
		out = append(out, '{')
		separator := ""
		for key, value := range v.All() {
			text := KeyText(key)
			if _, isText := key.(string); !isText && v.find(text) != nil {
				return nil, fmt.Errorf("JSON cannot tell the key %s from the key %[1]q; rename one", text)
			}
			out = append(appendJSONString(append(out, separator...), text, ascii), ": "...)
			if out, err = AppendJSON(out, value, ascii); err != nil {
				return nil, err
			}
			separator = ", "
		}
		return append(out, '}'), nil
	}
	return appendFlow(out, v), nil
}

// KeyText returns a key as it reads in JSON, without the quotes.
func KeyText(key any) string {
	switch key := key.(type) {
	case string:
		return key
	case float64:
		return PythonFloat(key)
	}
	return string(appendFlow(nil, key))
}

// PythonFloat writes a finite number as Python prints it.
func PythonFloat(f float64) string {
	if size := math.Abs(f); size != 0 && (size < 1e-4 || size >= 1e16) {
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

func appendJSONString(out []byte, s string, ascii bool) []byte {
	const escaped, letters = "\"\\\b\f\n\r\t", `"\bfnrt`
	out = append(out, '"')
	for _, r := range s {
		if i := strings.IndexRune(escaped, r); i >= 0 {
			out = append(out, '\\', letters[i])
		} else if r >= ' ' && (r <= '~' || !ascii) {
			out = append(out, string(r)...)
		} else {
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		}
	}
	return append(out, '"')
}
