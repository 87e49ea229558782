package jinja

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

// printed returns v as {{ }} and ~ write it.
func (r *run) printed(v any) string {
	if text, ok := v.(markup); ok {
		return string(text)
	}
	if u, ok := v.(undefined); ok && u.blank {
		return ""
	}
	return r.text(v)
}

// text is Python's str.
func (r *run) text(v any) string {
	text, ok := v.(string)
	if !ok {
		text = string(r.appendRepr(nil, v, 0))
	}
	r.spendText(len(text))
	return text
}

func (r *run) join(items []any, separator string) string {
	var out strings.Builder
	for i, item := range items {
		if i > 0 {
			out.WriteString(separator)
		}
		out.WriteString(r.text(item))
		r.checkText(out.Len())
	}
	r.spendText(out.Len())
	return out.String()
}

// appendRepr is Python's repr.
func (r *run) appendRepr(out []byte, v any, depth int) []byte {
	r.descend(depth)
	r.checkText(len(out))
	sequence := func(opener string, items []any, closer string) []byte {
		out = append(out, opener...)
		for i, item := range items {
			if i > 0 {
				out = append(out, ", "...)
			}
			out = r.appendRepr(out, item, depth+1)
		}
		return append(out, closer...)
	}

	switch v := r.defined(v).(type) {
	case nil:
		return append(out, "None"...)
	case bool:
		if v {
			return append(out, "True"...)
		}
		return append(out, "False"...)
	case int64:
		return strconv.AppendInt(out, v, 10)
	case float64:
		return append(out, saltyaml.PythonFloat(v)...)
	case string:
		return append(out, r.quote(v)...)
	case *list:
		return sequence("[", v.items, "]")
	case tuple:
		if len(v) == 1 {
			return sequence("(", v, ",)")
		}
		return sequence("(", v, ")")
	case *dict:
		out = append(out, '{')
		separator := ""
		for key, value := range v.All() {
			out = r.appendRepr(append(out, separator...), key, depth+1)
			out = r.appendRepr(append(out, ": "...), value, depth+1)
			separator = ", "
		}
		return append(out, '}')
	}
	panic(r.refuse("%s as text", kind(v)))
}

func (r *run) quote(text string) string {
	// Salt's releases differ in how they print a newline in a mapping.
	if strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsPrint(c) }) {
		panic(r.refuse("printing a list or a mapping that holds a control character, without |json,"))
	}
	text = strings.ReplaceAll(text, `\`, `\\`)
	if strings.Contains(text, `'`) && !strings.Contains(text, `"`) {
		return `"` + text + `"`
	}
	return `'` + strings.ReplaceAll(text, `'`, `\'`) + `'`
}

// Salt's json filter sorts keys and keeps Unicode. Its tojson keeps their
// order, and escapes Unicode and what is special in HTML.

func (r *run) json(v any) markup { return markup(r.dump(v, true, false)) }

func (r *run) tojson(v any) string { return r.text(htmlEscapes.Replace(r.dump(v, false, true))) }

var htmlEscapes = strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`, "'", `\u0027`)

func (r *run) dump(v any, sorted, ascii bool) string {
	size := 0
	var plain func(v any, depth int) any
	plain = func(v any, depth int) any {
		r.descend(depth)
		switch v := v.(type) {
		case string:
			size += len(v)
			r.checkText(size)
		case *list, tuple:
			items := r.items(v)
			for i, item := range items {
				items[i] = plain(item, depth+1)
			}
			return items
		case *dict:
			keys, m := r.items(v), saltyaml.NewMap()
			if sorted {
				slices.SortFunc(keys, func(a, b any) int { return r.order(a, b, 0) })
			}
			for _, key := range keys {
				m.Set(plain(key, depth+1), plain(r.item(v, key), depth+1))
			}
			return m
		}
		if !isScalar(v) {
			panic(r.refuse("%s as JSON", kind(v)))
		}
		return v
	}
	out, err := saltyaml.AppendJSON(nil, plain(v, 0), ascii)
	if err != nil {
		panic(r.fail("%v", err))
	}
	return r.text(string(out))
}
