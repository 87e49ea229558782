package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"time"
)

// comparison is one case of the benchmark: the subjects to time, and the targets that their figures should meet.
type comparison struct {
	// name is for -cases, and title for the table.
	name, title string
	roundTrip   time.Duration
	// withoutSalt leaves Salt out of the guests.
	withoutSalt bool
	// maxRounds, if set, limits a slow case.
	maxRounds int
	// work is the workload for each subject that has none of its own.
	work     workload
	subjects []subject
	targets  []target
}

// subject is one way to apply a workload, such as the plugin or plain salt-ssh.
type subject struct {
	name string
	// run does the work once. Only what it passes to trial.timed counts.
	run  func(context.Context, *trial) error
	work *workload
	link link
	// warmUp gives it one run that is not counted, to fill a cache.
	warmUp bool
	// idle is for a subject that applies no states.
	idle bool
	// mayFail shows a failure in the table. Without it, a failure ends the benchmark.
	mayFail bool
}

// link is how Packer's connection is set up. The zero value has Packer's defaults: scp, and no terminal.
type link struct{ sftp, pty bool }

// over returns a copy of the subject that uses another link, and says so in its name.
func (s subject) over(l link) subject {
	s.link = l
	if l.sftp {
		s.name += " by sftp"
	}
	if l.pty {
		s.name += " with `ssh_pty`"
	}
	return s
}

// figures are one subject's measurements.
type figures struct {
	seconds []float64
	// megabytes is the plugin's peak memory over all rounds, if it was watched.
	megabytes float64
	// cpuSeconds is the plugin's own CPU time in each round, if it was watched.
	cpuSeconds []float64
	failed     bool
}

func (f figures) median() float64 { return median(f.seconds) }

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// results holds figures by the subject's name.
type results map[string]figures

type outcome struct {
	comparison
	results results
}

// compare runs each subject once per round. The order rotates, so that no subject always runs first.
func (l *lab) compare(ctx context.Context, c comparison, rounds int) (outcome, error) {
	dir, err := os.MkdirTemp(l.dir, "case")
	if err != nil {
		return outcome{}, err
	}
	defer os.RemoveAll(dir)

	all := results{}
	for round := range min(rounds, cmp.Or(c.maxRounds, rounds)) {
		for turn := range c.subjects {
			s := c.subjects[(round+turn)%len(c.subjects)]
			f := all[s.name]
			if f.failed {
				continue
			}
			if s.warmUp && round == 0 {
				if _, err := l.try(ctx, dir, c, s); err != nil {
					return outcome{}, fmt.Errorf("warming up %s: %w", s.name, err)
				}
			}
			t, err := l.try(ctx, dir, c, s)
			switch {
			case err == nil:
				f.seconds, f.megabytes = append(f.seconds, t.elapsed.Seconds()), max(f.megabytes, t.megabytes)
				f.cpuSeconds = append(f.cpuSeconds, t.cpuSeconds)
				log.Printf("%s, round %d, %s: %.2f s", c.name, round+1, s.name, t.elapsed.Seconds())
			case s.mayFail && ctx.Err() == nil && errors.Is(err, errCommand):
				f.failed = true
				log.Printf("%s, round %d, %s: %v", c.name, round+1, s.name, err)
			default:
				return outcome{}, fmt.Errorf("%s: %w", s.name, err)
			}
			all[s.name] = f
		}
	}
	return outcome{c, all}, nil
}
