package saltyaml

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// DecodeInline reads a template option that holds a mapping. Valid JSON is
// read as JSON, and anything else as Decode reads it, except that surrogate
// pairs may be escaped in double quotes. Empty text is an empty Map.
//
// The text, and its scalars with aliases expanded, may each take 1 MiB. The
// text may be secret, so no error quotes any of it.
func DecodeInline(text string) (*Map, error) {
	if len(text) > MaxInlineBytes {
		return nil, fmt.Errorf("the text is longer than the limit of %d MiB", MaxInlineBytes>>20)
	}
	text, err := CleanText([]byte(text))
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(text) == "" {
		return NewMap(), nil
	}
	read := decodeInlineYAML
	if json.Valid([]byte(text)) {
		read = decodeJSON
	}
	v, err := read(text)
	if err != nil {
		return nil, err
	}
	m, ok := v.(*Map)
	if !ok {
		return nil, errorAt(1, "expected a mapping of keys to values, found %s", Kind(v))
	}
	return m, nil
}

// Kind names the type of a value for an error message: "a list", "text".
func Kind(v any) string {
	switch v.(type) {
	case nil:
		return "null"
	case bool:
		return "a boolean"
	case string:
		return "text"
	case []any:
		return "a list"
	case *Map:
		return "a mapping"
	}
	return "a number"
}

func decodeInlineYAML(text string) (any, error) {
	root, err := parse(text, refusedInInline)
	if err != nil {
		return nil, err
	}
	if root == nil || root.Kind == yaml.ScalarNode && root.Style == 0 && root.Value == "" {
		return NewMap(), nil
	}
	if err := checkLimits(root, MaxInlineBytes); err != nil {
		return nil, err
	}
	return builder{secret: true}.value(root)
}

// loneSurrogate captures half a surrogate pair. It also matches whole pairs and escaped backslashes, only so that the
// search skips them.
var loneSurrogate = regexp.MustCompile(`\\\\|` + surrogatePair + `|(\\u[dD][89a-fA-F][[:xdigit:]]{2})`)

// decodeJSON reads text that is known to be valid JSON.
func decodeJSON(text string) (any, error) {
	for _, at := range loneSurrogate.FindAllStringSubmatchIndex(text, -1) {
		// encoding/json would silently replace it with U+FFFD.
		if at[2] >= 0 {
			return nil, errorAt(1+strings.Count(text[:at[0]], "\n"), "a Unicode escape is only half of a surrogate pair")
		}
	}
	r := jsonReader{dec: json.NewDecoder(strings.NewReader(text)), text: text, line: 1}
	r.dec.UseNumber()
	return r.value(1)
}

type jsonReader struct {
	dec    *json.Decoder
	text   string
	offset int64 // the end of the last token
	line   int   // the line of the last token
}

func (r *jsonReader) token() (json.Token, error) {
	token, err := r.dec.Token()
	end := r.dec.InputOffset()
	r.line += strings.Count(r.text[r.offset:end], "\n")
	r.offset = end
	if err != nil {
		return nil, errorAt(r.line, "invalid JSON")
	}
	return token, nil
}

func (r *jsonReader) value(depth int) (any, error) {
	token, err := r.token()
	switch token := token.(type) {
	case json.Number:
		return r.number(string(token))
	case json.Delim:
		if depth > maxDepth {
			return nil, tooDeep(r.line)
		}
		if token == '[' {
			return r.list(depth)
		}
		return r.mapping(depth)
	}
	return token, err
}

func (r *jsonReader) number(text string) (any, error) {
	if strings.ContainsAny(text, ".eE") {
		f, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return nil, errorAt(r.line, "a number is too large for a 64-bit float; quote it if it is text")
		}
		return f, nil
	}
	n, err := parseInt(text)
	if err != nil {
		return nil, errorAt(r.line, "%v", err)
	}
	return n, nil
}

func (r *jsonReader) list(depth int) (any, error) {
	list := []any{}
	for r.dec.More() {
		item, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	_, err := r.token()
	return list, err
}

func (r *jsonReader) mapping(depth int) (any, error) {
	m := NewMap()
	for r.dec.More() {
		key, err := r.token()
		if err != nil {
			return nil, err
		}
		e := entry{key: key, at: Position{Line: r.line}}
		if m.find(key) != nil {
			return nil, builder{secret: true}.repeatedKey(r.line, "")
		}
		if e.value, err = r.value(depth + 1); err != nil {
			return nil, err
		}
		m.add(e)
	}
	_, err := r.token()
	return m, err
}
