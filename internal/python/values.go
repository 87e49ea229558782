package python

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

// tag is the key that marks a value for which JSON has no type; see packer_salt/values.py.
const tag = "__packer__"

// Encode converts a value of package saltyaml to JSON, which packer_salt/values.py decodes without
// losing any type. Python reads JSON many times faster than YAML.
func Encode(value any) []byte { return appendValue(nil, value) }

func appendValue(out []byte, value any) []byte {
	switch value := value.(type) {
	case float64:
		return append(out, formatFloat(value)...)
	case []any:
		out = append(out, '[')
		for i, item := range value {
			out = appendValue(separate(out, i), item)
		}
		return append(out, ']')
	case *saltyaml.Map:
		return appendMap(out, value)
	}
	text, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("python: cannot encode a %T", value))
	}
	return append(out, text...)
}

func appendMap(out []byte, m *saltyaml.Map) []byte {
	pairs, plain := make([]any, 0, m.Len()), true
	for key, item := range m.All() {
		name, isText := key.(string)
		pairs, plain = append(pairs, []any{key, item}), plain && isText && name != tag
	}
	if !plain {
		return append(appendValue(append(out, `{"`+tag+`":`...), []any{"dict", pairs}), '}')
	}
	out = append(out, '{')
	i := 0
	for key, item := range m.All() {
		out = appendValue(append(appendValue(separate(out, i), key), ':'), item)
		i++
	}
	return append(out, '}')
}

func separate(out []byte, index int) []byte {
	if index == 0 {
		return out
	}
	return append(out, ',')
}

// formatFloat always writes an exponent, without which Python would read 1.0 as an integer.
func formatFloat(f float64) string {
	if math.IsInf(f, 0) {
		return strings.TrimPrefix(fmt.Sprint(f), "+") + "inity"
	}
	return strconv.FormatFloat(f, 'e', -1, 64)
}
