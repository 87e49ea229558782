package preflight

import (
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml/judge"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

// saltsErrors returns, for each example, why Salt fails before its first state, or "".
func saltsErrors(t *testing.T, version string, all []example) []string {
	var cases []map[string]any
	for _, e := range all {
		run, dir := e.write(t)
		options := map[string]any{"file_roots": e.folders(dir, "salt"), "pillar_roots": e.folders(dir, "pillar"), "id": cmp.Or(run.MinionID, "web1")}
		for key, value := range map[string]string{"saltenv": run.Saltenv, "pillarenv": run.Pillarenv} {
			if value != "" {
				options[key] = value
			}
		}
		for key, value := range run.Settings.All() {
			options[key.(string)] = asJSON(t, value)
		}
		options["grains"] = asJSON(t, saltyaml.Merge(run.FileGrains, run.Grains))
		cases = append(cases, map[string]any{"options": options, "states": run.States, "pillar": asJSON(t, run.InlinePillar.Clone())})
	}
	var errors []string
	for _, verdict := range judge.Ask(t, version, "tree", cases) {
		errors = append(errors, verdict.Error)
	}
	return errors
}

func asJSON(t *testing.T, value any) json.RawMessage {
	encoded, err := saltyaml.AppendJSON(nil, value, false)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

// mutate makes a slip in one file of an example.
func mutate(r *rand.Rand, e example) example {
	slips := []string{"", "", " ", "\t", "\n", "x", ":", "- ", ".", "*", "#", "'", "{", "}", "{% if true %}", "{% endif %}", "{{ '' }}", "{#- -#}"}
	e.files = slices.Clone(e.files)
	file := &e.files[r.IntN(len(e.files))]
	text := string(file.Data) + "\n"
	lines, at := strings.SplitAfter(text, "\n"), r.IntN(len(text))
	switch line := r.IntN(len(lines)); r.IntN(6) {
	case 0:
		text = strings.Join(slices.Delete(lines, line, line+1), "")
	case 1:
		text = strings.Join(slices.Insert(lines, r.IntN(len(lines)), lines[line]), "")
	case 2:
		file.Name += ".old"
	default:
		text = text[:at] + slips[r.IntN(len(slips))] + text[at+r.IntN(2):]
	}
	file.Data = []byte(text)
	return e
}

// refusedMutations returns n changed examples, each of which Salt ran before and Check refuses now.
func refusedMutations(t *testing.T, seed uint64, good []example, n int) (refused []example) {
	r := rand.New(rand.NewPCG(seed, seed))
	for tries := 0; len(refused) < n; tries++ {
		if tries > 20*n {
			t.Fatalf("Check refuses only %d of %d mutations", len(refused), tries)
		}
		e := mutate(r, good[r.IntN(len(good))])
		if r.IntN(3) == 0 {
			e = e.with(crlf)
		}
		run, _ := e.write(t)
		if faults, _ := Check(run); len(faults) > 0 {
			e.want = []string{faults[0].Error()}
			refused = append(refused, e)
		}
	}
	return refused
}

func TestSaltFailsOnExactlyTheExamplesWithFaultsOnEachSalt(t *testing.T) {
	all := slices.DeleteFunc(examples(t), func(e example) bool { return e.run.isSet("unseen") })
	good := slices.DeleteFunc(slices.Clone(all), func(e example) bool { return len(e.want) > 0 })
	testenv.EachSalt(t, func(t *testing.T, i int, version string) {
		trials := slices.Concat(all, encodings, refusedMutations(t, uint64(i), good, 25))
		for i, saltsError := range saltsErrors(t, version, trials) {
			if e := trials[i]; (saltsError == "") != (len(e.want) == 0) {
				t.Errorf("%s\n ours: %q\n Salt: %.600s\n%s", e.name, e.want, saltsError, txtar.Format(&txtar.Archive{Files: e.files}))
			}
		}
	})
}
