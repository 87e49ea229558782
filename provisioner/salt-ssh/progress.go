package saltssh

import (
	"context"
	"errors"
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
	// token marks the messages of our Python in salt-ssh.
	token string
	abort context.CancelCauseFunc
	// verifying hides the second run's phases and states.
	verifying atomic.Bool

	mu   sync.Mutex
	tail wire.Tail
}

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

// message takes what our Python reports, from the host or the guest.
func (p *progress) message(kind, text string) {
	switch {
	case kind == wire.Fail:
		// salt-ssh would make a render error of it, which no_exit_on_failure forgives.
		p.abort(errors.New(text))
	case kind == wire.Log:
		p.run.Log(text)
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
	return wire.NewDecoder(p.token, p.message, p.line)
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
