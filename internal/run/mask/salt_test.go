package mask

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml/judge"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

// marks are letters that no filter or outputter writes by itself. One that is left is a part of the secret.
const marks = "GHJKQWYZ"

var (
	filters = []string{
		"urlencode", "quote", "json", "tojson", "yaml", "yaml_encode", "yaml_dquote", "yaml_squote", "python",
		"regex_escape", "forceescape", "pprint", "to_bytes | string",
	}
	outputters = []string{"nested", "pprint", "json", "yaml", "raw", "txt"}
	signs      = []rune(`'"\%&<>+ $#/:;@=!.*-_ä€😀`)
)

// randomSecret has marks among its signs.
func randomSecret(random *rand.Rand) string {
	var secret strings.Builder
	for range 4 + random.IntN(5) {
		secret.WriteByte(marks[random.IntN(len(marks))])
		for range 1 + random.IntN(2) {
			secret.WriteRune(signs[random.IntN(len(signs))])
		}
	}
	return secret.String()
}

func TestNothingIsLeftAfterSaltsFiltersAndOutputters(t *testing.T) {
	random := rand.New(rand.NewPCG(10, 4))
	var secrets []string
	var templates, outputs []map[string]any
	for range 400 {
		secret := randomSecret(random)
		source := strconv.QuoteToASCII(secret)
		for range 1 + random.IntN(3) {
			// Joining makes plain text of what a filter has marked as safe.
			source = "(" + source + " | " + filters[random.IntN(len(filters))] + ` ~ "")`
		}
		secrets, templates = append(secrets, secret), append(templates, map[string]any{"source": "{{ " + source + " }}", "env": struct{}{}})
	}
	filtered := judge.Ask(t, testenv.NewestSalt, "jinja", templates)
	for _, verdict := range filtered {
		outputs = append(outputs, map[string]any{"text": verdict.Result, "name": outputters[random.IntN(len(outputters))]})
	}
	for i, shown := range judge.Ask(t, testenv.NewestSalt, "outputter", outputs) {
		var m Masker
		m.Add(secrets[i], false)
		for _, verdict := range []judge.Verdict{filtered[i], shown} {
			if !strings.ContainsAny(verdict.Result, marks) {
				t.Fatalf("%s: Salt gave %+v", templates[i]["source"], verdict)
			}
			if got := m.Mask(verdict.Result); strings.ContainsAny(got, marks) {
				t.Errorf("%s, then %s:\n%s\nbecomes\n%s", templates[i]["source"], outputs[i]["name"], verdict.Result, got)
			}
		}
	}
}
