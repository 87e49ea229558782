package saltmasterless

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/hashicorp/packer-plugin-sdk/packer"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/job"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/unix"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/windows"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/fetch"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/tree"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/options"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/run"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/installer"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/minion"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/saltyaml"
)

// quietUpload is the size up to which an upload is too quick to mention.
const quietUpload = 10 << 20

// attempt is one call of Provision.
type attempt struct {
	*plan
	ui     packer.Ui
	conn   *guest.Conn
	run    *run.Run
	grains *saltyaml.Map
	needs  job.Needs

	outcome run.Outcome
	// unswept is whether the guest may still hold something of this attempt.
	unswept bool
}

// systems returns what the guest may be, the likeliest first.
func (a *attempt) systems() []job.System {
	switch {
	case a.osType == "unix":
	case a.osType == "windows", a.conn.OnlyWindows():
		return []job.System{windows.System}
	case a.conn.Type == "ssh":
		return []job.System{unix.System, windows.System}
	}
	return []job.System{unix.System}
}

// apply returns what kept the run from ending properly. What Salt reported is in a.outcome.
func (a *attempt) apply(ctx context.Context) error {
	cache, err := options.Cache(a.ui)
	if err != nil {
		return err
	}
	secrets := a.secrets()
	a.needs.TempDir, a.needs.SaltBinDir, a.needs.SaltVersion = a.TempConfigDir, a.SaltBinDir, strings.TrimSpace(a.SaltVersion)
	a.needs.DisableSudo, a.needs.HasSudoPassword, a.needs.SecretBytes = a.DisableSudo, a.SudoPassword != "", secrets.Size()

	a.run.Phase("prepare")
	var silence error
	for _, system := range a.systems() {
		err := a.applyAs(ctx, system, cache, secrets)
		if !errors.Is(err, job.ErrOtherSystem) {
			return err
		}
		silence = errors.Join(silence, fmt.Errorf("as %s, %w", system.Name, err))
	}
	return fmt.Errorf("cannot run commands in the guest; check guest_os_type, and that the source has a communicator:\n%w", silence)
}

func (a *attempt) applyAs(ctx context.Context, system job.System, cache fetch.Cache, secrets job.Secrets) error {
	packing := tree.StartPacking(ctx, func(ctx context.Context, out io.Writer) (string, error) { return a.pack(ctx, out, system, cache) })
	defer packing.Discard()
	target, err := system.Open(ctx, a.conn, a.needs)
	if err != nil {
		return err
	}

	ended := false
	defer func() {
		if ended {
			return
		}
		if err := target.Sweep(ctx); err != nil {
			a.unswept = true
			a.run.Warn(fmt.Sprintf("Cannot confirm that %s is gone from the guest: %v", a.needs.ID, err))
		}
	}()

	work := a.job(system, target, secrets)
	if facts := target.Facts(); facts.SaltCall == "" && !a.SkipBootstrap {
		a.run.Phase("download")
		found, err := installer.Fetch(packing.Context(), cache, a.install, facts.Platform)
		if err != nil {
			// Trees that cannot be packed end the download.
			return cmp.Or(context.Cause(packing.Context()), err)
		}
		file, err := os.Open(found.Path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		work.Installer = &job.Installer{Package: found, Content: io.NewSectionReader(file, 0, info.Size())}
		a.run.Say("Salt comes from " + found.Source)
	}
	if work.Archive, a.outcome.TreeDigest, err = packing.Wait(); err != nil {
		return err
	}
	if secrets.Size() > 0 && !target.Facts().InMemory {
		a.run.Say("The guest has no memory-backed folder that we can use, so secrets are staged on its disk and then deleted.")
	}

	a.run.Phase("upload")
	if size := work.Archive.Size(); size > quietUpload {
		a.run.Say(fmt.Sprintf("Uploading %d MiB of trees", size>>20))
	}
	if err := target.Send(ctx, work); errors.As(err, new(job.Refusal)) {
		return err
	} else if err != nil {
		return fmt.Errorf("the upload failed: %w", err)
	}
	ended, err = a.follow(ctx, target)
	return err
}

func (a *attempt) pack(ctx context.Context, out io.Writer, system job.System, cache fetch.Cache) (string, error) {
	trees, err := a.Trees(ctx, cache, a.run.Say)
	if err != nil {
		return "", err
	}
	for name, file := range a.configFiles {
		trees.AddBytes("config/"+name, file.content, file.mode)
	}
	digest, err := system.Pack(trees, ctx, out)
	if err != nil {
		return "", fmt.Errorf("cannot pack the trees: %w", err)
	}
	return digest, nil
}

// job returns the guest's work, but for the archive and the installer.
func (a *attempt) job(system job.System, target job.Guest, secrets job.Secrets) job.Job {
	facts := target.Facts()
	work := job.Job{
		Secrets:    secrets,
		StateTree:  target.Path(cmp.Or(a.RemoteStateTree, system.StateTree)),
		PillarTree: target.Path(cmp.Or(a.RemotePillarRoots, system.PillarTree)),
		PlaceFirst: a.call.NeedsTrees,
		Clean:      a.Clean,
		Arguments:  a.arguments(),
	}
	settings := minion.Settings{
		ConfigDir:        facts.ConfigDir,
		Saltenv:          a.Saltenv,
		Pillarenv:        a.Pillarenv,
		ID:               a.MinionID,
		Grains:           a.grains,
		Options:          a.minionOptions,
		Clean:            a.Clean,
		States:           a.States,
		Highstate:        len(a.States) == 0 && a.CustomState == "",
		Call:             a.call,
		VerifyIdempotent: a.VerifyIdempotent,
		ConsoleLog:       a.showsSaltsOutput(),
		Token:            a.needs.Token,
		Channel:          facts.Channel,
	}
	if a.HasStates() {
		settings.StateTree = work.StateTree
	}
	if a.LocalPillarRoots != "" {
		settings.PillarTree = work.PillarTree
	}
	if secrets.Pillar != nil {
		settings.PillarFile = facts.PillarFile
	}
	// Without a tree in this block, keep the guest's own roots. Outside Linux, Salt's defaults
	// are not the folders that we upload to, so set ours: an earlier block may have filled them.
	if _, hasConfig := a.configFiles["minion"]; !hasConfig {
		ownDefaults := facts.OS != "linux"
		if a.HasStates() || a.RemoteStateTree != "" || ownDefaults {
			settings.StateRoot = work.StateTree
		}
		if a.LocalPillarRoots != "" || a.RemotePillarRoots != "" || ownDefaults {
			settings.PillarRoot = work.PillarTree
		}
	}
	work.Files = settings.Files()
	return work
}
