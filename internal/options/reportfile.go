package options

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/packer-plugin-sdk/common"
	"github.com/hashicorp/packer-plugin-sdk/packer"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/run"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/run/claim"
)

// Conclude ends the checks of a block, and returns its problems. Under `packer build`, it also supersedes an earlier
// build's report, since the build may fail before the block starts.
func (s *Shared) Conclude(provisioner string, data Data, config common.PackerConfig, problems *Problems) error {
	refusal := problems.Err()
	if problems.Known(s.ReportFile) == "" || !problems.running && !packerBuilds() {
		return refusal
	}
	cache, err := packer.CachePath("salt")
	if err == nil {
		err = run.SupersedeReport(run.Options{
			Provisioner: provisioner, BuildName: config.PackerBuildName, Masker: data.Masker, ReportFile: s.ReportFile, Block: thisBlock(cache),
		}, refusal != nil)
	}
	return errors.Join(refusal, err)
}

// packerBuilds reports whether the plugin was started by `packer build`. Packer sends a plugin the same calls for
// `packer validate`, which must leave the report alone, so only Packer's command line tells them apart.
func packerBuilds() bool {
	words, err := (&process.Process{Pid: int32(os.Getppid())}).CmdlineSlice()
	if err != nil || len(words) == 0 {
		return false
	}
	// Flags such as -machine-readable may come before the command.
	command := slices.IndexFunc(words[1:], func(word string) bool { return !strings.HasPrefix(word, "-") })
	return command >= 0 && words[1+command] == "build"
}

// thisBlock identifies the block that this process serves. Packer starts a process for each block of each build.
func thisBlock(cache string) claim.Block {
	return claim.Block{Dir: filepath.Join(cache, "claims"), Run: os.Getenv("PACKER_RUN_UUID"), ID: os.Getpid()}
}
