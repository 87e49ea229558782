package run

import (
	"fmt"
	"time"
)

// A long wait is first named after firstNotice. The time to the next notice then doubles, up to longestSilence.
const (
	firstNotice    = 15 * time.Second
	longestSilence = 10 * time.Minute
)

// Packing is what a run waits for, within another phase, until the trees can be uploaded.
const Packing = "fetching formulas and packing the trees"

// phaseWaits complete "Still ...".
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

// mainWait is the key of what the run as a whole waits for. Each parallel state has its tag as a key.
const mainWait = ""

type wait struct {
	what  string
	since time.Time
	timer *time.Timer
	// renders is whether this is the wait for all the SLS files, of which what names one.
	renders bool
}

// Await says what the run waits for from now on, in words that complete "Still ...".
func (r *Run) Await(what string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.startWait(mainWait, what)
}

func (r *Run) rendering(address string) {
	what := "rendering " + r.line(address, detailWidth)
	r.mu.Lock()
	defer r.mu.Unlock()
	// The states of a nested state.sls are rendered while a state runs.
	if _, inState := r.running[mainWait]; inState {
		return
	}
	if w := r.waits[mainWait]; w == nil || !w.renders {
		r.startWait(mainWait, what)
	}
	r.waits[mainWait].what, r.waits[mainWait].renders = what, true
}

// startWait, like endWait and endWaits, needs the lock.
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
		// While another state runs, Salt does not look whether a parallel one has ended.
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
