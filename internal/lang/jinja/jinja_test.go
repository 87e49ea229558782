package jinja

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestErrorsNameTheCauseAndLine(t *testing.T) {
	t.Parallel()
	const doubled = "{% set ns = namespace(v=[1]) %}{% for i in range(60) %}{% set ns.v = [ns.v, ns.v] %}{% endfor %}"
	for source, want := range map[string]string{
		// Outside the subset.
		"{% include 'x' %}":                     `the tag "include" is outside`,
		"{% import_yaml 'x' as y %}":            `the tag "import_yaml" is outside`,
		"{% if false %}{{ 1|yaml }}{% endif %}": `the filter "yaml" (use "json") is outside`,
		"{{ 1 is lower }}":                      `the test "lower" is outside`,
		"{{ salt['cmd.run']('id') }}":           `the name "salt" is outside`,
		"{{ opts is defined }}":                 `the name "opts" is outside`,
		"{{ [1].pop() }}":                       `the method "pop" of a list is outside`,
		"{{ 'a'.title|default(1) }}":            `the attribute "title" of text is outside`,
		"{{ {'items': 1}.items }}":              ".items names a method",
		"{{ '%r' % 1 }}":                        `the format "%r" is outside`,
		"{{ '{!r}'.format(1) }}":                `the format "{!r}" is outside`,
		"{{ range(3) }}":                        "a range (without |list) as text is outside",
		"{{ '<' + 1|json }}":                    "+ between text and the result of |json is outside",
		"{{ 'ß'|upper }}":                       "not ASCII is outside",
		"{{ 2 ** 63 }}":                         "more than 64 bits is outside",
		"{{ 0x1e }}":                            "the number 0x1e is outside",
		"{{ {'a': 'x\\n'} }}":                   "a control character",
		"{% for i in [] %}{% continue %}{% else %}{% endfor %}":          "else on a loop with break or continue is outside",
		"{% for i in [1] %}{{ grains }}{% endfor %}{% set grains = 1 %}": `the built-in "grains"`,

		// Wrong in Salt too.
		"{{ nope }}":                  "nope is undefined",
		"{% if nope %}{% endif %}":    "nope is undefined",
		"{{ grains['id'] }}":          `the key "id" is undefined`,
		"{{ 1 % 0 }}":                 "division by zero",
		"{{ '%s %s' % (1,) }}":        "more fields than values",
		"{% for i in [] %}\n\n":       "for has no endfor",
		"{% if 1 %}{% endfor %}":      "endfor does not belong",
		"{{ a }\n\n":                  "{{ is closed by something other than }}",
		"{{ 1 'hunter2' }}":           "expected }}, found a string",
		"{% set a, b = [1] %}":        "cannot unpack 1 values into 2 names",
		"{{ 'a: b: c'|load_yaml }}":   "load_yaml: in its text, line 1",
		"{% break %}":                 "directly in a for loop",
		"{{ [1]|join(attribute=1) }}": `join does not take the argument "attribute"`,

		// Limits.
		"{{ range(100001)|length }}": "limit of 100000 numbers",
		"{% for i in range(99999) %}{% for j in range(99999) %}{% endfor %}{% endfor %}": "limit of 5000000 steps",
		"{% for i in range(99999) %}{{ 'x' * 999 }}{% endfor %}":                         "limit of 8 MiB",
		"{{ 'xx' * 9223372036854775807 }}":                                               "limit of 8 MiB",
		"{{ ('x' * 99999).replace('', 'y' * 99999) }}":                                   "limit of 8 MiB",
		"{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}":                                "limit of 50 levels",
		"{% set l = [] %}{% do l.append(l) %}{{ l }}":                                    "contains itself",
		doubled + "{{ ns.v }}":                                                           "limit of 8 MiB",
		"{{ " + strings.Repeat("(", 9999) + " }}":                                        "limit of 100 levels",
		"{{ 1" + strings.Repeat("+1", 9999) + " }}":                                      "limit of 100 levels",
		strings.Repeat("{% for i in [1] %}", 9999):                                       "limit of 20 levels",
	} {
		_, err := Render("a\n{# b\n#}"+source, Options{})
		if err == nil || !strings.HasPrefix(err.Error(), "line 3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q gave %v; want %q on line 3", source, err, want)
		}
	}
}

func TestSourceLine(t *testing.T) {
	out, err := Render("a:\n{%- for i in [1, 2] %}\n  - b{{ i }}\n  {{ 'c\\nd' }}\n{%- endfor %}\n  {# x\n#}e\n", Options{})
	if err != nil {
		t.Fatal(err)
	}
	var lines []int
	for i := range strings.Count(out.Text, "\n") {
		lines = append(lines, out.SourceLine(i+1))
	}
	if want := []int{1, 3, 4, 4, 3, 4, 4, 7}; !slices.Equal(lines, want) {
		t.Errorf("%q comes from lines %v; want %v", out.Text, lines, want)
	}
}

func TestDamagedTemplatesFailCleanly(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(3, 3))
	for _, c := range supported(t) {
		for range 40 {
			from := r.IntN(len(c.Source))
			source := c.Source[:from] + c.Source[min(len(c.Source), from+1+r.IntN(1<<r.IntN(9))):]
			_, err := Render(source, Options{})
			if fault, ok := errors.AsType[*Error](err); err != nil && (!ok || fault.Line < 1 || strings.Contains(fault.Cause, "%!")) {
				t.Errorf("%q gave %v", source, err)
			}
		}
	}
}
