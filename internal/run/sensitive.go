package run

import (
	"encoding/json"
	"fmt"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/run/mask"
)

// maxHeldBytes limits the output that is held back until the values of sensitive_pillar are known.
const maxHeldBytes = 16 << 20

// sensitivePillar tracks the option sensitive_pillar. Its values are known only once Salt has rendered the pillar, so
// Salt's output is held back until then.
type sensitivePillar struct {
	// holding is whether Salt is rendering the pillar, so that its output may hold values that we cannot mask yet.
	holding bool
	// begun is whether Salt has started on the pillar's files, and has not sent their values yet.
	begun     bool
	held      []func()
	heldBytes int

	// rendered is whether a pillar has been rendered without errors.
	rendered bool
	matched  map[string]bool
}

// WhenMaskable calls show with a text from Salt, as soon as the secrets that the text may hold are known.
func (r *Run) WhenMaskable(text string, show func(string)) {
	r.mu.Lock()
	holding := r.sensitive.holding
	if holding && r.sensitive.heldBytes <= maxHeldBytes {
		if r.sensitive.heldBytes += len(text); r.sensitive.heldBytes > maxHeldBytes {
			text, show = "The rest of what Salt said while it rendered the pillar is left out.", r.Say
		}
		r.sensitive.held = append(r.sensitive.held, func() { show(text) })
	}
	r.mu.Unlock()
	if !holding {
		show(text)
	}
}

// pillarStage handles Salt's progress with the pillar. stage is `follows`, `begins` or `failed`; see packer_salt/output/sensitive.py.
func (r *Run) pillarStage(stage string) {
	if stage == "failed" {
		r.ReleaseOutput()
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sensitive.holding, r.sensitive.begun = true, r.sensitive.begun || stage == "begins"
}

// ReleaseOutput shows what WhenMaskable has held back, or drops it if Salt has stopped in the middle of the pillar.
func (r *Run) ReleaseOutput() {
	r.mu.Lock()
	held, unmaskable := r.sensitive.held, r.sensitive.begun
	r.sensitive.holding, r.sensitive.begun, r.sensitive.held, r.sensitive.heldBytes = false, false, nil, 0
	r.mu.Unlock()
	if unmaskable && len(held) > 0 {
		r.Say("Salt stopped while it rendered the pillar. What it said meanwhile is left out, since the values of sensitive_pillar are not known.")
		return
	}
	for _, show := range held {
		show()
	}
}

// learnSecrets masks the values that Salt has found for sensitive_pillar, and then shows the output that was held back.
func (r *Run) learnSecrets(text string) {
	var found struct {
		Values, Matched []string
		Complete        bool
	}
	if json.Unmarshal([]byte(text), &found) != nil {
		return
	}
	for _, value := range found.Values {
		r.options.Masker.AddChosen(value)
	}
	r.mu.Lock()
	r.sensitive.begun, r.sensitive.rendered = false, r.sensitive.rendered || found.Complete
	for _, pattern := range found.Matched {
		r.sensitive.matched[pattern] = true
	}
	r.mu.Unlock()
	r.ReleaseOutput()
}

// learnQuoted is given all of the pillar's values before a render error, which may quote them, and masks those whose
// keys name a secret. It does nothing if the user has chosen what to mask with sensitive_pillar.
func (r *Run) learnQuoted(text string) {
	var quoted []struct{ Path, Value string }
	if len(r.options.SensitivePillar) > 0 || json.Unmarshal([]byte(text), &quoted) != nil {
		return
	}
	for _, item := range quoted {
		if mask.NamesSecret(item.Path) {
			r.options.Masker.Add(item.Value, true)
		}
	}
}

// checkPillarPatterns warns of patterns in sensitive_pillar that match nothing, and of likely secrets that none matches.
func (r *Run) checkPillarPatterns() {
	if !r.sensitive.rendered {
		return
	}
	if paths := r.options.UnmaskedSecrets(); len(paths) > 0 {
		r.console.Error("Warning: sensitive_pillar leaves out these values of pillar, so reports and logs may show them: " +
			r.options.Masker.Mask(fmt.Sprintf("%q", paths)) + ". Add those that are secrets.")
	}
	for _, pattern := range r.options.SensitivePillar {
		if !r.sensitive.matched[pattern] {
			r.console.Error(fmt.Sprintf("Warning: sensitive_pillar: %q matches no path in the pillar, so it masks nothing. A path has colons between its keys, as in db:password.", pattern))
		}
	}
}
