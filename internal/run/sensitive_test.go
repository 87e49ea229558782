package run

import (
	"strings"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/wire"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/run/mask"
)

func TestWhatSaltSaysWhileItRendersThePillar(t *testing.T) {
	for _, c := range []struct{ stage, secrets, want string }{
		{"begins", `{"values": ["xq"]}`, "Salt warning: it is <sensitive>"},
		{"begins", "", "is left out, since the values of sensitive_pillar are not known"},
		{"follows", "", "Salt warning: it is xq"},
	} {
		var out console
		r := New(&out, Options{Masker: &mask.Masker{}})
		r.HandleMessage(wire.Pillar, c.stage)
		r.HandleMessage(wire.Log, `{"level": "warning", "message": "it is xq"}`)
		r.HandleMessage(wire.Secrets, c.secrets)
		_, _ = r.Finish(Outcome{Verdict: Succeeded})
		if got := out.String(); !strings.Contains(got, c.want) || strings.Count(got, "\n") != 1 {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
