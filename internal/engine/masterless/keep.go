package masterless

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"
)

// keepTimeout is how long the guest may take to stop Salt and confirm that it has kept the run's files.
const keepTimeout = 30 * time.Second

// Keep implements engine.Visit.
func (v *visit) Keep(ctx context.Context) string {
	// A script that has ended by itself has already cleaned up, so nothing is left to keep.
	if v.events == nil || v.ended && v.broken == nil {
		return ""
	}
	v.discardEvents()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), keepTimeout)
	defer cancel()
	// Send stop only while Salt is still running, since it also ends the daemons that the states have started.
	if v.Signal(ctx, "keep") != nil || !v.waiting && v.Signal(ctx, "stop") != nil {
		return ""
	}
	kept, err := v.Guest.Keep(ctx)
	if err != nil || kept.SaltCall == "" {
		return ""
	}
	call := "state.apply"
	if names := cmp.Or(v.applied, strings.Join(v.States, ",")); names != "" {
		// The names are not masked, or the command would not work. They have been on salt-call's command line anyway.
		call += " " + kept.Quote(names)
	}
	return fmt.Sprintf("The guest keeps this run's Salt, settings and secrets. Edit the states in %s there, and try again with:\n    %s %s\n"+
		"The next run removes all this, and so does:\n    %s", v.placeStates().top, kept.SaltCall, call, kept.Remove)
}
