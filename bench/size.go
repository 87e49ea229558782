package main

import (
	"context"
	"errors"
)

func init() {
	files := func(n int) *workload { return &workload{services: typical.services, files: n} }
	blob := func(size int64) *workload {
		return &workload{services: typical.services, files: typical.files, blob: size}
	}
	comparisons = append(comparisons,
		growth("big-scp", "0 ms, scp, one file of 1 GiB", "scp", blob(256<<20), blob(1<<30)),
		growth("big-sftp", "0 ms, sftp, one file of 1 GiB", "sftp", blob(256<<20), blob(1<<30)),
		growth("many-scp", "0 ms, scp, 50,000 files", "scp", files(12_500), files(50_000)),
		growth("many-sftp", "0 ms, sftp, 50,000 files", "sftp", files(12_500), files(50_000)),
	)
}

// growth compares what a load adds to the typical tree's time with what a quarter of it adds.
// In exact proportion that is 4, and it would be 16 if the time grew with the square.
func growth(name, title, transfer string, quarter, whole *workload) comparison {
	added := func(r results) float64 {
		return (r["whole"].median() - r["without"].median()) / max(0, r["quarter"].median()-r["without"].median())
	}
	return comparison{
		name: name, title: title, transfer: transfer, work: typical, maxRounds: 3,
		subjects: []subject{
			{name: "without", run: runWatched},
			{name: "quarter", run: runWatched, work: quarter},
			{name: "whole", run: runWatched, work: whole},
		},
		targets: []target{
			{"plugin's peak memory in MB", func(r results) float64 { return r["whole"].megabytes }, under, 100},
			{"time added, whole / quarter", added, atMost, 5},
		},
	}
}

func runWatched(ctx context.Context, t *trial) error {
	peak := watchMemory(t.plugins)
	err := runPlugin(ctx, t)
	if t.megabytes = peak(); err == nil && t.megabytes == 0 {
		return errors.New("no process of the plugin was seen, so its memory is unknown")
	}
	return err
}
