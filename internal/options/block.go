package options

import (
	"github.com/hashicorp/packer-plugin-sdk/common"
	"github.com/hashicorp/packer-plugin-sdk/packer"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/engine"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/job"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/fetch"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/run"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/advice"
)

// Block is a provisioner block that is about to run, with what both provisioners need from Packer's build.
type Block struct {
	Shared
	Data Data
	// Grains are those of the option grains, merged over those that describe the build.
	Grains *saltyaml.Map
	Conn   *guest.Conn
	Cache  fetch.Cache
	Output *run.Output
}

// Build is what Packer passes to a provisioner.
type Build struct {
	Config        common.PackerConfig
	UI            packer.Ui
	Communicator  packer.Communicator
	GeneratedData map[string]any
}

// NewBlock returns the Block for one attempt, whose duration is measured from now. logIsShown is whether the user gets
// Salt's own log.
func (s *Shared) NewBlock(provisioner string, data Data, build Build, logIsShown bool) (Block, error) {
	if data.PreflightNote != "" {
		build.UI.Say(data.PreflightNote)
	}
	folder, err := packer.CachePath("salt")
	return Block{
		Shared: *s,
		Data:   data,
		Grains: buildGrains(data.Grains, build.Config, build.GeneratedData),
		Conn:   guest.New(build.Communicator, build.GeneratedData),
		Cache:  fetch.Cache{Dir: folder, Progress: build.UI},
		Output: run.New(build.UI, run.Options{
			Provisioner:      provisioner,
			BuildName:        build.Config.PackerBuildName,
			Masker:           data.Masker,
			ReportFile:       s.ReportFile,
			LogFile:          s.LogFile,
			IdempotentIgnore: s.IdempotentIgnore,
			SensitivePillar:  s.SensitivePillar,
			UnmaskedSecrets:  data.unmaskedSecrets,
			Advice:           advice.Situation{CanInstallExtensions: provisioner == "salt-masterless", FindFile: data.Roots.States.Find},
			LogIsShown:       logIsShown,
			Block:            thisBlock(folder),
		}),
	}, err
}

// Needs returns what to probe the guest for at the start of a visit, including the block's options for sudo.
func (b Block) Needs(opts engine.VisitOptions) job.Needs {
	needs := opts.Needs
	needs.DisableSudo, needs.HasSudoPassword = b.DisableSudo, b.SudoPassword != ""
	return needs
}

// Sequence returns the engine's plan.
func (b Block) Sequence() engine.Plan {
	plan := b.Data.Sequence
	plan.CanReboot = b.Conn.Reconnects()
	return plan
}
