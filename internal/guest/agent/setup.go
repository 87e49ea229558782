package agent

import (
	"context"
	_ "embed"
	"encoding/json"
	"io"
	"os"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/job"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/tree"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/minion"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/saltyaml"
)

var (
	//go:embed scripts/work.sh
	workScript string
	//go:embed scripts/agent.py
	agentScript []byte
	//go:embed scripts/packer_ssh.py
	executor []byte
)

// VaultBytes is the least room that the vault needs, for commands, their output and a usual pillar.
const VaultBytes = 4 << 20

// Setup is what the agent starts with.
type Setup struct {
	Needs job.Needs
	// Archive is what Pack wrote.
	Archive      *io.SectionReader
	SudoPassword string

	// MinionID is empty for the guest's own.
	MinionID           string
	Grains             *saltyaml.Map
	Saltenv, Pillarenv string
	// Environments are those that the state tree serves.
	Environments []string
	// LogLevel is that of the log which the guest's Salt sends, or empty for none.
	LogLevel string
	// HostCache is salt-ssh's cachedir.
	HostCache string
}

// Pack writes an archive of the state tree and, unless its path is empty, of Salt's thin archive.
func Pack(ctx context.Context, out io.Writer, stateTree, thin string) error {
	var files tree.Tree
	if err := files.Add(ctx, tree.Folder{Source: stateTree, At: "states"}); err != nil {
		return err
	}
	if thin != "" {
		content, err := os.ReadFile(thin)
		if err != nil {
			return err
		}
		files.AddBytes("thin.tgz", content, 0o600)
	}
	_, err := files.WriteTarGz(ctx, out)
	return err
}

func (s Setup) job(facts job.Facts) job.Job {
	options := saltyaml.NewMap()
	options.Set("module_executors", []string{"packer_ssh"})
	files := minion.Settings{
		Options:   options,
		ConfigDir: facts.ConfigDir,
		Saltenv:   s.Saltenv,
		Pillarenv: s.Pillarenv,
		Grains:    s.Grains,
		// salt-ssh reads salt-call's output.
		Call:  minion.Call{WantsOutput: true},
		RunID: s.Needs.ID,
		Token: s.Needs.Token,
	}.Files()
	files["agent.py"], files["extmods/executors/packer_ssh.py"] = agentScript, executor
	files["conf/agent.json"], _ = json.Marshal(map[string]any{ // Strings always encode.
		"token":        s.Needs.Token,
		"id":           s.MinionID,
		"config_dir":   facts.ConfigDir,
		"environments": s.Environments,
		"log_level":    s.LogLevel,
		"host_cache":   s.HostCache,
	})
	return job.Job{Archive: s.Archive, Files: files, Secrets: job.Secrets{SudoPassword: s.SudoPassword}}
}

// ThinDir is where salt-ssh has to look for Salt.
func (a *Agent) ThinDir() string { return a.work + "/thin" }

// MinionOptions lead from the configuration that salt-ssh writes to the layers of package minion, and then to the agent's.
func (a *Agent) MinionOptions() map[string]any {
	conf := a.work + "/conf/"
	return map[string]any{
		"default_include": conf + "lower.conf",
		"include":         []string{conf + "upper.conf", conf + "paths.conf", conf + "ssh.conf"},
	}
}
