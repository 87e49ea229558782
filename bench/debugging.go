package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

func init() {
	withLog := typical
	withLog.command = "yes 'a line of a very long log' | head -c 200000000"
	logged := []subject{{name: "without", run: runWatched}, {name: "`log_file`", run: runLogged}}
	comparisons = append(comparisons,
		comparison{
			name: "preflight", title: "`packer validate`, 1,000 SLS files that each import a `map.jinja`", work: workload{services: 1000},
			subjects: []subject{{name: "without", idle: true, run: validate(false)}, {name: "`preflight`", idle: true, run: validate(true)}},
			targets: []target{
				{"seconds added", func(r results) float64 { return r["`preflight`"].median() - r["without"].median() }, under, 1},
				ratio("`preflight`", "without", unbounded, 0),
			},
		},
		comparison{
			name: "log-file", title: "0 ms, a command prints 200 MB into `log_file`", work: withLog, maxRounds: 1,
			subjects: logged, targets: []target{ratio("`log_file`", "without", unbounded, 0), peakMemoryOf(logged)},
		},
	)
}

func validate(preflight bool) func(context.Context, *trial) error {
	options := block{"type": "salt-masterless", "local_state_tree": "salt", "local_pillar_roots": "pillar", "preflight": preflight}
	return func(ctx context.Context, t *trial) error {
		if err := t.runPacker(ctx, "packer", "validate", t.plugins, options); err != nil || !preflight {
			return err
		}
		// A fault in the last file shows that all of them are read.
		last := filepath.Join(t.trees, "salt", "service999", "map.jinja")
		content, err := os.ReadFile(last)
		if err == nil {
			err = os.WriteFile(last, []byte("{% if %}"), 0o644)
		}
		if err != nil {
			return err
		}
		untimed := *t
		if untimed.runPacker(ctx, "packer", "validate", t.plugins, options) == nil {
			return fmt.Errorf("preflight has missed the fault in %s", last)
		}
		return os.WriteFile(last, content, 0o644)
	}
}

func runLogged(ctx context.Context, t *trial) error {
	path := filepath.Join(t.home, "run.log")
	if err := t.buildWatched(ctx, block{"log_file": path, "pillar": "password: a secret to search for"}); err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err == nil && info.Size() < 200e6 {
		err = fmt.Errorf("the log has only %d bytes", info.Size())
	}
	return err
}
