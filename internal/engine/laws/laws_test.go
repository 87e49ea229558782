//go:build unix

// Package laws tests what plain Salt cannot judge: reboots, passes, retries and verify_idempotent. One run of the plugin
// judges another. The engine, our Python and Salt are real; Packer and the guest are left out.
package laws

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv/randomtree"
)

// forEachTree loads random trees, and fails with the tree if law returns a problem. The seeds take turns on the series
// of Salt. LAW_SEEDS=FIRST-LAST chooses others.
func forEachTree(t *testing.T, seeds string, mayFail bool, law func(*folderGuest) (problem string)) {
	t.Parallel()
	var first, last int
	if _, err := fmt.Sscanf(cmp.Or(os.Getenv("LAW_SEEDS"), seeds), "%d-%d", &first, &last); err != nil {
		t.Fatalf("LAW_SEEDS: %v; write it as 1-100", err)
	}
	testenv.EachSalt(t, func(t *testing.T, turn int, series string) {
		g := startGuest(t, series)
		for seed := first; seed <= last; seed++ {
			if seed%len(testenv.SaltVersions) != turn {
				continue
			}
			tree := randomtree.Generate(uint64(seed), randomtree.Options{Name: "main", Folder: "OUT", MayFail: mayFail})
			g.load(tree)
			if problem := law(g); problem != "" {
				t.Errorf("seed %d: %s\n%s", seed, problem, randomtree.Show(tree))
			}
		}
	})
}

func differs(b block, d disturbance, got, want outcome) string {
	return fmt.Sprintf("with %+v, if call %d %s:\n%s\n\nUndisturbed:\n%s", b, d.At, d.How, got, want)
}

func TestARebootChangesNothingOnEachSalt(t *testing.T) {
	forEachTree(t, "1-24", true, func(g *folderGuest) string {
		want := g.build(block{}, disturbance{})
		if want.calls == 0 {
			return "no state has run:\n" + want.output
		}
		for at := 1; at <= want.calls; at++ {
			// A command that is cut off runs again, which the log shows.
			for how, ignored := range map[string][]string{rebootsAfterwards: nil, isCutOff: {"log"}} {
				b, d := block{Reboots: 1}, disturbance{at, how}
				got := g.build(b, d)
				if how == rebootsAfterwards && !strings.Contains(got.output, "with 1 reboot") {
					return "the guest has not rebooted " + differs(b, d, got, want)
				}
				if got.green != want.green || !slices.Equal(got.states, want.states) || !slices.Equal(got.filesWithout(ignored...), want.filesWithout(ignored...)) {
					return differs(b, d, got, want)
				}
			}
		}
		return ""
	})
}

// The law allows a red build. This test allows one only where the failed state's own guard keeps it from running again.
func TestAFailureIsNeverForgottenOnEachSalt(t *testing.T) {
	forEachTree(t, "101-115", false, func(g *folderGuest) string {
		calls := g.build(block{}, disturbance{}).calls
		for b, ways := range map[block][]string{{Passes: 4}: {fails}, {Retries: 1}: {fails, failsAfterItsWork, isCutOff}} {
			want := g.build(b, disturbance{})
			if !want.green {
				return "the tree fails by itself:\n" + want.output
			}
			for at := 1; at <= calls; at++ {
				for _, how := range ways {
					d := disturbance{at, how}
					got := g.build(b, d)
					if !got.green && how == failsAfterItsWork && strings.Contains(got.output, "its own unless, onlyif or creates") {
						continue
					}
					// A pass runs some commands again, and an onfail state is meant to act after a failure.
					if !got.green || !slices.Equal(got.filesWithout("log", randomtree.Handler), want.filesWithout("log", randomtree.Handler)) {
						return differs(b, d, got, want)
					}
				}
			}
		}
		return ""
	})
}

func TestLookingChangesNothingOnEachSalt(t *testing.T) {
	forEachTree(t, "201-224", true, func(g *folderGuest) string {
		plain, verified := g.build(block{}, disturbance{}), g.build(block{Verify: true}, disturbance{})
		for _, b := range []block{{Verify: true}, {Reboots: 1}, {Verify: true, Reboots: 1}, {Verify: true, KeepOnFailure: true}} {
			got, want := g.build(b, disturbance{}), plain
			if b.Verify {
				want = verified
			}
			if got.green != want.green || !slices.Equal(got.states, plain.states) || !slices.Equal(got.files, plain.files) {
				return differs(b, disturbance{}, got, want)
			}
		}
		return ""
	})
}
