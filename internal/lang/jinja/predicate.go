package jinja

// testNamed returns the test that follows `is`.
func testNamed(name string, line int) builtin {
	if t, ok := tests[name]; ok {
		return t
	}
	panic(refuseAt(line, "the test %q", name))
}

var tests = map[string]builtin{
	"defined":   typeTest(func(v any) bool { return !isUndefined(v) }),
	"undefined": typeTest(isUndefined),
	"none":      typeTest(func(v any) bool { return v == nil }),
	"string":    typeTest(func(v any) bool { return is[string](v) || is[markup](v) }),
	"number":    typeTest(func(v any) bool { return isNumber(v) || is[bool](v) }),
	"mapping":   typeTest(is[*dict]),
	"even":      simple(func(r *run, v any) bool { return as[int64](r, v, "even")%2 == 0 }),
	"odd":       simple(func(r *run, v any) bool { return as[int64](r, v, "odd")%2 != 0 }),
	"divisibleby": {params: []string{""}, fixed: func(r *run, v any, args []any) any {
		return r.integer("%", as[int64](r, v, "divisibleby"), as[int64](r, args[0], "divisibleby")) == 0
	}},
	"equalto": {params: []string{""}, fixed: func(r *run, v any, args []any) any { return r.equal(v, args[0], 0) }},
}

func typeTest(holds func(any) bool) builtin {
	return builtin{lenient: true, fixed: func(_ *run, v any, _ []any) any { return holds(v) }}
}

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

func isUndefined(v any) bool { return is[undefined](v) }
