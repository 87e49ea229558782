package saltyaml

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml/judge"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

// Decode refuses each of these, and one of Salt's parsers reads it.
var stricterThanSalt = []string{
	"a: !!binary aGk=\n", "a: !!set {b}\n", "%YAML 1.2\n---\na: 1\n", "a: |\n  \tb\n", `a: "\ud83d"`, "a: [b ?]\n", "&a [*a]", "a: [!, b]",
	strings.Repeat("[", 150) + strings.Repeat("]", 150),
}

func TestInspectLeavesToSaltWhatItMayRead(t *testing.T) {
	for _, text := range stricterThanSalt {
		if _, err := Inspect(Source{}, text, false); !errors.Is(err, ErrUndecided) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestInspectRefusesOnlyWhatBothParsersRefuse(t *testing.T) {
	t.Parallel()
	parts := strings.Split("a|b|a: |b:|- |\n|\n  |\n | |\t|: |[|]|{|}|, |\"|'| #|>\n |?|&a |*a|*|&|.|>|=1|!x |%|@|\\|---|<<: |=|1|é|a: 1\n", "|")
	r := rand.New(rand.NewPCG(1, 1))
	var refused []string
	for len(refused) < 3000 {
		text := []string{"", "a: ", "a:\n- ", "a: ["}[r.IntN(4)]
		for range 1 + r.IntN(7) {
			text += parts[r.IntN(len(parts))]
		}
		if _, err := Inspect(Source{}, text, false); err != nil && !errors.Is(err, ErrUndecided) {
			refused = append(refused, text)
		}
	}
	for i, verdict := range judge.Ask(t, testenv.NewestSalt, "either_parser", refused) {
		if verdict.Error == "" {
			t.Errorf("Salt reads %q", refused[i])
		}
	}
}
