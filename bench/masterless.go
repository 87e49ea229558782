package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"
)

const far = 50 * time.Millisecond

// masterlessBlock suits both the plugin and the original.
var masterlessBlock = block{
	"type": "salt-masterless", "local_state_tree": "salt", "local_pillar_roots": "pillar", "skip_bootstrap": true,
}

var (
	floor    = subject{name: "floor", run: runFloor}
	plugin   = subject{name: "plugin", run: runPlugin}
	original = subject{name: "original", run: runOriginal}
)

func init() {
	tenfold := typical
	tenfold.files *= 10
	// By sftp the original fails, so the plugin is compared with its time by scp.
	bySFTP := subject{name: "original", run: runOriginal, mayFail: true}
	byScp := subject{name: "original by scp", run: func(ctx context.Context, t *trial) error {
		t.transfer = "scp"
		return runOriginal(ctx, t)
	}}
	comparisons = append(comparisons, []comparison{
		{
			name: "near", title: "0 ms, scp, 430 files", work: typical,
			subjects: []subject{floor, plugin, original},
			targets:  []target{ratio("plugin", "original", atMost, 1)},
		},
		{
			name: "far-scp", title: "50 ms, scp, 430 files", work: typical, roundTrip: far, maxRounds: 3,
			subjects: []subject{floor, plugin, original},
			targets:  []target{ratio("plugin", "floor", atMost, 1.35), ratio("original", "plugin", atLeast, 5)},
		},
		{
			name: "far-sftp", title: "50 ms, sftp, 430 files", work: typical, roundTrip: far, transfer: "sftp", maxRounds: 3,
			subjects: []subject{floor, plugin, bySFTP, byScp},
			targets:  []target{ratio("plugin", "floor", atMost, 1.35), ratio(byScp.name, "plugin", atLeast, 5)},
		},
		{
			name: "tenfold-scp", title: "50 ms, scp, 4,300 files", work: tenfold, roundTrip: far,
			subjects: []subject{floor, plugin},
			targets:  []target{ratio("plugin", "floor", atMost, 1.7)},
		},
		{
			name: "tenfold-sftp", title: "50 ms, sftp, 4,300 files", work: tenfold, roundTrip: far, transfer: "sftp",
			subjects: []subject{floor, plugin},
			targets:  []target{ratio("plugin", "floor", atMost, 1.7)},
		},
		{
			name: "managed", title: "0 ms, scp, 300 `file.managed` states", work: workload{managed: 300},
			subjects: []subject{floor, plugin},
			targets:  []target{ratio("plugin", "floor", under, 1)},
		},
	}...)
}

// runFloor adds up what no provisioner can avoid: Packer's connection, and Salt on trees that are already in place.
func runFloor(ctx context.Context, t *trial) error {
	pack := exec.CommandContext(ctx, "tar", "-C", t.trees, "-c", "salt", "pillar")
	unpack := t.guest.Command(ctx, "tar -C /srv -x --no-same-owner")
	var err error
	if unpack.Stdin, err = pack.StdoutPipe(); err != nil {
		return err
	}
	if err := pack.Start(); err != nil {
		return err
	}
	if err := errors.Join(unpack.Run(), pack.Wait()); err != nil {
		return fmt.Errorf("placing the trees: %w", err)
	}
	if err := connect(ctx, t); err != nil {
		return err
	}
	return t.timed(t.guest.Command(ctx, "exec salt-call --local --retcode-passthrough state.apply"))
}

func runPlugin(ctx context.Context, t *trial) error {
	if err := t.build(ctx, "packer", t.plugins, masterlessBlock); err != nil {
		return err
	}
	return t.checkTree(ctx)
}

// runOriginal uses the last Packer in Debian, which has salt-masterless built in.
func runOriginal(ctx context.Context, t *trial) error {
	if err := t.build(ctx, "packer-1.6.6", "", masterlessBlock); err != nil {
		return err
	}
	return t.checkTree(ctx)
}
