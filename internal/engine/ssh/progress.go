package ssh

import (
	"context"
	"errors"
	"io"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/engine"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/wire"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/run"
)

// encoded matches the base64 in which salt-ssh's most detailed log shows its commands. These can hold pillar values.
var encoded = regexp.MustCompile(`[A-Za-z0-9+/]{76,}`)

// progress shows the user what salt-ssh is doing. salt-ssh itself prints nothing until it ends.
type progress struct {
	output  *run.Output
	states  []string
	showLog bool
	// token marks the messages of our Python in salt-ssh.
	token string
	abort context.CancelCauseFunc
	// quiet is set during any step but a pass. Such a step is one phase, whose parts are not shown.
	quiet atomic.Bool

	mu    sync.Mutex
	tail  wire.Tail
	reply engine.Reply
}

func (p *progress) begin(step engine.Step) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reply = engine.Reply{}
	p.quiet.Store(step != engine.Apply && !step.Ends())
	if p.quiet.Load() {
		p.output.Phase(string(step))
	}
	if step == engine.Verify {
		p.output.Say("Checking that a second run would change nothing")
	}
}

// currentReply returns what the guest has reported during this step.
func (p *progress) currentReply() engine.Reply {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.reply
}

func (p *progress) phase(name, text string) {
	if !p.quiet.Load() {
		p.output.Phase(name)
		p.output.Say(text)
	}
}

func (p *progress) onDisk() {
	if !p.quiet.Load() {
		p.output.Say("The guest has no memory-backed folder with enough room, so the pillar is staged on its disk and then deleted.")
	}
}

// message handles a message from our Python code, which runs in salt-ssh on the host and in Salt in the guest.
func (p *progress) message(kind, text string) {
	p.mu.Lock()
	p.reply.HandleMessage(kind, text)
	p.mu.Unlock()
	switch {
	case kind == wire.Fail:
		// Abort here. salt-ssh would report this as a render error, and no_exit_on_failure would let the build go on.
		p.abort(errors.New(text))
	case kind == wire.Version && p.quiet.Load():
	case kind == wire.Version:
		p.output.Phase("states")
		p.output.Applying(strings.Join(p.states, ", "), text)
	default:
		p.output.HandleMessage(kind, text)
	}
}

// hostLog returns a writer for one salt-ssh's output.
func (p *progress) hostLog() io.Writer {
	return wire.NewDecoder(p.token, p.message, p.line)
}

// line handles a line of output that is not one of our messages, from the host or the guest.
func (p *progress) line(text string) { p.output.WhenMaskable(text, p.showLine) }

func (p *progress) showLine(text string) {
	text = encoded.ReplaceAllString(p.output.Clean(text), "[base64]")
	if p.showLog {
		p.output.Say(text)
		return
	}
	p.output.Record(text)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tail.Add(text)
}

func (p *progress) lastOutput() string {
	p.output.ReleaseOutput()
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.tail.String()
}
