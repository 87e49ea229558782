package saltyaml

import "testing"

func decoded(t *testing.T, text string) *Map {
	t.Helper()
	m, err := DecodeInline(text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// scribble changes every list and mapping in v.
func scribble(v any) {
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			scribble(item)
			v[i] = "changed"
		}
	case *Map:
		for _, value := range v.All() {
			scribble(value)
		}
		v.Set("changed", true)
	}
}

func TestMerge(t *testing.T) {
	base := decoded(t, "{a: {b: {c: 1}, l: [1, 2]}, n: {x: 1}, k: [{x: 1}]}")
	over := decoded(t, "{a: {b: {d: {e: 2}}, l: [{y: 3}]}, n: null, 80: {}}")
	before := oneLine([]any{base, over})
	merged := Merge(base, over)
	if got, want := oneLine(merged), `"a": {"b": {"c": 1, "d": {"e": 2}}, "l": [{"y": 3}]}|"n": null|"k": [{"x": 1}]|80: {}`; got != want {
		t.Errorf("got %s; want %s", got, want)
	}
	if scribble(merged); oneLine([]any{base, over}) != before {
		t.Errorf("changing the result changed its inputs: %s", oneLine([]any{base, over}))
	}
	if got := oneLine(Merge(nil, nil)); got != "{}" {
		t.Errorf("two nil Maps gave %s", got)
	}
}

func TestMapKeepsOrderAndPositions(t *testing.T) {
	m := decoded(t, "a: 1\n80: 2\nc:\n  - x\n  - y\nd: 4")
	m.Delete("a")
	m.Set(80, []string{"x"})
	m.Rename("d", "e")
	m.Set("a", 5)
	if got, want := oneLine(m), `80: ["x"]|"c": ["x", "y"]|"e": 4|"a": 5`; got != want {
		t.Errorf("got %s; want %s", got, want)
	}
	if got := [...]int{m.Position(80).Line, m.ItemPosition("c", 1).Line, m.Position("e").Line, m.Position("a").Line}; got != [...]int{2, 5, 6, 0} {
		t.Errorf("lines are %v", got)
	}
}
