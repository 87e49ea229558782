package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/packerpluginsalt/packer-plugin-salt/e2e/testguest"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

func init() {
	subjects := []subject{
		{name: "plain salt-ssh", run: runPlainSaltSSH},
		{name: "plugin", run: runSaltSSHPlugin, warmUp: true},
		{name: "Packer alone", run: connect, idle: true},
	}
	faster := target{"plain salt-ssh / (plugin - Packer alone)", func(r results) float64 {
		return r["plain salt-ssh"].median() / (r["plugin"].median() - r["Packer alone"].median())
	}, atLeast, 1.5}
	comparisons = append(comparisons, []comparison{
		{
			name: "ssh-near", title: "salt-ssh, 0 ms, 430 files", work: typical, withoutSalt: true, maxRounds: 3,
			subjects: subjects, targets: []target{faster},
		},
		{
			name: "ssh-far", title: "salt-ssh, 50 ms, 430 files", work: typical, withoutSalt: true, maxRounds: 3, roundTrip: far,
			subjects: subjects, targets: []target{faster},
		},
	}...)
}

func runSaltSSHPlugin(ctx context.Context, t *trial) error {
	return t.build(ctx, "packer", t.plugins, block{"type": "salt-ssh", "local_state_tree": "salt", "local_pillar_roots": "pillar"})
}

// runPlainSaltSSH aims salt-ssh straight at the guest's sshd, from a fresh configuration with the least that it needs.
func runPlainSaltSSH(ctx context.Context, t *trial) error {
	files := map[string]block{
		"master": {
			"root_dir":     t.home,
			"ssh_priv":     t.guest.KeyFile,
			"file_roots":   block{"base": []string{filepath.Join(t.trees, "salt")}},
			"pillar_roots": block{"base": []string{filepath.Join(t.trees, "pillar")}},
		},
		"roster": {"guest": block{
			"host": testguest.Host, "port": t.guest.Relay.Port(), "user": login, "sudo": true,
			"ssh_options": []string{"StrictHostKeyChecking=no", "UserKnownHostsFile=/dev/null"},
		}},
	}
	for name, settings := range files {
		text, err := json.Marshal(settings)
		if err := errors.Join(err, os.WriteFile(filepath.Join(t.home, name), text, 0o600)); err != nil {
			return err
		}
	}
	// Like the plugin, --wipe leaves neither Salt nor the pillar in the guest.
	return t.timed(t.command(ctx, testenv.Cache("salt", t.salt, "bin", "salt-ssh"), "--config-dir", t.home, "--wipe", "*", "state.apply"))
}
