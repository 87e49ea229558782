package main

import (
	"fmt"
	"slices"
	"strings"
)

// target is a limit on a value that comes from one comparison's figures.
type target struct {
	// what names the value, as in "plugin / floor".
	what  string
	value func(results) float64
	bound bound
	limit float64
}

type bound string

const (
	atMost  bound = "at most"
	atLeast bound = "at least"
	under   bound = "under"
	// unbounded is for a value that is shown for information, and has no limit.
	unbounded bound = ""
)

// ratio is a target for the first subject's median over the second's.
func ratio(first, second string, b bound, limit float64) target {
	return target{first + " / " + second, func(r results) float64 { return r[first].median() / r[second].median() }, b, limit}
}

func (t target) met(value float64) bool {
	switch t.bound {
	case atMost:
		return value <= t.limit
	case atLeast:
		return value >= t.limit
	default:
		return value < t.limit
	}
}

// table has a row for each target. A case's first row also has its times.
func table(outcomes []outcome) string {
	var out strings.Builder
	out.WriteString("| Case | Seconds: median (range) | Measure | Value | Target | Met |\n|---|---|---|--:|---|---|\n")
	for _, o := range outcomes {
		title, times := o.title, o.times()
		for _, t := range o.targets {
			value := t.value(o.results)
			limit, met := fmt.Sprintf("%s %g", t.bound, t.limit), "**no**"
			if t.bound == unbounded {
				limit, met = "", ""
			} else if t.met(value) {
				met = "yes"
			}
			fmt.Fprintf(&out, "| %s | %s | %s | %.2f | %s | %s |\n", title, times, t.what, value, limit, met)
			title, times = "", ""
		}
	}
	return out.String()
}

func (o outcome) times() string {
	var parts []string
	for _, s := range o.subjects {
		if f := o.results[s.name]; f.failed {
			parts = append(parts, s.name+" fails")
		} else {
			parts = append(parts, fmt.Sprintf("%s %.2f (%.1f-%.1f)", s.name, f.median(), slices.Min(f.seconds), slices.Max(f.seconds)))
		}
	}
	return strings.Join(parts, "<br>")
}
