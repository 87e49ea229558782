package saltyaml

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml/judge"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

// typed spells a value as judge.py does.
func typed(v any) string {
	var parts []string
	switch v := v.(type) {
	case nil:
		return "none"
	case string:
		return fmt.Sprintf("s%x", v)
	case float64:
		if math.IsNaN(v) {
			return "nan"
		}
		return fmt.Sprintf("f%016x", math.Float64bits(v))
	case []any:
		for _, item := range v {
			parts = append(parts, typed(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case *Map:
		for key, value := range v.All() {
			parts = append(parts, typed(key)+":"+typed(value))
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
	return fmt.Sprint(v)
}

func mix(r *rand.Rand, most int, pieces ...string) string {
	var text strings.Builder
	for range 1 + r.IntN(most) {
		text.WriteString(pieces[r.IntN(len(pieces))])
	}
	return text.String()
}

func writtenDocuments() []string {
	docs := []string{
		"", "# only\n", "---\n", "a: 1\n---\nb: 2", "a: 1\n...\n", "%YAML 1.1\n---\na: 1", "\ufeffa: 1\r\nb: |\r\n  x\r\n  y\r\n",
		"a: 1\na: 2", "1: a\n1.0: b", "1: a\ntrue: b", "1: a\n'1': b", "~: a\nnull: b", "=: a", ".nan: a\n.nan: b", "[a]: b", "a:\n\tb: 1",
		"a: &x {p: 1, q: 2}\nb: {q: 3, <<: *x}", "a: &x {p: 1}\nb: &y {q: 1}\nc: {<<: [*x, *y], r: 1}",
		"a: &x {p: 1}\nb: &y {p: 2}\nc: {<<: [*x, *y]}", "a: &x {p: 1}\nb: &y {<<: *x, q: 2}\nc: {<<: *y, p: 3}",
		"a: {<<: {p: 1}, <<: {q: 2}}", "a: {<<: {1: a}, '1': b}", "a: {<<: 1}", "a: {<<: [1]}", "'<<': {a: 1}", "a: &x 1\nb: &x 2", "a: *x",
		"a: &x k\n*x : 1", "a: >-\n  x\n  y\n\n  z\nb: |+\n  x\n\n", `a: "\x41\u00e9\/\N\_\e\0"`, "a: 'it''s'", "a: x\n  y", "a: \x01",
		"a: [x:y, http://h/p, 22:22]", "a: {u: http://h/p?q=1&r=2}", `a: [what??, "\/?", \/, 'a?\/', "\\/"]`, "a: {b}", "a: [b: c]", "? a\n: b",
	}
	for scalar := range strings.FieldsSeq(`yes Yes YES yEs y n on Off ~ null nULL 0 00 0755 -0755 +010 089 0_7 0_07 0_ 0o17 0x1F 0x_ 0b101 -0b1_1
		1_000 22:22 -1:02:03 22:60 0:30 1:2.5 1e3 1.e+3 1.0e3 1.5e+3 .5 -.5 1. 01.5 .inf -.Inf .NaN -.nan 1.0e+999 -0.0 1.2.3 2026-01-02
		2026-01-02T03:04:05Z 9223372036854775807 9223372036854775808 -9223372036854775809 = << - . é`) {
		docs = append(docs, "a: "+scalar, "a: '"+scalar+"'", "a: !!str "+scalar)
	}
	return append(docs, `a: !!int "0755"`, "a: !!float 010", "a: !!bool 'yes'", "a: !!null x", "a: !!map {}", "a: !!seq []", "a: !x y", "a: !!int x")
}

func TestDecodeAgreesWithSalt(t *testing.T) {
	t.Parallel()
	docs := writtenDocuments()
	r := rand.New(rand.NewPCG(1, 1))
	for range 4000 {
		docs = append(docs, "a: "+mix(r, 6, "0", "0", "1", "7", "9", "59", "_", ".", ":", "-", "+", "e", "e+", "x", "b", "F"))
	}
	exact := len(docs)
	for range 8000 {
		docs = append(docs, mix(r, 10, "a: ", "b: ", "a", "1", "\n", "\n", "\n  ", " ", "- ", "[", "]", "{", "}", ", ", ":", "?", "'", `"`,
			"&x ", "*x", "<<: ", " #", "|", ">", "\n\t", "---\n"))
	}
	for i, verdict := range judge.Ask(t, testenv.NewestSalt, "yaml", docs) {
		v, err := Decode([]byte(docs[i]))
		// Among random punctuation, refusing what Salt reads does no harm.
		if err == nil && typed(v) != verdict.Result || err != nil && verdict.Error == "" && i < exact {
			t.Errorf("%q gave %s, %v; Salt gave %+v", docs[i], oneLine(v), err, verdict)
		}
	}
}

func randomValue(r *rand.Rand, depth int) any {
	switch kind := r.IntN(6 + depth); kind {
	case 0:
		return []any{nil, true, false, 0.0, 1e21, 1e-7, 5.0, math.Inf(-1), int64(math.MinInt64), strings.Repeat("é", 400)}[r.IntN(10)]
	case 1:
		return r.Int64() >> r.IntN(64)
	case 2:
		return new(big.Int).Lsh(big.NewInt(-3), 64+r.UintN(40))
	case 3:
		return math.Float64frombits(r.Uint64())
	case 4:
		return string([]rune{r.Int32N(0x100), r.Int32N(0xd800), 0x10000 + r.Int32N(0x100000)})
	case 5:
		return mix(r, 3, "", "yes", "0755", "<<", "=", " ", "\n", "\r", `\`, `"`, "'", ": ", "#", "{{ x }}", "\u0085", "\u2028", "\ufeff", "😀")
	case 6:
		list := []any{}
		for range r.IntN(4) {
			list = append(list, randomValue(r, depth-1))
		}
		return list
	}
	m := NewMap()
	for range r.IntN(4) {
		m.Set(randomValue(r, 0), randomValue(r, depth-1))
	}
	return m
}

func TestSaltReadsWhatEncodeWritesOnEachSalt(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(2, 2))
	var docs, want []string
	for range 2000 {
		v := randomValue(r, 4)
		docs, want = append(docs, string(Encode(v))), append(want, typed(v))
	}
	testenv.EachSalt(t, func(t *testing.T, _ int, version string) {
		for i, verdict := range judge.Ask(t, version, "yaml", docs) {
			if strings.ContainsFunc(docs[i], func(c rune) bool { return c > '~' }) {
				t.Errorf("%q is not ASCII", docs[i])
			}
			if v, err := Decode([]byte(docs[i])); verdict.Result != want[i] || typed(v) != want[i] {
				t.Errorf("%q: want %s; Salt read %+v, and we %s, %v", docs[i], want[i], verdict, typed(v), err)
			}
		}
	})
}
