package jinja

import (
	"unicode/utf8"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

// iterate starts reading the items of v. As in Python, it sees items that are
// appended to a list meanwhile.
func (r *run) iterate(v any) iterator {
	var next iterator
	i := -1
	switch v := r.defined(v).(type) {
	case iterator:
		next = v
	case *list, tuple, numbers:
		next = func() (any, bool) {
			i++
			return r.element(v, int64(i))
		}
	case string:
		next = func() (any, bool) {
			_, size := utf8.DecodeRuneInString(v)
			char := v[:size]
			v = v[size:]
			return char, size > 0
		}
	case *dict:
		return r.iterate(view{v, pickKey})
	case view:
		r.spend(v.of.Len())
		keys := v.of.Keys()
		next = func() (any, bool) {
			if v.of.Len() != len(keys) {
				panic(r.fail("a mapping gained keys while a loop was reading it"))
			}
			if i++; i == len(keys) {
				return nil, false
			}
			value, _ := v.of.Get(r.key(keys[i]))
			return v.pick(keys[i], value), true
		}
	default:
		panic(r.refuse("reading the items of %s", kind(v)))
	}
	more := true
	return func() (item any, ok bool) {
		if r.spend(1); more {
			item, more = next()
		}
		return item, more
	}
}

func pickKey(key, _ any) any      { return key }
func pickValue(_, value any) any  { return value }
func pickPair(key, value any) any { return tuple{key, value} }

// items returns the items of v in a new slice.
func (r *run) items(v any) []any {
	var items []any
	next := r.iterate(v)
	for item, ok := next(); ok; item, ok = next() {
		items = append(items, r.defined(item))
	}
	return items
}

// lazy wraps the iterator of a filter such as map, and limits how deeply such iterators may be chained.
func (r *run) lazy(next iterator) iterator {
	return func() (any, bool) {
		r.waiting++
		defer func() { r.waiting-- }()
		r.descend(r.waiting)
		return next()
	}
}

// keep yields the items that are wanted.
func keep(next iterator, wanted func(any) bool) iterator {
	return func() (any, bool) {
		for {
			if item, ok := next(); !ok || wanted(item) {
				return item, ok
			}
		}
	}
}

func newRange(r *run, args arguments) any {
	given := args.positionalOnly(r, "range")
	bounds := []int64{0, 0, 1}
	if len(given) == 0 || len(given) > len(bounds) {
		panic(r.fail("range takes 1 to 3 arguments, not %d", len(given)))
	}
	for i, v := range given {
		bounds[i] = as[int64](r, v, "range")
	}
	start, stop, step := bounds[0], bounds[1], bounds[2]
	if len(given) == 1 {
		start, stop = 0, start
	}
	if step == 0 {
		panic(r.fail("the step of a range is zero"))
	}
	count := max(0, -r.integer("//", r.integer("-", start, stop), step))
	if count > maxRange {
		panic(r.fail("a range passes the limit of %d numbers", maxRange))
	}
	return numbers{start, step, count}
}

func newDict(r *run, args arguments) any {
	m := saltyaml.NewMap()
	r.update(m, args, "dict")
	return m
}

func newNamespace(r *run, args arguments) any {
	if len(args.positional) > 0 {
		panic(r.refuse("namespace with an unnamed argument"))
	}
	ns := namespace{}
	for i, name := range args.names {
		ns[name] = args.named[i]
	}
	return ns
}

// loop is Jinja's variable `loop`. As in Jinja, it reads ahead only for attributes that need that, such as last and length.
type loop struct {
	source any
	items  iterator
	ahead  []any
	index  int64 // passes begun
	length int64 // 0 until first needed
}

func (l *loop) readAhead() bool {
	item, ok := l.items()
	if ok {
		l.ahead = append(l.ahead, item)
	}
	return ok
}

func (l *loop) last() bool { return len(l.ahead) == 0 && !l.readAhead() }

func (l *loop) next() (any, bool) {
	if l.last() {
		return nil, false
	}
	item := l.ahead[0]
	l.ahead = l.ahead[1:]
	l.index++
	return item, true
}

func (l *loop) total(r *run) int64 {
	if l.length > 0 {
		return l.length
	}
	if _, lazy := l.source.(iterator); !lazy {
		l.length = r.length(l.source)
		return l.length
	}
	for more := true; more; {
		more = l.readAhead()
	}
	l.length = l.index + int64(len(l.ahead))
	return l.length
}

func (l *loop) attribute(r *run, name string) any {
	switch name {
	case "index":
		return l.index
	case "index0":
		return l.index - 1
	case "first":
		return l.index == 1
	case "last":
		return l.last()
	case "length":
		return l.total(r)
	case "revindex":
		return l.total(r) - l.index + 1
	case "revindex0":
		return l.total(r) - l.index
	}
	panic(r.refuse("loop.%s", name))
}
