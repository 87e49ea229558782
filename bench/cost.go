package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

func init() {
	const base64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	pillars := []subject{
		withPillar("PEM", randomLines(base64)),
		withPillar("quotes and accents", randomLines(`abcdefgh  '"\äöé€%&`)),
		withPillar("short values", shortValues()),
	}
	pillar := comparison{
		name: "pillar", title: "0 ms, a `pillar` of 1 MiB", work: typical, maxRounds: 3,
		subjects: append([]subject{{name: "without", run: runWatched}}, pillars...),
	}
	for _, s := range pillars {
		pillar.targets = append(pillar.targets, ratio(s.name, "without", under, 2))
	}
	pillar.targets = append(pillar.targets, peakMemoryOf(pillar.subjects))

	comparisons = append(comparisons,
		loud("loud-text", "0 ms, a command prints 200 MB of text", "yes 'a line of a very long log' | head -c 200000000"),
		loud("loud-binary", "0 ms, a command prints 200 MB of NULs and random bytes", "head -c 100000000 /dev/zero; head -c 100000000 /dev/urandom"),
		pillar,
	)
}

// peakMemoryOf is the target for the most memory that the plugin needed for any of the subjects.
func peakMemoryOf(subjects []subject) target {
	return target{"plugin's peak memory in MB", func(r results) float64 {
		peak := 0.0
		for _, s := range subjects {
			peak = max(peak, r[s.name].megabytes)
		}
		return peak
	}, under, 100}
}

// loud compares a command that prints much and fails with the same command when it passes.
func loud(name, title, command string) comparison {
	ending := func(name, last string, failures int) subject {
		work := typical
		work.command = command + "; " + last
		return subject{name: name, work: &work, run: func(ctx context.Context, t *trial) error {
			report := filepath.Join(t.home, "report.json")
			if err := t.buildWatched(ctx, block{"no_exit_on_failure": true, "report_file": report}); err != nil {
				return err
			}
			return checkFailures(report, failures)
		}}
	}
	subjects := []subject{ending("passes", "true", 0), ending("fails", "false", 1)}
	return comparison{
		name: name, title: title, maxRounds: 3, subjects: subjects,
		targets: []target{ratio("fails", "passes", atMost, 2), peakMemoryOf(subjects)},
	}
}

func checkFailures(reportFile string, want int) error {
	content, err := os.ReadFile(reportFile)
	if err != nil {
		return err
	}
	var report struct{ Counts struct{ Failed int } }
	if err := json.Unmarshal(content, &report); err != nil {
		return err
	}
	if report.Counts.Failed != want {
		return fmt.Errorf("the report has %d failed states, want %d", report.Counts.Failed, want)
	}
	return nil
}

// withPillar returns a subject that passes a string or a mapping as the pillar key "big". A state writes its length to a file.
func withPillar(name string, value any) subject {
	work := typical
	switch value := value.(type) {
	case string:
		work.pillarLength = utf8.RuneCountInString(value)
	case map[string]string:
		work.pillarLength = len(value)
	}
	return subject{name: name, work: &work, run: func(ctx context.Context, t *trial) error {
		return t.buildWatched(ctx, block{"pillar": plainJSON(block{"big": value})})
	}}
}

// pillarBytes is the size limit of an inline pillar, less some room for the key.
const pillarBytes = saltyaml.MaxInlineBytes - 200

// randomLines returns lines of 64 characters that take up pillarBytes as JSON.
func randomLines(alphabet string) string {
	random, characters := rand.New(rand.NewPCG(3, 4)), []rune(alphabet)
	var text strings.Builder
	for size := 0; ; {
		line := make([]rune, 64)
		for i := range line {
			line[i] = characters[random.IntN(len(characters))]
		}
		// The JSON's two quotes take as many bytes as the escaped line break will.
		if size += len(plainJSON(string(line))); size > pillarBytes {
			return text.String()
		}
		text.WriteString(string(line) + "\n")
	}
}

func shortValues() map[string]string {
	random, values := rand.New(rand.NewPCG(5, 6)), map[string]string{}
	for i := range pillarBytes / len(`"key000000":"0123456789abcdef",`) {
		values[fmt.Sprintf("key%06d", i)] = fmt.Sprintf("%016x", random.Uint64())
	}
	return values
}

// plainJSON encodes a value without escaping &, < and >.
func plainJSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Strings and mappings of them always encode.
	return strings.TrimSpace(text.String())
}
