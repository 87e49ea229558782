package jinja

import (
	"fmt"
	"slices"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

// isDictAttribute reports whether Jinja would find name on Python's dict itself.
func isDictAttribute(name string) bool {
	return strings.HasPrefix(name, "__") || slices.Contains([]string{
		"clear", "copy", "fromkeys", "get", "items", "keys", "pop", "popitem", "setdefault", "update", "values",
	}, name)
}

// attribute returns v.name.
func (r *run) attribute(v any, name string) any {
	switch v := r.defined(v).(type) {
	case *dict:
		if isDictAttribute(name) {
			panic(r.fail(".%s names a method of the mapping; call it, or write [%[1]q] for the key", name))
		}
		return r.item(v, name)
	case *loop:
		return v.attribute(r, name)
	case namespace:
		if strings.HasPrefix(name, "_") {
			break
		}
		if value, ok := v[name]; ok {
			return value
		}
		return undefined{what: "the attribute " + name}
	}
	panic(r.refuse("the attribute %q of %s", name, kind(v)))
}

// item returns v[key].
func (r *run) item(v, key any) any {
	if m, ok := r.defined(v).(*dict); ok {
		if value, ok := m.Get(r.key(key)); ok {
			return value
		}
		name := saltyaml.KeyText(key)
		if isDictAttribute(name) { // Jinja would fall back to the method.
			panic(r.fail("the mapping has no key %q", name))
		}
		return undefined{what: fmt.Sprintf("the key %.80q", name)}
	}

	given := as[int64](r, key, "indexing "+kind(v))
	i := given
	if i < 0 {
		i += r.length(v)
	}
	if _, ok := v.(string); ok {
		v = tuple(r.items(v))
	}
	if element, ok := r.element(v, i); ok {
		return element
	}
	return undefined{what: fmt.Sprintf("item %d", given)}
}

// element returns item i of a list, a tuple or a range, if it has one.
func (r *run) element(v any, i int64) (any, bool) {
	switch v := v.(type) {
	case *list:
		return r.element(tuple(v.items), i)
	case tuple:
		if i < 0 || i >= int64(len(v)) {
			return nil, false
		}
		return v[i], true
	case numbers:
		return v.start + i*v.step, i >= 0 && i < v.count
	}
	panic(r.refuse("indexing %s", kind(v)))
}

// slice returns v[start:stop:stride], where nil is a bound that was left out.
func (r *run) slice(v, start, stop, stride any) any {
	step := int64(1)
	if stride != nil {
		if step = as[int64](r, stride, "a slice"); step == 0 {
			panic(r.fail("the step of a slice is zero"))
		}
	}
	size := r.length(v)
	step = min(max(step, -size-1), size+1)
	first, end := int64(0), size
	if step < 0 {
		first, end = size-1, -1
	}
	bound := func(given any, otherwise int64) int64 {
		if given == nil {
			return otherwise
		}
		i := as[int64](r, given, "a slice")
		if i < 0 {
			i += size
		}
		return min(max(i, min(first, end)), max(first, end))
	}

	items := r.items(v)
	var picked []any
	for i, limit := bound(start, first), bound(stop, end); (limit-i)*step > 0; i += step {
		picked = append(picked, items[i])
	}
	switch v.(type) {
	case *list:
		return &list{picked}
	case tuple:
		return tuple(picked)
	case string:
		return r.join(picked, "")
	}
	panic(r.refuse("a slice of %s", kind(v)))
}
