package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/run/mask"
)

func init() {
	work := typical
	work.command = "seq -f 'line %.0f of a very long log' 2000000 | head -c 38000000"
	var numbers []int
	for n := 100; n < 1000; n++ {
		numbers = append(numbers, n)
	}
	subjects := []subject{withSecrets("one secret", nil), withSecrets("900 numbers", numbers), withSecrets("short values", shortValues())}
	one := subjects[0].name
	targets := []target{{"plugin's CPU seconds, " + one, func(r results) float64 { return median(r[one].cpuSeconds) }, unbounded, 0}}
	for _, s := range subjects[1:] {
		targets = append(targets, target{"plugin's CPU, " + s.name + " / " + one, func(r results) float64 {
			return median(r[s.name].cpuSeconds) / median(r[one].cpuSeconds)
		}, atMost, 2})
	}
	comparisons = append(comparisons, comparison{
		name: "secrets", title: "0 ms, 38 MB into `log_file`, with `sensitive_pillar`", work: work, maxRounds: 3, subjects: subjects, targets: targets,
	})
}

// withSecrets returns a subject whose sensitive_pillar covers more, and one secret that is in every line of the output.
func withSecrets(name string, more any) subject {
	const secret = "very long"
	return subject{name: name, run: func(ctx context.Context, t *trial) error {
		path := filepath.Join(t.home, "run.log")
		pillar := plainJSON(block{"vault": block{"one": secret, "more": more}})
		if err := t.buildWatched(ctx, block{"log_file": path, "pillar": pillar, "sensitive_pillar": []string{"vault"}}); err != nil {
			return err
		}
		log, err := os.ReadFile(path)
		if masked := bytes.Count(log, []byte(mask.Replacement+" log\n")); masked < 1e6 || bytes.Contains(log, []byte(secret)) {
			return errors.Join(err, fmt.Errorf("the log has the secret, or only %d masked lines", masked))
		}
		return err
	}}
}
