package run

import "github.com/packerpluginsalt/packer-plugin-salt/internal/guest/wire"

// Hear takes the messages of our Python that both provisioners treat alike, and ignores any other.
func (r *Run) Hear(kind, text string) {
	switch kind {
	case wire.Note:
		r.Say(text)
	case wire.Rendering:
		r.rendering(text)
	case wire.Running:
		r.stateStarts(text)
	case wire.State:
		r.Live(text)
	case wire.Log:
		r.WhenMaskable(text, r.Log)
	case wire.Logged:
		r.WhenMaskable(text, r.recordLogged)
	case wire.Details:
		r.recordDetails(text)
	case wire.Reload:
		r.forgetErrors()
	case wire.Pillar:
		r.pillarStage(text)
	case wire.Quoted:
		r.learnQuoted(text)
	case wire.Secrets:
		r.learnSecrets(text)
	}
}
