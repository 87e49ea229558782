package jinja

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

func (r *run) unary(op string, v any) any {
	if f, ok := v.(float64); ok {
		if op == "-" {
			return -f
		}
		return f
	}
	return r.integer(op, 0, as[int64](r, v, "the sign "+op))
}

func (r *run) binary(op string, a, b any) any {
	if op == "~" {
		return r.concat(r.printed(a), r.printed(b))
	}
	r.defined(a)
	r.defined(b)
	switch a := a.(type) {
	case string:
		if op == "%" {
			return r.percentFormat(a, b)
		}
		if b, ok := b.(string); ok && op == "+" {
			return r.concat(a, b)
		}
		if b, ok := b.(int64); ok && op == "*" {
			return r.repeat(a, b)
		}
	case *list:
		if b, ok := b.(*list); ok && op == "+" {
			r.spend(len(a.items) + len(b.items))
			return &list{slices.Concat(a.items, b.items)}
		}
	case int64:
		if b, ok := b.(int64); ok && op != "/" {
			return r.integer(op, a, b)
		}
	}
	if isNumber(a) && isNumber(b) {
		switch x, y := r.float(a), r.float(b); op {
		case "+":
			return r.finite(x + y)
		case "-":
			return r.finite(x - y)
		case "*":
			return r.finite(x * y)
		case "/":
			if y == 0 {
				panic(r.fail("division by zero"))
			}
			return r.finite(x / y)
		}
	}
	panic(r.refuse("%s between %s and %s", op, kind(a), kind(b)))
}

func (r *run) concat(a, b string) string {
	r.spendText(len(a) + len(b))
	return a + b
}

func (r *run) repeat(text string, times int64) string {
	times = min(max(times, 0), maxText+1)
	r.spendText(int(min(int64(len(text))*times, maxText+1)))
	return strings.Repeat(text, int(times))
}

func (r *run) integer(op string, a, b int64) int64 {
	x, y := big.NewInt(a), big.NewInt(b)
	switch op {
	case "+":
		x.Add(x, y)
	case "-":
		x.Sub(x, y)
	case "*":
		x.Mul(x, y)
	case "**":
		if a < 0 || b < 0 { // For a negative base, Jinja's answer depends on how it optimises.
			panic(r.refuse("** with a negative number"))
		}
		if a > 1 && b > 63 {
			panic(r.overflow())
		}
		x.Exp(x, y, nil)
	default:
		if b == 0 {
			panic(r.fail("division by zero"))
		}
		// Python rounds a quotient down, and Go towards zero.
		x.Quo(x, y)
		rest := a % b
		if rest != 0 && (rest < 0) != (b < 0) {
			x.Sub(x, big.NewInt(1))
			rest += b
		}
		if op == "%" {
			return rest
		}
	}
	if !x.IsInt64() {
		panic(r.overflow())
	}
	return x.Int64()
}

func (r *run) overflow() *Error { return r.refuse("an integer of more than 64 bits") }

func isNumber(v any) bool {
	switch v.(type) {
	case int64, float64:
		return true
	}
	return false
}

func (r *run) float(v any) float64 {
	n, ok := v.(int64)
	if !ok {
		return as[float64](r, v, "a float's format")
	}
	if n > 1<<53 || n < -1<<53 {
		panic(r.refuse("using %d as a float", n))
	}
	return float64(n)
}

func (r *run) finite(f float64) float64 {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		panic(r.refuse("a float that is not finite"))
	}
	return f
}

func (r *run) compare(op string, a, b any) bool {
	r.defined(a)
	r.defined(b)
	switch op {
	case "==", "!=":
		return r.equal(a, b, 0) == (op == "==")
	case "in", "not in":
		return r.contains(b, a) == (op == "in")
	}
	return strings.Contains(op, [...]string{"<", "=", ">"}[r.order(a, b, 0)+1])
}

func (r *run) equal(a, b any, depth int) bool {
	if text, ok := a.(string); ok {
		r.spendText(len(text))
	}
	if r.descend(depth); isScalar(a) && isScalar(b) {
		return saltyaml.Equal(a, b)
	}
	for _, v := range []any{a, b} {
		switch v.(type) {
		case nil, bool, int64, float64, string, *list, tuple, *dict:
		default:
			panic(r.refuse("comparing %s", kind(r.defined(v))))
		}
	}
	if kind(a) != kind(b) || r.length(a) != r.length(b) {
		return false
	}
	m, ok := a.(*dict)
	if !ok {
		return slices.EqualFunc(r.items(a), r.items(b), func(x, y any) bool { return r.equal(x, y, depth+1) })
	}
	for key, value := range m.All() {
		if other, ok := b.(*dict).Get(r.key(key)); !ok || !r.equal(value, other, depth+1) {
			return false
		}
	}
	return true
}

// order returns -1, 0 or 1.
func (r *run) order(a, b any, depth int) int {
	r.descend(depth)
	if kind(a) == kind(b) {
		switch a := a.(type) {
		case int64:
			return cmp.Compare(a, b.(int64))
		case string:
			return strings.Compare(a, as[string](r, b, "ordering"))
		case *list, tuple:
			return slices.CompareFunc(r.items(a), r.items(b), func(x, y any) int { return r.order(x, y, depth+1) })
		}
	}
	if !isNumber(a) || !isNumber(b) {
		panic(r.refuse("ordering %s and %s", kind(r.defined(a)), kind(r.defined(b))))
	}
	return cmp.Compare(r.float(a), r.float(b))
}

func (r *run) contains(container, v any) bool {
	switch container := container.(type) {
	case string:
		r.spendText(len(container))
		return strings.Contains(container, as[string](r, v, "searching text"))
	case *dict:
		_, found := container.Get(r.key(v))
		return found
	case view:
		r.key(v) // Python hashes what it looks for among keys.
	}
	_, found := keep(r.iterate(container), func(item any) bool { return r.equal(item, v, 0) })()
	return found
}
