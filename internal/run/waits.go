package run

import (
	"fmt"
	"time"
)

// The first "Still ..." notice comes after firstNotice. The time between notices then doubles, up to longestSilence.
const (
	firstNotice    = 15 * time.Second
	longestSilence = 10 * time.Minute
)

// Packing is the text for Await while the upload waits for the trees to be packed. That has no phase of its own.
const Packing = "fetching formulas and packing the trees"

// phaseWaits has, for each phase, the words that follow "Still" in its notice.
var phaseWaits = map[string]string{
	"prepare":  "waiting for the guest",
	"download": "downloading Salt",
	"upload":   "uploading to the guest",
	"unpack":   "unpacking the trees",
	"install":  "getting Salt ready for the guest",
	"place":    "placing the trees",
	"packages": "installing pip_packages",
	"render":   "loading grains and pillar",
	"states":   "loading grains and pillar",
	"verify":   "preparing the second run",
	"reboot":   "waiting for the guest to reboot",
	"cleanup":  "cleaning up the guest",
}

// mainWait is the key in Run.waits for what the run as a whole waits for. The key of a parallel state is its tag.
const mainWait = ""

// wait is something that the run waits for. If it takes long, its timer prints "Still ..." notices.
type wait struct {
	what  string
	since time.Time
	timer *time.Timer
	// renders is whether Salt is rendering the SLS files. They share one timer, and what names the current file.
	renders bool
}

// Await sets what the run waits for from now on. what follows the word "Still" in the notices.
func (r *Run) Await(what string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.startWait(mainWait, what)
}

func (r *Run) rendering(address string) {
	what := "rendering " + r.line(address, detailWidth)
	r.mu.Lock()
	defer r.mu.Unlock()
	// A state may call state.sls, which renders files too. The notices then keep naming that state.
	if _, inState := r.running[mainWait]; inState {
		return
	}
	if w := r.waits[mainWait]; w == nil || !w.renders {
		r.startWait(mainWait, what)
	}
	r.waits[mainWait].what, r.waits[mainWait].renders = what, true
}

// startWait replaces the wait under key. The caller holds r.mu, as for endWait and endWaits.
func (r *Run) startWait(key, what string) {
	r.endWait(key)
	w := &wait{what: what, since: time.Now()}
	w.timer = time.AfterFunc(firstNotice, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.waits[key] != w {
			return
		}
		waited := time.Since(w.since)
		// Say nothing of a parallel state while another state runs: it may have ended, and Salt checks that only
		// between states.
		if _, inState := r.running[mainWait]; key == mainWait || !inState {
			r.console.Say(fmt.Sprintf("Still %s (%s)", w.what, waited.Round(time.Second)))
		}
		w.timer.Reset(min(waited, longestSilence))
	})
	r.waits[key] = w
}

func (r *Run) endWait(key string) {
	if w := r.waits[key]; w != nil {
		w.timer.Stop()
		delete(r.waits, key)
	}
}

func (r *Run) endWaits() {
	for key := range r.waits {
		r.endWait(key)
	}
}
