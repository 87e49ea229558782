package jinja

import (
	"strings"
	"unicode/utf8"
)

// method returns v's method of that name.
func (r *run) method(v any, name string) builtin {
	var table map[string]builtin
	switch r.defined(v).(type) {
	case string:
		table = stringMethods
	case *list:
		table = listMethods
	case *dict:
		table = dictMethods
	case *loop:
		table = loopMethods
	}
	m, ok := table[name]
	if !ok {
		panic(r.refuse("the method %q of %s", name, kind(v)))
	}
	return m
}

// unary makes a method of a T that takes one argument.
func unary[T any](f func(r *run, v T, arg any) any) builtin {
	return builtin{params: []string{""}, fixed: func(r *run, v any, args []any) any { return f(r, as[T](r, v, ""), args[0]) }}
}

var stringMethods = map[string]builtin{
	"upper":      simple((*run).upper),
	"lower":      simple((*run).lower),
	"capitalize": simple((*run).capitalize),
	"strip":      simple((*run).trim),
	"startswith": unary(func(r *run, s string, arg any) any { return strings.HasPrefix(s, as[string](r, arg, "startswith")) }),
	"endswith":   unary(func(r *run, s string, arg any) any { return strings.HasSuffix(s, as[string](r, arg, "endswith")) }),
	"zfill":      unary(func(r *run, s string, arg any) any { return r.pad(s, as[int64](r, arg, "zfill"), "0", "=") }),
	"join": unary(func(r *run, s string, arg any) any {
		items := r.items(arg)
		for _, item := range items {
			as[string](r, item, "the method join")
		}
		return r.join(items, s)
	}),
	"replace": {params: []string{"", ""}, fixed: func(r *run, v any, args []any) any {
		return r.replace(r.text(v), as[string](r, args[0], "replace"), as[string](r, args[1], "replace"))
	}},
	"split":  {params: []string{"sep", "maxsplit"}, defaults: []any{nil, int64(-1)}, fixed: splitMethod},
	"format": {variadic: func(r *run, v any, args arguments) any { return r.braceFormat(r.text(v), args) }},
}

var listMethods = map[string]builtin{
	"append": unary(func(_ *run, l *list, arg any) any {
		l.items = append(l.items, arg)
		return nil
	}),
	"extend": unary(func(r *run, l *list, arg any) any {
		if is[iterator](arg) { // It might read the list as it grows.
			panic(r.refuse("extend with %s", kind(arg)))
		}
		l.items = append(l.items, r.items(arg)...)
		return nil
	}),
}

var dictMethods = map[string]builtin{
	"keys":   simple(func(_ *run, v any) view { return view{v.(*dict), pickKey} }),
	"values": simple(func(_ *run, v any) view { return view{v.(*dict), pickValue} }),
	"items":  simple(func(_ *run, v any) view { return view{v.(*dict), pickPair} }),
	"get": {params: []string{"", ""}, defaults: []any{nil}, fixed: func(r *run, v any, args []any) any {
		if value, ok := v.(*dict).Get(r.key(args[0])); ok {
			return value
		}
		return args[1]
	}},
	"update": {variadic: func(r *run, v any, args arguments) any {
		r.update(v.(*dict), args, "update")
		return nil
	}},
}

var loopMethods = map[string]builtin{
	"cycle": {variadic: func(r *run, v any, args arguments) any {
		choices := args.positionalOnly(r, "cycle")
		if len(choices) == 0 {
			panic(r.fail("cycle needs values"))
		}
		return choices[(v.(*loop).index-1)%int64(len(choices))]
	}},
}

// update copies a mapping, and then the named arguments, into m.
func (r *run) update(m *dict, args arguments, callee string) {
	if len(args.positional) > 1 {
		panic(r.fail("%s takes one mapping, not %d", callee, len(args.positional)))
	}
	for _, source := range args.positional {
		for key, value := range as[*dict](r, source, callee).All() {
			r.spend(1)
			m.Set(r.key(key), value)
		}
	}
	for i, name := range args.names {
		m.Set(name, r.defined(args.named[i]))
	}
}

// ascii returns v as text. Go and Python disagree on letter case and digits beyond ASCII.
func (r *run) ascii(v any, what string) string {
	text := r.text(v)
	if utf8.RuneCountInString(text) != len(text) {
		panic(r.refuse("%s text that is not ASCII", what))
	}
	return text
}

func (r *run) upper(v any) string { return strings.ToUpper(r.ascii(v, "changing the case of")) }
func (r *run) lower(v any) string {
	return strings.ToLower(r.ascii(v, "changing or ignoring the case of"))
}
func (r *run) trim(v any) string { return strings.TrimFunc(r.text(v), isSpace) }

func (r *run) capitalize(v any) string {
	text := r.lower(v)
	initial := min(1, len(text))
	return strings.ToUpper(text[:initial]) + text[initial:]
}

func (r *run) replace(text, old, with string) string {
	count := strings.Count(text, old)
	r.spend(count)
	r.spendText(int(min(int64(len(text))+int64(count)*int64(len(with)-len(old)), maxText+1)))
	return strings.ReplaceAll(text, old, with)
}

func splitMethod(r *run, v any, args []any) any {
	text, limit := r.text(v), as[int64](r, args[1], "split")
	var parts []string
	switch {
	case args[0] == nil && limit < 0:
		parts = strings.FieldsFunc(text, isSpace)
	case args[0] == nil:
		panic(r.refuse("split with a limit but no separator"))
	case args[0] == "":
		panic(r.fail("the separator of split is empty"))
	case limit < 0:
		parts = strings.Split(text, as[string](r, args[0], "split"))
	default:
		parts = strings.SplitN(text, as[string](r, args[0], "split"), int(min(limit, maxText))+1)
	}
	r.spend(len(parts))
	items := make([]any, len(parts))
	for i, part := range parts {
		items[i] = part
	}
	return &list{items}
}
