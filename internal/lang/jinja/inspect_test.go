package jinja

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml/judge"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

// wholeGrammar has each construct of Jinja and of Salt's extensions.
var wholeGrammar = []string{
	`{{ a.b.0.1[1:2, ::3][:](1, k=2, *c, **d,) | e.f(1) is not g 3 }}`,
	`{{ -a ** +b // 0x1F % 1_000 ~ 1.5e-3 if not c not in [1,] and d else {'a': (1,), "b" 'c': ()} }}{{ 1if é else 2, }}`,
	`{{ '\d\x41\u00e9\N{DASH SYMBOL}\0 }} %}' }}{{ {'a': {'b': 1}} }}`,
	`{% if a: %}{% elif b, c %}{% else %}{% endif %}`,
	`{% for a, (b, c) in d, e if f recursive %}{% break %}{% continue %}{% else %}{% endfor %}`,
	`{% set a, b = 1, 2 %}{% set ns.a = 1 %}{% set c | trim | indent(2) %}{% endset %}{% do a.b(), c %}{% print a, b %}`,
	`{% with a = 1, b = 2 %}{% endwith %}{% with %}{% endwith %}{% autoescape false %}{% endautoescape %}`,
	`{% macro m(a, b=1) %}{% endmacro %}{% call(a) m() %}{% endcall %}{% filter upper | trim %}{% endfilter %}`,
	`{% extends 'a' %}{% block b scoped %}{% endblock b %}`,
	`{% include ['a', b] ignore missing without context %}{% import a ~ 'b' as c with context %}{% from 'a' import b as c, d, with context %}`,
	`{% import_yaml 'a' as b %}{% import_json 'a' as b with context %}{% import_text 'a' as b %}{% profile as 'a' %}{% endprofile %}`,
	`{% load_yaml as a %}{% endload %}{% load_json as a %}{% endload %}{% load_text as a %}{% endload %}`,
	`{%- raw -%} {{ {% {# {%+ endraw +%}{#- {{ -#}{{- a -}}{%+ if a +%}{% endif -%}`,
	`a {#`,
}

func TestInspectRefusesOnlyWhatJinjaRefuses(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 1))
	sources := append([]string{}, wholeGrammar...)
	for range 5000 {
		source, other := wholeGrammar[r.IntN(len(wholeGrammar))], wholeGrammar[r.IntN(len(wholeGrammar))]
		at, from := r.IntN(len(source)-2), r.IntN(len(other)-3)
		sources = append(sources, strings.ToValidUTF8(source[:at]+other[from:from+r.IntN(4)]+source[at+r.IntN(3):], ""))
	}
	invalid, missed := 0, 0
	for i, verdict := range judge.Ask(t, testenv.NewestSalt, "jinja_syntax", sources) {
		_, err := Inspect(sources[i], Options{})
		_, refused := errors.AsType[*SyntaxError](err)
		if refused && verdict.Error == "" || i < len(wholeGrammar) && (err != nil || verdict.Error != "") {
			t.Errorf("%s\n ours: %v\n Jinja: %s", sources[i], err, verdict.Error)
		}
		if verdict.Error != "" {
			if invalid++; !refused {
				missed++
			}
		}
	}
	if missed > invalid/20 {
		t.Errorf("missed %d of %d faults", missed, invalid)
	}
}

func TestInspectNamesTheFault(t *testing.T) {
	for source, want := range map[string]SyntaxError{
		"\n{% if a %}\n\n":               {2, "{% if %} has no {% endif %}", ""},
		"{% for a in b %}\n{% endif %}":  {2, "expected {% endfor %} for the {% for %} on line 1", "endif"},
		"{% endif %}":                    {1, "this tag belongs to no open block", "endif"},
		"{% elseif a %}":                 {1, "neither Jinja nor Salt has this tag", "elseif"},
		"{{ a }\n":                       {1, `expected "}}"`, "}"},
		"{{ a\nb: it's":                  {2, `expected "}}" in the tag that opens on line 1`, "b"},
		"{{ a 'secret' }}":               {1, `expected "}}"`, ""},
		"{{ “a” }}":                      {1, "expected a value", "“"},
		"\n{{ 'C:\\users' }}":            {2, "a backslash in a string starts an incomplete escape; write it twice", ""},
		"{% set a = {'b': 1 'c': 2} %}":  {1, `expected a comma or "}"`, ""},
		"a\necho ${#list[@]}\nand so on": {2, "{# has no #}", ""},
	} {
		_, err := Inspect(source, Options{})
		if got, _ := errors.AsType[*SyntaxError](err); got == nil || *got != want {
			t.Errorf("%q: got %#v", source, got)
		}
	}
}

func TestInspectIsBounded(t *testing.T) {
	for _, source := range []string{"{{ " + strings.Repeat("(", 100_000), strings.Repeat("{% if a %}", 1000), "{% raw\u00a0%}{% endraw %}"} {
		if _, err := Inspect(source, Options{}); !errors.Is(err, ErrUndecided) {
			t.Errorf("%.20q: %v", source, err)
		}
	}
	loops := strings.Repeat("{% for a in b %} ", 60) + strings.Repeat("{% endfor %}", 60)
	if outline, err := Inspect(loops, Options{}); err != nil || !reflect.DeepEqual(outline.Lines, unknownLines()) {
		t.Errorf("got %v, %v", outline, err)
	}
}

func TestInspectListsCertainImports(t *testing.T) {
	outline, err := Inspect(`{% from 'a' import x %}{% if x %}{% import 'b' as y %}{% endif %}{% import 'c' ~ x as y %}
		{% macro m() %}{% include 'd' %}{% endmacro %}{% set z %}{% include 'e' ignore missing %}{% endset %}`, Options{})
	want := []Import{{Tag: "from", Name: "a", Line: 1, First: true}, {Tag: "include", Name: "e", Line: 2, Optional: true}}
	if err != nil || !reflect.DeepEqual(outline.Imports, want) {
		t.Errorf("got %+v, %v", outline, err)
	}
}

func TestInspectListsPossibleLines(t *testing.T) {
	// Each line is its number, indentation and text, with ? unless it is always written and ~ unless it is exact.
	for source, want := range map[string]string{
		"a\n{% if x %}\n  b\n{% endif %}\nc":                   "1:0:a 3:2:b? 5:0:c",
		"a\n{%- if x %}\n  b\n{%- endif %}\nc":                 "1:0:a 3:2:b? 5:0:c",
		"a{% if x %}b{% endif %}\n{{ c }}:":                    "1:0:ab~ 2:0:$:~",
		"{% if x %}#{% endif %}a":                              "1:0:#a?~ 1:0:a?",
		"{% if x %} {% endif %}a":                              "1:-1:a",
		"{% set x %}\na\n{% endset %}{# b #}\nc":               "4:0:c",
		"{% for x in y %}a{% break %}\n{% endfor %}b":          "1:0:aab?~ 2:0:b?",
		"{% extends 'parent' %}\na":                            "1:-1:$?~",
		"{% with %}\n{% raw %}{{ a{% endraw %}\n{% endwith %}": "2:0:{{ a",
	} {
		outline, err := Inspect(source, Options{})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, line := range outline.Lines {
			text := fmt.Sprintf("%d:%d:%s", line.Number, line.Indent, strings.ReplaceAll(line.Text, Unknown, "$"))
			got = append(got, text+map[bool]string{false: "?"}[line.Always]+map[bool]string{false: "~"}[line.Exact])
		}
		if got := strings.Join(got, " "); got != want {
			t.Errorf("%q: got %s, want %s", source, got, want)
		}
	}
}
