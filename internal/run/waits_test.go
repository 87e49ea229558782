package run

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/wire"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/run/mask"
)

func TestLongWaitsAreNamedAtGrowingIntervals(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out console
		r := New(&out, Options{Masker: &mask.Masker{}})
		after := func(seconds time.Duration, kind, text string) {
			time.Sleep(seconds*time.Second + time.Millisecond)
			r.HandleMessage(kind, text)
		}
		r.Phase("install")
		after(16, wire.Rendering, "salt://a.sls")
		after(10, wire.Rendering, "salt://b.sls")
		after(6, wire.Running, `{"__id__": "quick", "__tag__": "a_|-quick_|-a_|-a"}`)
		after(14, wire.Running, `{"__id__": "quick", "__tag__": "a_|-quick_|-a_|-a", "__parallel__": true}`)
		after(16, wire.Running, `{"__id__": "other"}`)
		after(14, wire.State, `{"__tag__": "a_|-quick_|-a_|-a", "result": true}`)
		after(0, wire.Running, `{"__id__": "slow", "__which__": "make"}`)
		time.Sleep(40 * time.Minute)
		_, _ = r.Finish(Outcome{Verdict: Succeeded})
		time.Sleep(time.Hour)

		want := []string{
			"Still getting Salt ready for the guest (15s)", "Still rendering salt://b.sls (5s, and 15s for all files; salt://a.sls took 10s)",
			"Still running quick (15s)", "  unchanged quick (0 ms)",
		}
		for _, waited := range strings.Fields("15s 30s 1m0s 2m0s 4m0s 8m0s 16m0s 26m0s 36m0s") {
			want = append(want, "Still running slow: make ("+waited+")")
		}
		if got := strings.TrimSpace(out.String()); got != strings.Join(want, "\n") {
			t.Errorf("got\n%s", got)
		}
	})
}
