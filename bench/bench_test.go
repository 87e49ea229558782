package main

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

func TestTreesHaveTheShapeThatTheirTitlesGive(t *testing.T) {
	for name, want := range map[string][2]int{"far": {430, 45}, "crowded": {430, 9}} {
		chosen, err := choose(comparisons, "^"+name+"$")
		if err != nil {
			t.Fatal(err)
		}
		dir := t.TempDir()
		if err := chosen[0].work.write(dir); err != nil {
			t.Fatal(err)
		}
		var got [2]int
		err = fs.WalkDir(os.DirFS(filepath.Join(dir, "salt")), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				got[0]++
			} else if path != "." {
				got[1]++
			}
			return err
		})
		if err != nil || got != want {
			t.Errorf("%s: files and folders are %v (%v), want %v", name, got, err, want)
		}
	}
}

func TestTable(t *testing.T) {
	got := table([]outcome{{
		comparison{
			title:    "Case",
			subjects: []subject{{name: "a"}, {name: "b"}, {name: "c"}},
			targets: []target{
				ratio("a", "b", atMost, 2), ratio("a", "b", under, 2), ratio("a", "b", atLeast, 2),
				ratio("a", "b", atLeast, 2.5), ratio("b", "a", unbounded, 0),
			},
		},
		results{"a": {seconds: []float64{9, 3, 4}}, "b": {seconds: []float64{3, 1}}, "c": {failed: true}},
	}})
	const want = `| Case | Seconds: median (range) | Measure | Value | Target | Met |
|---|---|---|--:|---|---|
| Case | a 4.00 (3.0-9.0)<br>b 2.00 (1.0-3.0)<br>c fails | a / b | 2.00 | at most 2 | yes |
|  |  | a / b | 2.00 | under 2 | **no** |
|  |  | a / b | 2.00 | at least 2 | yes |
|  |  | a / b | 2.00 | at least 2.5 | **no** |
|  |  | b / a | 0.50 |  |  |
`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestTargetsNameSubjectsOfTheirCase(t *testing.T) {
	for _, c := range comparisons {
		r := results{}
		for _, s := range c.subjects {
			r[s.name] = figures{seconds: []float64{1}, cpuSeconds: []float64{1}}
		}
		if len(r) != len(c.subjects) {
			t.Errorf("%s: two subjects share a name", c.name)
		}
		// The median of a subject that is not there panics.
		if !strings.Contains(table([]outcome{{c, r}}), c.title) {
			t.Errorf("%s has no row", c.name)
		}
	}
}

func TestGrowthTellsProportionFromTheSquare(t *testing.T) {
	added := growth("", "", link{}, nil, nil).targets[1]
	for _, c := range []struct {
		quarter, whole float64
		met            bool
	}{{11, 14, true}, {11, 26, false}, {9, 14, false}} {
		value := added.value(results{
			"without": {seconds: []float64{10}}, "quarter": {seconds: []float64{c.quarter}}, "whole": {seconds: []float64{c.whole}},
		})
		if added.met(value) != c.met {
			t.Errorf("%+v gives %v", c, value)
		}
	}
}

func TestARunThatAppliesNothingIsRefused(t *testing.T) {
	testenv.Fetched(t, "guest")
	lazy := subject{name: "lazy", run: func(ctx context.Context, run *trial) error {
		return run.timed(run.guest.Command(ctx, `mkdir "$1"; echo wrong >"$1/file0"`, output))
	}}
	c := comparison{withoutSalt: true, work: workload{managed: 1}, subjects: []subject{lazy}}
	_, err := (&lab{dir: t.TempDir()}).compare(t.Context(), c, 1)
	if err == nil || !strings.Contains(err.Error(), "file0: FAILED") {
		t.Errorf("got %v, want an error that names file0", err)
	}
}

func TestUsageIsThatOfTheProgramsInAFolder(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat("/proc/self/status"); err != nil {
		t.Skip(err)
	}
	ballast := strings.Repeat("x", 30e6)
	if got := watchUsage(filepath.Dir(self))(); got.megabytes < float64(len(ballast))/1e6 || got.megabytes > 500 {
		t.Errorf("this test has used %+v", got)
	}
	if got := watchUsage(t.TempDir())(); got != (usage{}) {
		t.Errorf("an empty folder has used %+v", got)
	}
}
