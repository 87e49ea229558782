package run

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/python"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/result"
)

// live tracks the states while they run, so that a run which is cut off can still report how far it got.
type live struct {
	// verifying is set during verify_idempotent's second run, whose states are not shown.
	verifying bool
	// running has the state that is running under mainWait, and each parallel state under its tag.
	running map[string]result.State
	// lastStarted is the title of the state that started last.
	lastStarted string
	// ended has the states of this pass by their tags.
	ended map[string]result.State
	shown map[stateKey]bool
}

type stateKey struct {
	order int
	tag   string
}

func newLive() live {
	return live{running: map[string]result.State{}, ended: map[string]result.State{}, shown: map[stateKey]bool{}}
}

// BeginPass forgets the states of the pass before.
func (r *Run) BeginPass() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.live = newLive()
	r.passes++
}

// Applying tells the user that Salt has started to apply the named states, or the highstate if states is empty.
func (r *Run) Applying(states, saltVersion string) {
	r.Say(fmt.Sprintf("Applying %s with Salt %s", cmp.Or(states, "the highstate"), saltVersion))
	r.mu.Lock()
	r.options.Advice.SaltVersion = saltVersion
	r.startWait(mainWait, "preparing the states")
	r.reportIsOutdated()
	r.mu.Unlock()
	if series := python.Series(saltVersion); series > python.NewestTested && !r.warnedOfSalt {
		r.warnedOfSalt = true
		r.Warn(fmt.Sprintf("Warning: this release of the plugin was tested with Salt up to %d, not with %d. Check the image, and look for a newer plugin.", python.NewestTested, series))
	}
}

func (r *Run) stateStarts(text string) {
	state, err := result.ParseState([]byte(text))
	if err != nil {
		return
	}
	title, key := r.title(state), mainWait
	r.mu.Lock()
	defer r.mu.Unlock()
	if state.Parallel {
		r.endState(mainWait)
		key = state.Tag
	}
	r.running[key], r.lastStarted = state, title
	r.startWait(key, "running "+title)
	r.reportIsOutdated()
}

func (r *Run) endState(key string) {
	delete(r.running, key)
	r.endWait(key)
}

// stateEnds handles the JSON result of a state that has just ended.
func (r *Run) stateEnds(text string) {
	state, err := result.ParseState([]byte(text))
	if err != nil {
		return
	}
	r.mu.Lock()
	verifying := r.verifying
	if !state.Nested {
		// Salt collects the results of parallel states only between two other states, so no ordinary state is running now.
		r.endState(state.Tag)
		r.endState(mainWait)
		if len(r.running) == 0 {
			r.startWait(mainWait, "waiting for Salt")
		}
		if !verifying {
			r.ended[state.Tag] = state
		}
		r.reportIsOutdated()
	}
	r.mu.Unlock()
	if verifying {
		r.Record("  In the second run, " + string(state.Status) + ": " + r.title(state))
		return
	}
	r.releaseLog(state)
	r.show(state)
}

// show prints a state's line, unless it was printed before. A state that did not run because a requisite failed goes
// only to log_file: the summary lists all such states in one line.
func (r *Run) show(state result.State) {
	key := stateKey{state.Order, state.Tag}
	r.mu.Lock()
	repeated := r.shown[key]
	r.shown[key] = true
	r.mu.Unlock()
	if repeated || state.Replayed {
		return
	}
	label := string(state.Status)
	if state.Status == result.Failed {
		label = "FAILED"
	}
	line := fmt.Sprintf("  %-9s %s (%s)", label, r.title(state), duration(state.Milliseconds))
	switch {
	case state.Blocked():
		r.Record(line)
	case state.Status == result.Failed:
		r.console.Error(line)
	default:
		r.console.Say(line)
	}
}

// Ended returns the states of this pass that have ended, in their order.
func (r *Run) Ended() []result.State {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedFunc(maps.Values(r.ended), func(a, b result.State) int { return cmp.Or(cmp.Compare(a.Order, b.Order), cmp.Compare(a.Tag, b.Tag)) })
}

// LastStarted returns the title of the state that started last, or "" if none has.
func (r *Run) LastStarted() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lastStarted
}

// stillRunning returns the state that Salt is running, or else the parallel ones that it waits for.
func (r *Run) stillRunning() []result.State {
	r.mu.Lock()
	defer r.mu.Unlock()
	if state, inState := r.running[mainWait]; inState {
		return []result.State{state}
	}
	var states []result.State
	for _, key := range slices.Sorted(maps.Keys(r.running)) {
		states = append(states, r.running[key])
	}
	return states
}
