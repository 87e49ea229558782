package saltssh

import (
	"io"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/wire"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/run"
)

// encoded matches salt-ssh's commands as its most detailed log shows them. They can hold pillar values, in base64.
var encoded = regexp.MustCompile(`[A-Za-z0-9+/]{76,}`)

// progress shows what salt-ssh, which is silent until it ends, is doing.
type progress struct {
	run  *run.Run
	plan *plan
	// verifying hides the second run's phases and states.
	verifying atomic.Bool

	mu   sync.Mutex
	tail wire.Tail
}

func newProgress(r *run.Run, p *plan) *progress { return &progress{run: r, plan: p} }

func (p *progress) phase(name, text string) {
	if !p.verifying.Load() {
		p.run.Phase(name)
		p.run.Say(text)
	}
}

func (p *progress) verify() {
	p.phase("verify", "Checking that a second run would change nothing")
	p.verifying.Store(true)
}

func (p *progress) onDisk() {
	if !p.verifying.Load() {
		p.run.Say("The guest has no memory-backed folder with enough room, so the pillar is staged on its disk and then deleted.")
	}
}

// message takes what the executor in the guest reports.
func (p *progress) message(kind, text string) {
	switch {
	case p.verifying.Load():
	case kind == wire.Version:
		p.run.Phase("states")
		p.run.Applying(strings.Join(p.plan.States, ", "), text)
	case kind == wire.State:
		p.run.Live(text)
	}
}

// hostLog returns a writer for one salt-ssh's output.
func (p *progress) hostLog() io.Writer {
	// salt-ssh sends no messages, so with a new token this only splits lines.
	return wire.NewDecoder(wire.NewToken(), func(string, string) {}, p.line)
}

// line takes other output, from the host or the guest.
func (p *progress) line(text string) {
	text = encoded.ReplaceAllString(p.run.Clean(text), "[base64]")
	if p.plan.data.LogLevel != "" {
		p.run.Say(text)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tail.Add(text)
}

func (p *progress) lastOutput() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.tail.String()
}
