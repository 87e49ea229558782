package saltssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/agent"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/job"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/unix"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/fetch"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/sshproxy"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/tree"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/run"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/minion"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/result"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/saltssh"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/saltyaml"
)

var errNotUnix = errors.New("salt-ssh needs a Unix guest; for Windows, use the salt-masterless provisioner")

// attempt is one call of Provision.
type attempt struct {
	*plan
	cache  fetch.Cache
	conn   *guest.Conn
	run    *run.Run
	grains *saltyaml.Map
	needs  job.Needs

	// abort ends the attempt, and with it salt-ssh, which would otherwise retry or carry on.
	abort     context.CancelCauseFunc
	progress  *progress
	workspace *saltssh.Workspace
	thin      *saltssh.ThinCache
	// warm is whether the cache had Salt's thin archive.
	warm bool

	outcome run.Outcome
	// unswept is whether the guest may still hold something of this attempt.
	unswept bool
}

// apply returns what kept the run from ending properly. What Salt reported is in a.outcome.
func (a *attempt) apply(parent context.Context) (fault error) {
	a.run.Phase("prepare")
	if a.conn.OnlyWindows() {
		return errNotUnix
	}
	ctx, abort := context.WithCancelCause(parent)
	defer abort(nil)
	a.abort, a.progress = abort, &progress{run: a.run, plan: a.plan, token: a.needs.Token, abort: abort}

	var err error
	if a.workspace, err = saltssh.NewWorkspace(); err != nil {
		return err
	}
	defer func() { fault = cmp.Or(fault, a.workspace.Close()) }()
	if err := a.prepareHost(ctx); err != nil {
		return err
	}

	// salt-ssh takes about as long to load as the guest takes to get ready.
	call, err := a.workspace.Start(ctx, a.program, a.request(), a.progress.hostLog())
	if err != nil {
		return err
	}
	defer call.Kill()
	err = a.withGuest(ctx, func(remote *agent.Agent) error { return a.applyStates(ctx, call, remote) })
	a.outcome.SaltVersion = cmp.Or(a.thin.Version(), a.outcome.SaltVersion)
	if err := a.thin.Save(); err != nil {
		a.run.Warn(fmt.Sprintf("Cannot keep Salt's thin archive in Packer's cache, so the next build packs it again: %v", err))
	}
	if err != nil && parent.Err() == nil {
		return fmt.Errorf("%w%s", err, a.progress.lastOutput())
	}
	return err
}

func (a *attempt) prepareHost(ctx context.Context) (err error) {
	if a.thin, err = a.workspace.ThinCache(a.cache.Dir, a.program); err != nil {
		return err
	}
	if a.warm = a.thin.Restore(); a.warm {
		a.outcome.SaltVersion = a.thin.Version()
	} else if a.outcome.SaltVersion, err = a.program.Version(ctx); err != nil {
		return err
	}
	if err := a.program.Supports(a.outcome.SaltVersion); err != nil {
		return err
	}
	a.run.Say("Preparing the guest for " + string(a.program))
	return a.workspace.Configure(saltssh.Settings{
		StateTree:     a.stateTree(),
		PillarTree:    a.pillarTree(),
		StateEnvs:     a.environments("saltenv", a.Saltenv),
		PillarEnvs:    a.environments("pillarenv", a.Pillarenv),
		Pillarenv:     a.Pillarenv,
		Pillar:        a.data.Pillar,
		MasterOptions: a.masterOptions,
		Token:         a.needs.Token,
		ConsoleLog:    a.data.LogLevel != "",
	})
}

// withGuest calls work while the agent runs in the guest, and cleans up there.
func (a *attempt) withGuest(ctx context.Context, work func(*agent.Agent) error) error {
	packed := tree.StartPacking(ctx, a.pack)
	defer packed.Discard()

	a.needs.DisableSudo, a.needs.HasSudoPassword = a.DisableSudo, a.SudoPassword != ""
	a.needs.SecretBytes = agent.VaultBytes
	stage, err := unix.Open(ctx, a.conn, a.needs)
	if errors.Is(err, job.ErrOtherSystem) {
		return fmt.Errorf("the guest does not run sh, or the source has no communicator: %w: %w", errNotUnix, err)
	} else if err != nil {
		return err
	}

	remote := agent.New(stage, agent.Listener{Message: a.progress.message, Line: a.progress.line, OnDisk: a.progress.onDisk, Gone: a.abort})
	if err = a.startAgent(ctx, remote, packed); err == nil {
		err = work(remote)
	}
	a.run.Phase("cleanup")
	stopErr := remote.Stop(ctx)
	if a.unswept = stopErr != nil; a.unswept && err != nil {
		a.run.Warn(stopErr.Error())
	}
	return cmp.Or(err, stopErr)
}

func (a *attempt) startAgent(ctx context.Context, remote *agent.Agent, packed *tree.Packing) error {
	setup := agent.Setup{
		Needs:        a.needs,
		SudoPassword: a.SudoPassword,
		Minion: minion.Settings{
			ID:        a.MinionID,
			Grains:    a.grains,
			Options:   saltssh.MinionOptions(a.masterOptions),
			Saltenv:   a.Saltenv,
			Pillarenv: a.Pillarenv,
			Highstate: len(a.States) == 0,
			SaltSSH: &minion.SaltSSH{
				Environments: a.environments("saltenv", a.Saltenv),
				LogLevel:     a.data.LogLevel,
				HostCache:    a.workspace.CacheDir(),
			},
		},
	}
	var err error
	if setup.Archive, a.outcome.TreeDigest, err = packed.Wait(); err != nil {
		return err
	}
	a.run.Phase("upload")
	return remote.Start(ctx, setup)
}

// applyStates lets the waiting salt-ssh run, and then a second one for verify_idempotent.
func (a *attempt) applyStates(ctx context.Context, call *saltssh.Call, remote *agent.Agent) (err error) {
	if !a.warm {
		a.progress.phase("install", "Packing Salt for the guest; later builds take it from Packer's cache")
	}
	if a.outcome.Result, err = a.finishCall(ctx, call, remote); err != nil {
		return err
	}
	if !a.VerifyIdempotent || !a.outcome.Result.Succeeded() {
		return nil
	}

	a.progress.verify()
	if call, err = a.workspace.Start(ctx, a.program, a.request("test=True"), a.progress.hostLog()); err != nil {
		return err
	}
	defer call.Kill()
	a.outcome.Second, err = a.finishCall(ctx, call, remote)
	return err
}

// finishCall gives a waiting salt-ssh its target, and serves it until it ends.
func (a *attempt) finishCall(ctx context.Context, call *saltssh.Call, remote *agent.Agent) (*result.Result, error) {
	forward := &forwarder{attempt: a, remote: remote}
	proxy, err := sshproxy.Start(ctx, sshproxy.Options{Exec: forward.exec, Store: forward.store, SpoolDir: a.workspace.TempDir()})
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %s for salt-ssh: %w", sshproxy.Host, err)
	}
	defer proxy.Close()
	if err := call.Release(saltssh.Target{
		Host:          sshproxy.Host,
		Port:          proxy.Port,
		Key:           proxy.ClientKey,
		KnownHosts:    proxy.KnownHosts,
		ThinDir:       remote.ThinDir(),
		MinionOptions: remote.MinionOptions(),
	}); err != nil {
		return nil, err
	}
	res, err := call.Wait()
	// A fault of ours may reach salt-ssh as a render error, which no_exit_on_failure would forgive.
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return res, err
}
