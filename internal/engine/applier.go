package engine

import (
	"context"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/job"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/wire"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/minion"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/result"
)

// Applier is a way to apply states.
type Applier interface {
	// Reach probes the guest. If it fails, it leaves nothing there.
	Reach(context.Context, Arrival) (Visit, error)
	// Close frees what all visits have shared on the host.
	Close() error
}

// Arrival is what a visit starts with.
type Arrival struct {
	// Needs has the ID, the token, and what it says of earlier attempts and visits.
	Needs job.Needs
	// OneStep is whether Apply comes only once, and nothing but Verify and Finish after it.
	// The guest can then go through them by itself, which saves round trips.
	OneStep bool
	// WatchReboots is whether Salt has to stop when a state reboots. MayReboot is whether the run then goes on.
	WatchReboots, MayReboot bool
	// MayKeep is whether Keep may follow.
	MayKeep bool
	// Resumed is whether states have run during an earlier visit.
	Resumed bool
	// Finished is what Reply.Finished has held since the first step of this visit began, before the reboots.
	Finished []string
}

// SecretFiles returns the files, for job.Secrets, from which Salt learns what has finished.
func (a Arrival) SecretFiles() map[string][]byte {
	if len(a.Finished) == 0 {
		return map[string][]byte{}
	}
	return map[string][]byte{minion.FinishedFile: []byte(strings.Join(a.Finished, "\n"))}
}

// Visit is the part of a run that happens during one boot of the guest.
type Visit interface {
	// Boot is the guest's as the probe found it.
	Boot() job.Boot
	// AskBoot asks the guest again, and works after Close too.
	AskBoot(context.Context) (job.Boot, error)
	// Do carries out a step. The first call uploads what is needed. After an error or a reboot, no further step may follow.
	Do(context.Context, Step) (Reply, error)
	// Keep stops the run and has the guest keep what another try needs. It returns what
	// to tell the user, or nothing if the guest has kept nothing. It works like Sweep if ctx has ended.
	Keep(context.Context) string
	// Sweep stops the run and removes what it staged, unless the guest has confirmed that
	// it has done so. It works for a short time even if ctx has ended.
	Sweep(context.Context) error
	// Close frees what the visit holds on the host.
	Close()
}

// Step is what a guest is asked to do. packer_salt/steps.py knows the names.
type Step string

// The steps.
const (
	Apply Step = "apply"
	// Verify applies with test=True.
	Verify Step = "verify"
	// Finish cleans up the guest.
	Finish Step = "finish"
	// FinishAndReboot then reboots it, if its system says that it needs that.
	FinishAndReboot Step = "finish-and-reboot"
)

// Reply is what a step has brought, as far as it got.
type Reply struct {
	SaltVersion, TreeDigest string
	// Started is whether Salt began on the states.
	Started bool
	// Result is nil if none arrived.
	Result *result.Result

	// Finished has a record for each state that ended, if reboots are watched. Only Salt in the guest
	// reads them. They may hold secrets, so they wait for the new boot here, in the host's memory.
	Finished []string
	// Rebooting is whether the guest is going down, or a state has asked for that.
	Rebooting bool
	// RequiredBy says why FinishAndReboot reboots, and is empty if it does not.
	RequiredBy string
}

// Hear takes the messages that concern reboots, which both ways of applying get alike.
func (r *Reply) Hear(kind, text string) {
	switch kind {
	case wire.Version:
		r.Started, r.SaltVersion = true, text
	case wire.Finished:
		r.Finished = append(r.Finished, text)
	case wire.Rebooting:
		r.Rebooting = true
	case wire.RebootRequired:
		r.RequiredBy = text
	}
}
