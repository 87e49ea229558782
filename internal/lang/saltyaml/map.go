// Package saltyaml reads and writes YAML as Salt's loader understands it.
//
// go.yaml.in/yaml parses the syntax, but the rules that turn its nodes into values are ours, because neither it nor
// goccy/go-yaml decodes as Salt does. In Salt, yes is true, 0755 is 755, 22:22 is 1342, a date is text, and keys keep
// their order. The tests compare our rules with real Salt.
//
// A value is nil, bool, string, int64, *big.Int (only past int64), float64, []any or *Map.
package saltyaml

import (
	"iter"
	"math"
	"math/big"
	"slices"
)

// Map is a mapping that keeps its keys in order, like Python's dict. A key is
// any scalar value, and as in Python 1, 1.0 and true are the same key. A nil
// *Map reads as an empty one.
type Map struct {
	entries []entry
	index   map[any]int
}

type entry struct {
	key, value any
	at         Position
	itemLines  []int
}

// Position is where a key was read. It is zero for a key that was not read from text.
type Position struct {
	File string
	Line int
}

// NewMap returns an empty Map.
func NewMap() *Map { return &Map{} }

// Len returns the number of keys.
func (m *Map) Len() int {
	if m == nil {
		return 0
	}
	return len(m.entries)
}

// Get returns the value of key, and whether the key is present.
func (m *Map) Get(key any) (any, bool) {
	if e := m.find(key); e != nil {
		return e.value, true
	}
	return nil, false
}

// Has reports whether key is present.
func (m *Map) Has(key any) bool { return m.find(key) != nil }

// Keys returns the keys in order, in a new slice.
func (m *Map) Keys() []any {
	var keys []any
	for key := range m.All() {
		keys = append(keys, key)
	}
	return keys
}

// Position returns where key was read.
func (m *Map) Position(key any) Position {
	if e := m.find(key); e != nil {
		return e.at
	}
	return Position{}
}

// ItemPosition returns where item i of the list under key was read, or else the key itself.
func (m *Map) ItemPosition(key any, i int) Position {
	at := m.Position(key)
	if e := m.find(key); e != nil && i < len(e.itemLines) {
		at.Line = e.itemLines[i]
	}
	return at
}

// Set gives key a value. A key that is already present keeps its place and position.
func (m *Map) Set(key, value any) {
	if e := m.find(key); e != nil {
		e.value, e.itemLines = value, nil
		return
	}
	if i, ok := key.(int); ok {
		key = int64(i)
	}
	m.add(entry{key: key, value: value})
}

// Adopt gives key the value and position that it has in from, which must hold
// it. The value is shared, not copied.
func (m *Map) Adopt(from *Map, key any) {
	adopted := *from.find(key)
	if e := m.find(key); e != nil {
		adopted.key = e.key
		*e = adopted
		return
	}
	m.add(adopted)
}

// Rename moves the value and position of key, if present, to another key.
func (m *Map) Rename(key, to any) {
	if e := m.find(key); e != nil {
		moved := NewMap()
		moved.add(entry{to, e.value, e.at, e.itemLines})
		m.Delete(key)
		m.Adopt(moved, to)
	}
}

// Delete removes key if it is present.
func (m *Map) Delete(key any) {
	if m.find(key) != nil {
		m.DeleteFunc(func(other, _ any) bool { return Equal(key, other) })
	}
}

// DeleteFunc removes the keys for which drop returns true.
func (m *Map) DeleteFunc(drop func(key, value any) bool) {
	before := len(m.entries)
	m.entries = slices.DeleteFunc(m.entries, func(e entry) bool { return drop(e.key, e.value) })
	if len(m.entries) < before {
		clear(m.index)
		for i, e := range m.entries {
			m.index[identity(e.key)] = i
		}
	}
}

// All yields the keys and values in order. The loop may change values, but
// must not delete keys.
func (m *Map) All() iter.Seq2[any, any] {
	return func(yield func(any, any) bool) {
		for i := range m.Len() {
			if !yield(m.entries[i].key, m.entries[i].value) {
				return
			}
		}
	}
}

// Clone returns a copy of m that shares nothing with it.
func (m *Map) Clone() *Map {
	out := &Map{entries: make([]entry, 0, m.Len()), index: make(map[any]int, m.Len())}
	for i := range m.Len() {
		out.add(m.entries[i].clone())
	}
	return out
}

// Merge returns over merged into base. Mappings merge at every depth, and any other value replaces the one in base,
// even a list or nil. The result shares nothing with either.
func Merge(base, over *Map) *Map {
	out := base.Clone()
	out.overlay(over)
	return out
}

func (m *Map) overlay(over *Map) {
	for i := range over.Len() {
		upper := over.entries[i]
		lower := m.find(upper.key)
		if lower == nil {
			m.add(upper.clone())
			continue
		}
		lowerMap, lowerIsMap := lower.value.(*Map)
		upperMap, upperIsMap := upper.value.(*Map)
		if lowerIsMap && upperIsMap {
			lowerMap.overlay(upperMap)
			continue
		}
		lower.value, lower.at, lower.itemLines = clone(upper.value), upper.at, upper.itemLines
	}
}

func (e entry) clone() entry {
	e.key, e.value = clone(e.key), clone(e.value)
	return e
}

func clone(v any) any {
	switch v := v.(type) {
	case *Map:
		return v.Clone()
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = clone(item)
		}
		return out
	case []string:
		return slices.Clone(v)
	case *big.Int:
		return new(big.Int).Set(v)
	}
	return v
}

// Equal compares two values as Python does: the order of keys is ignored, and
// 1, 1.0 and true are equal.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case *Map:
		b, ok := b.(*Map)
		if !ok || a.Len() != b.Len() {
			return false
		}
		for key, value := range a.All() {
			if other, ok := b.Get(key); !ok || !Equal(value, other) {
				return false
			}
		}
		return true
	}
	return identity(a) == identity(b)
}

// IsTrue reports whether Python takes v for true: it is not null, false, zero or empty.
func IsTrue(v any) bool {
	switch v := v.(type) {
	case *Map:
		return v.Len() > 0
	case []any:
		return len(v) > 0
	}
	return v != nil && v != "" && !Equal(v, false)
}

func (m *Map) find(key any) *entry {
	if m == nil {
		return nil
	}
	if i, ok := m.index[identity(key)]; ok {
		return &m.entries[i]
	}
	return nil
}

func (m *Map) add(e entry) {
	if m.index == nil {
		m.index = map[any]int{}
	}
	m.index[identity(e.key)] = len(m.entries)
	m.entries = append(m.entries, e)
}

// numberKey is the index key for NaN and for a big integer, which Go's == does not compare by value.
type numberKey string

// identity returns a key's form for the index. Keys that are equal in Python, such as 1, 1.0 and true, get the same one.
func identity(key any) any {
	switch k := key.(type) {
	case int:
		return int64(k)
	case bool:
		if k {
			return int64(1)
		}
		return int64(0)
	case *big.Int:
		if k.IsInt64() {
			return k.Int64()
		}
		return numberKey(k.String())
	case float64:
		if math.IsNaN(k) {
			return numberKey("nan")
		}
		if k == math.Trunc(k) && !math.IsInf(k, 0) {
			whole, _ := big.NewFloat(k).Int(nil)
			return identity(whole)
		}
	}
	return key
}
