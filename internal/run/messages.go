package run

import "github.com/packerpluginsalt/packer-plugin-salt/internal/guest/wire"

// HandleMessage handles those messages from our Python code that are the same for both provisioners, and ignores the others.
func (r *Run) HandleMessage(kind, text string) {
	switch kind {
	case wire.Note:
		r.Say(text)
	case wire.Rendering:
		r.rendering(text)
	case wire.Running:
		r.stateStarts(text)
	case wire.State:
		r.stateEnds(text)
	case wire.Log:
		r.WhenMaskable(text, r.saltLogs)
	case wire.LogFileEntry:
		r.WhenMaskable(text, r.recordLogged)
	case wire.Details:
		r.recordDetails(text)
	case wire.Reload:
		r.forgetErrors()
	case wire.Pillar:
		r.pillarStage(text)
	case wire.PillarExcerpt:
		r.learnQuoted(text)
	case wire.Secrets:
		r.learnSecrets(text)
	}
}
