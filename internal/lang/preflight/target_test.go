package preflight

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml/judge"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

// randomTarget returns a matcher and a target, which is often malformed.
func randomTarget(r *rand.Rand) (matcher, target string) {
	pick := func(words string) string {
		choices := strings.Fields(words)
		return choices[r.IntN(len(choices))]
	}
	pattern := func() string {
		return pick(`web web WEB db w* * ?eb [!d]* w[a-f]b web1 Web1 web1,db a*b a/b true 80 8? 1.5 none role 0:web a:b é x|r* (web|db) w.+ ^we eb web$ \d+ \D (?i)web ^* )w( db|r`)
	}
	data := func() string {
		return pick(`role role roles app:role app:roles app app:extra odd odd:a on port ratio nothing path accent os * app:* mixed empty`) + ":" + pattern()
	}
	word := func() string {
		if r.IntN(3) == 0 {
			return pick(`L@ E@ L@ E@ N@ R@ G@ G;@ S@`)[:2*r.IntN(2)] + pattern()
		}
		return pick(`G@ G@ G@ P@ I@ J@`) + data()
	}
	switch r.IntN(5) {
	case 0:
		return pick(`grain grain_pcre pillar pillar_pcre`), data()
	case 1:
		return pick(`glob pcre list`), pattern()
	}
	words := strings.Fields(strings.ReplaceAll(pick(`_ not+_ _+and+_ _+or+_ _+not+_ _+or+_+and+_ not+_+or+_ not+(+_+or+_+) (+_+or+_+)+and+not+_`), "+", " "))
	if r.IntN(5) == 0 {
		at := r.IntN(len(words))
		words[at] = pick(`and or not ( ) _`) + " " + words[at]
	}
	for target = strings.Join(words, " "); strings.Contains(target, "_"); {
		target = strings.Replace(target, "_", word(), 1)
	}
	return "compound", target
}

func TestSaltAgreesWithEachCertainAnswerOnATargetOnEachSalt(t *testing.T) {
	ours, err := saltyaml.DecodeInline(`{role: Web, roles: [web, db], app: {role: web, roles: [db]}, odd: {"a:b": 1, a: c}, "on": true, port: 80,
  ratio: 1.5, nothing: null, path: a/b, accent: É, mixed: [{role: web}, 80], empty: []}`)
	if err != nil {
		t.Fatal(err)
	}
	guests, err := saltyaml.DecodeInline(`{os: web, role: db, app: {extra: web, web: 1}}`)
	if err != nil {
		t.Fatal(err)
	}
	all := asJSON(t, saltyaml.Merge(guests, ours))
	known, whole := minion{id: "web1", grains: ours, pillar: ours}, map[string]any{"id": "web1", "grains": all, "pillar": all}

	testenv.EachSalt(t, func(t *testing.T, i int, version string) {
		r := rand.New(rand.NewPCG(uint64(i), 1))
		var cases []map[string]any
		var want []string
		for range 6000 {
			matcher, target := randomTarget(r)
			if word, certain := map[answer]string{yes: "yes", no: "no"}[known.match(matcher, target)]; certain {
				cases, want = append(cases, map[string]any{"minion": whole, "matcher": matcher, "target": target}), append(want, word)
			}
		}
		seen := map[string]int{}
		for i, verdict := range judge.Ask(t, version, "target", cases) {
			// If Salt crashes on a target, it runs nothing, so no answer is wrong.
			if seen[verdict.Result]++; verdict.Error == "" && verdict.Result != want[i] {
				t.Errorf("%s %q: ours is %s, and Salt's %s", cases[i]["matcher"], cases[i]["target"], want[i], verdict.Result)
			}
		}
		if seen["yes"] < 500 || seen["no"] < 500 {
			t.Errorf("too few answers were compared: %v", seen)
		}
	})
}
