package jinja

import (
	"math/big"
	"unicode/utf8"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

// A value is nil, bool, int64, float64, string, *loop, or one of these. Each
// behaves as its counterpart in Python does, or is refused.
type (
	dict      = saltyaml.Map
	list      struct{ items []any }
	tuple     []any
	namespace map[string]any
	function  func(*run, arguments) any

	// numbers is a range.
	numbers struct{ start, step, count int64 }

	// view is the keys, values or items of a mapping, and follows its changes.
	view struct {
		of   *dict
		pick func(key, value any) any
	}

	// iterator yields its items once, as they are asked for.
	iterator func() (any, bool)

	// markup is what the json filter returns. Python would HTML-escape text
	// that is added to it, so it can only be printed.
	markup string

	// undefined is an error wherever it is used, but a blank one prints as nothing.
	undefined struct {
		what  string
		blank bool
	}
)

// kind names the type of a value for an error.
func kind(v any) string {
	switch v.(type) {
	case nil:
		return "none"
	case int64:
		return "an integer"
	case float64:
		return "a float"
	case *list:
		return "a list"
	case tuple:
		return "a tuple"
	case namespace:
		return "a namespace"
	case function:
		return "a function"
	case numbers:
		return "a range (without |list)"
	case view, iterator:
		return "an iterator (without |list)"
	case markup:
		return "the result of |json"
	case *loop:
		return "loop"
	}
	return saltyaml.Kind(v)
}

// defined returns v, and fails if it is undefined.
func (r *run) defined(v any) any {
	if u, ok := v.(undefined); ok {
		panic(r.fail("%s is undefined", u.what))
	}
	return v
}

// as returns v as a T, and fails if it has another type. what names the operation, for the error.
func as[T any](r *run, v any, what string) T {
	typed, ok := r.defined(v).(T)
	if !ok {
		panic(r.refuse("%s with %s", what, kind(v)))
	}
	if text, ok := v.(string); ok {
		r.spendText(len(text))
	}
	return typed
}

func isScalar(v any) bool {
	switch v.(type) {
	case nil, bool, int64, float64, string:
		return true
	}
	return false
}

// key returns v for use as the key of a mapping.
func (r *run) key(v any) any {
	if !isScalar(r.defined(v)) {
		panic(r.refuse("%s as a key", kind(v)))
	}
	if text, ok := v.(string); ok {
		r.spendText(len(text))
	}
	return v
}

func (r *run) truth(v any) bool {
	switch v := r.defined(v).(type) {
	case nil:
		return false
	case bool:
		return v
	case int64:
		return v != 0
	case float64:
		return v != 0
	case string:
		return v != ""
	case *list, tuple, *dict, numbers, view:
		return r.length(v) > 0
	}
	panic(r.refuse("%s as a condition", kind(v)))
}

func (r *run) length(v any) int64 {
	switch v := r.defined(v).(type) {
	case string:
		r.spendText(len(v))
		return int64(utf8.RuneCountInString(v))
	case *list:
		return int64(len(v.items))
	case tuple:
		return int64(len(v))
	case *dict:
		return int64(v.Len())
	case view:
		return int64(v.of.Len())
	case numbers:
		return v.count
	}
	panic(r.refuse("the length of %s", kind(v)))
}

// descend counts one step for visiting a value that is nested depth levels deep, and checks the limit on nesting.
func (r *run) descend(depth int) {
	if r.spend(1); depth > maxDepth {
		panic(r.fail("a value is nested deeper than the limit of %d levels, or contains itself", maxDepth))
	}
}

func (r *run) loadYAML(text string) any {
	r.spend(len(text))
	v, err := saltyaml.Decode([]byte(text))
	if err != nil {
		panic(r.fail("load_yaml: in its text, %v", err))
	}
	return r.fromYAML(v)
}

func (r *run) fromYAML(v any) any {
	r.spend(1)
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			v[i] = r.fromYAML(item)
		}
		return &list{v}
	case *dict:
		for key, value := range v.All() {
			v.Set(r.fromYAML(key), r.fromYAML(value))
		}
	case float64:
		return r.finite(v)
	case *big.Int:
		panic(r.overflow())
	}
	return v
}
