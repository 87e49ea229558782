package jinja

import "slices"

// arguments are those of one call. named holds the value for each of names.
type arguments struct {
	positional []any
	names      []string
	named      []any
}

func (a arguments) positionalOnly(r *run, callee string) []any {
	if len(a.names) > 0 {
		panic(r.refuse("the argument %q of %s", a.names[0], callee))
	}
	return a.positional
}

// absent stands for a parameter that a call left out.
type absent struct{}

// bind returns a value, or absent, for each of params.
func (a arguments) bind(r *run, callee string, params []string) []any {
	if len(a.positional) > len(params) {
		panic(r.fail("%s takes at most %d arguments here, not %d", callee, len(params), len(a.positional)))
	}
	r.spend(len(params) * (1 + len(a.names)))
	values := slices.Repeat([]any{absent{}}, len(params))
	copy(values, a.positional)
	for i, name := range a.names {
		at := slices.Index(params, name)
		if at < len(a.positional) {
			panic(r.fail("%s does not take the argument %q here", callee, name))
		}
		values[at] = a.named[i]
	}
	return values
}

// builtin is a filter, a test or a method.
type builtin struct {
	params   []string // "" for one that cannot be given by name
	defaults []any    // of the last params
	lenient  bool     // accepts undefined values
	fixed    func(r *run, v any, args []any) any
	variadic func(r *run, v any, args arguments) any // in place of all the above
}

func (b builtin) call(r *run, name string, v any, args arguments) any {
	if !b.lenient {
		r.defined(v)
	}
	if b.variadic != nil {
		return b.variadic(r, v, args)
	}
	values := args.bind(r, name, b.params)
	required := len(b.params) - len(b.defaults)
	for i, value := range values {
		switch _, missing := value.(absent); {
		case missing && i < required:
			panic(r.fail("%s needs %d arguments", name, required))
		case missing:
			values[i] = b.defaults[i-required]
		case !b.lenient:
			r.defined(value)
		}
	}
	return b.fixed(r, v, values)
}

// simple makes a builtin that takes no arguments.
func simple[T any](f func(*run, any) T) builtin {
	return builtin{fixed: func(r *run, v any, _ []any) any { return f(r, v) }}
}

type macro struct {
	name     string
	params   []string
	defaults []expression // of the last params
	body     statement
}

// in returns the macro as a function that can read the variables of home, the scope in which it was defined.
func (m *macro) in(home *scope) function {
	return func(r *run, args arguments) any {
		if r.calls++; r.calls > maxCalls {
			panic(r.fail("macro calls are nested deeper than the limit of %d levels", maxCalls))
		}
		defer func() { r.calls-- }()

		s := home.inner()
		values := args.bind(r, m.name, m.params)
		for i, name := range m.params {
			if s.set(name, values[i]); values[i] == (absent{}) {
				s.set(name, undefined{what: "the parameter " + name})
			}
		}
		for i, value := range m.defaults {
			if at := len(m.params) - len(m.defaults) + i; values[at] == (absent{}) {
				s.set(m.params[at], value(s))
			}
		}
		return r.capture(m.body, s)
	}
}
