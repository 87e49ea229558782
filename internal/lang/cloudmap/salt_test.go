package cloudmap

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml/judge"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

// writtenCases returns the configurations in testdata by name, and the default files.
func writtenCases(t testing.TB) (cases map[string]files, defaults files) {
	archive, err := txtar.ParseFile("testdata/same.txtar")
	if err != nil {
		t.Fatal(err)
	}
	cases = map[string]files{}
	for _, file := range archive.Files {
		name, rest, _ := strings.Cut(file.Name, "/")
		cases[name] = cases[name].with(files{rest: string(file.Data)})
	}
	defaults = cases["default"]
	delete(cases, "default")
	for name, c := range cases {
		cases[name] = defaults.with(c)
	}
	return cases, defaults
}

type generator struct{ *rand.Rand }

// pick favours its first choices: the last ones are mistakes.
func (g generator) pick(choices ...string) string {
	return choices[min(g.IntN(len(choices)), g.IntN(len(choices)), g.IntN(len(choices)))]
}

// settings returns a mapping whose keys often meet those of another.
func (g generator) settings(depth int, more ...string) string {
	pairs := more
	for _, key := range []string{"minion", "grains", "size", "map_grains"} {
		if g.IntN(2+len(key)/10*6) > 0 {
			continue
		}
		value := g.pick("1", "a", "[1, 2]", "[2, {a: 3}]", "yes", "null")
		if depth > 0 && (key != "size" && g.IntN(25) > 0 || g.IntN(3) == 0) {
			value = g.settings(depth - 1)
		}
		pairs = append(pairs, key+": "+value)
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}

func (g generator) configuration() files {
	c := files{}
	define := func(kind, name, value string) {
		for _, i := range g.Perm(4)[:1+g.IntN(4)/3] {
			c[[]string{kind, kind + ".d/a.conf", kind + ".d/b.conf", "more/" + kind}[i]] += name + ": " + value + "\n"
			value = strings.ReplaceAll(strings.ReplaceAll(value, "[1, 2]", "[3, 1]"), "size: a", "other: b")
		}
	}
	for _, kind := range []string{"cloud.providers", "cloud.profiles"} {
		c[kind] = "include: " + path.Join("more", kind) + "\n"
	}
	define("cloud.providers", "p", g.settings(3, "driver: d"))
	define("cloud.providers", "q", g.settings(3, g.pick("extends: 'p:d'", "driver: d", "driver: d, extends: 'p:d'", "driver: d, extends: 'r:e'")))
	define("cloud.providers", "r", g.pick("["+g.settings(3, "driver: e")+", "+g.settings(3, g.pick("driver: d", "extends: 'p:d'", "extends: 'q:d'"))+"]", g.settings(3, "driver: e")))

	define("cloud.profiles", "x", g.settings(3, "provider: "+g.pick("p", "q", "r", "'p:d'", "nope")))
	define("cloud.profiles", "y", g.settings(3, g.pick("extends: x", "provider: r", "extends: x, provider: 'q:d'", "extends: z, provider: q", "extends: nope")))
	define("cloud.profiles", "z", g.settings(3, g.pick("extends: x, provider: r", "extends: y", "provider: q", "extends: z, provider: p")))

	for _, i := range g.Perm(3)[:1+g.IntN(3)] {
		c["map"] += "xyz"[i:i+1] + ":\n"
		form := g.pick("  - ", "  ")
		for _, n := range g.Perm(6)[:1+g.IntN(3)] {
			var more []string
			if g.IntN(4) == 0 {
				more = append(more, "provider: "+g.pick("'q:d'", "'r:e'", "'p:d'", "'r:d'", "p"))
			}
			c["map"] += fmt.Sprintf("%sn%d%s\n", form, n, g.pick(": "+g.settings(3, more...), ": "+g.settings(3), ": {}", ":"))
		}
	}
	return c
}

func parseJSON(t *testing.T, text string) map[string]any {
	t.Helper()
	var v map[string]any
	dec := json.NewDecoder(strings.NewReader(text))
	dec.UseNumber()
	if err := dec.Decode(&v); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return v
}

func TestLoadAgreesWithSaltCloudOnEachSalt(t *testing.T) {
	const randomCases = 40
	written, _ := writtenCases(t)
	testenv.EachSalt(t, func(t *testing.T, seed int, version string) {
		cases := slices.Collect(maps.Values(written))
		g := generator{rand.New(rand.NewPCG(uint64(seed), 7))}
		for range randomCases {
			cases = append(cases, g.configuration())
		}
		var dirs []string
		for _, c := range cases {
			dirs = append(dirs, c.write(t))
		}

		results := 0
		for i, verdict := range judge.Ask(t, version, "cloud", dirs) {
			got, err := Load(Options{ConfigDir: dirs[i], MapFile: filepath.Join(dirs[i], "map"), IncludeSecrets: true})
			if err != nil && verdict.Error != "" && i >= len(written) {
				continue
			}
			results++
			if err != nil || verdict.Error != "" || !reflect.DeepEqual(parseJSON(t, got.JSON), parseJSON(t, verdict.Result)) {
				t.Errorf("%s\nours: %+v %v\nSalt: %+v", cases[i], got, err, verdict)
			}
		}
		if results < len(written)+randomCases/3 {
			t.Errorf("only %d of %d cases had a result to compare", results, len(cases))
		}
	})
}
