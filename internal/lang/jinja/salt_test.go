package jinja

import (
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml/judge"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

type trial struct {
	Source string          `json:"source"`
	Env    map[string]bool `json:"env"`
}

func (c trial) render() (*Output, error) {
	return Render(c.Source, Options{TrimBlocks: c.Env["trim_blocks"], LstripBlocks: c.Env["lstrip_blocks"]})
}

// supported returns the templates in testdata: one on each line, with ⏎ for a newline.
func supported(t *testing.T) []trial {
	data, err := os.ReadFile("testdata/supported.txt")
	if err != nil {
		t.Fatal(err)
	}
	var trials []trial
	for line := range strings.Lines(string(data)) {
		trials = append(trials, trial{Source: strings.ReplaceAll(strings.TrimSpace(line), "⏎", "\n")})
	}
	return trials
}

// grammar makes random templates. Each <rule> becomes one of its choices, and
// the first choice of a rule is the one that ends soonest.
var grammar = map[string][]string{
	"body": {"<out>", "<tag><tag>", "<tag><tag><tag>"},
	"out":  {"{{ <var>|d('-') }}", "{{ <any> }}", "{{<sign> <any> <trim>}}"},
	"tag": {
		"<out>", "<out>", "<space>", "x<space>", "<space>{#<sign> c <sign>#}<space>", "<open>raw <trim>%}<space>{{<space><open>endraw<close>",
		"<open>set <var> = <any><close>", "<open>set <var><close><body><open>endset<close>", "<open>set ns.n = <int><close>",
		"<open>if <bool><close><body><open>endif<close>", "<open>if <any><close><body><open>elif <bool><close><body><open>else<close><body><open>endif<close>",
		"<open>for <var> in <seq><close><body><inloop><open>endfor<close>", "{% for <var> in <seq> if <bool> %}<inloop><body>{% else %}<body>{% endfor %}",
		"{% for a, b in <dict>.items() %}<body>{% endfor %}", "{% do l.append(<int>) %}", "{% do d.update(<dict>) %}",
		"{% macro m(a, c=<any>) %}<body>{% endmacro %}<body>{{ m(<any>) }}",
	},
	"inloop": {"", "{{ loop.index }}", "{{ loop.last }}", "{{ loop.revindex }}", "{% if <bool> %}{% break %}{% endif %}", "{% if <bool> %}{% continue %}{% endif %}x"},
	"open":   {"{% ", "<space>{%<sign> "},
	"close":  {" %}", " <sign>%}<space>"},
	"sign":   {"", "", "-", "+"},
	"trim":   {"", "-"},
	"space":  {"", " ", "\n", "\n  ", " \n\n\t", "\u00a0"},
	"var":    {"a", "b", "c"},
	"any": {
		"<int>", "<str>", "<str>", "<bool>", "<list>", "<dict>", "<float>", "none", "<var>|default(<any>)", "(<any>, <any>)", "(<any> if <bool> else <any>)",
		"(<any> or <any>)", "(<any> and <any>)", "<list>[<int>]|d", "<dict>.get(<str>)", "<any>|<filter>", "<any> <op> <any>", "(<any>)|json",
	},
	"filter": {"length", "string", "tojson", "upper", "capitalize", "trim", "reverse", "list", "first", "last", "min", "max", "int", "join", "sort", "dictsort", "indent"},
	"op":     {"+", "-", "*", "/", "//", "%", "**", "~", "==", "!=", "<", ">=", "in", "not in", "and", "or"},
	"int":    {"2", "0", "1", "3", "-1", "-7", "10", "ns.n", "<int> <arith> <int>", "(<int> <arith> <int>)", "(<seq>|list|length)", "(<str>|int)", "-<int>"},
	"arith":  {"+", "-", "*", "//", "%", "**"},
	"float":  {"1.5", "0.1", "1e15", "2.5e-4", "-0.0", "(<int>) / 3", "(<float> * <float>)", "(<float> - <int>)"},
	"str": {
		"'a'", "''", "'B c'", "'-12'", "' 4.5 '", `"it's"`, `'é\\'`, `'x\n\ny\n'`, "'<&>'", "(<any> ~ <any>)", "(<str> + <str>)", "<str>[<bound>:<bound>:<bound>]",
		"('%<flag><width><verb>' % (<any>,))", "('%<flag><width>d' % (<int>))", "('%s %.1f'|format(<any>, <float>))", "'{:<align><flag><width><verb>}'.format(<any>)",
		"'{:<align><width>}'.format(<any>)", "<str>.zfill(<int>)", "<str>.replace(<str>, <str>)", "(<seq>|join(<str>))", "(<str>|indent(<int>, <bool>))", "(<any>|tojson)",
	},
	"flag":  {"", "0", "-"},
	"width": {"", "5"},
	"verb":  {"s", "d", "x", "f", ".2f"},
	"align": {"", "<", ">", "0>"},
	"bound": {"", "", "<int>"},
	"bool":  {"true", "false", "(<var> is defined)", "(<int> < <int>)", "(<str> <= <str>)", "(<any> == <any>)", "(<any> in <seq>)", "(not <any>)", "((<any>) is <test>)"},
	"test":  {"none", "string", "number", "mapping", "even", "not odd", "divisibleby(3)", "equalto(<any>)"},
	"list":  {"l", "[]", "[<any>, <any>]", "[<int>, <int>, <int>]", "([<str>, <str>, <str>]|sort(<bool>))", "(<seq>|list)", "<list>[<bound>:<bound>:<bound>]", "<str>.split()", "<str>.split(<str>, <int>)"},
	"seq":   {"<list>", "<str>", "<dict>", "range(<int>)", "range(<int>, <int>, <int>)", "<dict>.values()", "(<dict>|dictsort)", "(<list>|reverse)", "(<seq>|map('string'))"},
	"dict":  {"d", "{}", "{<str>: <any>, <str>: <any>}", "{<int>: <any>}", "dict(<dict>, k=<any>)"},
}

var rule = regexp.MustCompile(`<[a-z]+>`)

func expand(r *rand.Rand, text string, depth int) string {
	return rule.ReplaceAllStringFunc(text, func(name string) string {
		choices := grammar[strings.Trim(name, "<>")]
		if depth > 3+r.IntN(6) {
			choices = choices[:1]
		}
		return expand(r, choices[r.IntN(len(choices))], depth+1)
	})
}

// randomTrials returns n random templates that Render accepts.
func randomTrials(seed uint64, n int) []trial {
	const prelude = "{% set l, d, ns = [3, 1], {'z': 1, 'a': 'b'}, namespace(n=1) %}"
	r := rand.New(rand.NewPCG(seed, seed))
	var trials []trial
	for len(trials) < n {
		quarter := 4 * len(trials) / n
		c := trial{
			Source: prelude + expand(r, []string{"{{ <any> }}{{ <str> }}", "<tag><tag><space>"}[len(trials)%2], 0),
			Env:    map[string]bool{"trim_blocks": quarter%2 == 1, "lstrip_blocks": quarter > 1},
		}
		if _, err := c.render(); err == nil {
			trials = append(trials, c)
		}
	}
	return trials
}

func TestRenderAgreesWithSaltOnEachSalt(t *testing.T) {
	testenv.EachSalt(t, func(t *testing.T, i int, version string) {
		trials := append(supported(t), randomTrials(uint64(i), 300)...)
		for i, verdict := range judge.Ask(t, version, "jinja", trials) {
			if out, err := trials[i].render(); err != nil {
				t.Errorf("%q: %v", trials[i].Source, err)
			} else if verdict.Error != "" || out.Text != verdict.Result {
				t.Errorf("%q with %v\n ours: %q\n Salt: %q %.200s", trials[i].Source, trials[i].Env, out.Text, verdict.Result, verdict.Error)
			}
		}
	})
}

// A name that Salt defines must not pass for an undefined one.
func TestSaltsNamesAreKnown(t *testing.T) {
	t.Parallel()
	verdict := judge.Ask(t, testenv.NewestSalt, "jinja", []trial{{Source: "{{ show_full_context().keys()|join(' ') }}"}})[0]
	names := strings.Fields(verdict.Result)
	if len(names) < 10 {
		t.Fatalf("Salt listed %+v", verdict)
	}
	for _, name := range names {
		if out, err := Render("{{ "+name+" is defined }}", Options{}); err == nil && out.Text != "True" {
			t.Errorf("%s is taken for undefined", name)
		}
	}
}
