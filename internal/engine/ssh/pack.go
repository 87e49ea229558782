package ssh

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/agent"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/options"
)

func (a *Applier) stateTree() string {
	return filepath.Join(a.workspace.TreeDir(), options.StatesFolder)
}

func (a *Applier) pillarTree() string {
	return filepath.Join(a.workspace.TreeDir(), options.PillarFolder)
}

// pack copies the trees for salt-ssh, and writes the guest's archive. That has no
// pillar tree: the guest gets only what it renders to.
func (a *Applier) pack(ctx context.Context, out io.Writer) (string, error) {
	trees, err := a.Trees(ctx, a.Cache, a.Output.Say)
	if err != nil {
		return "", err
	}
	digest, err := trees.CopyTo(ctx, a.workspace.TreeDir())
	if err != nil {
		return "", fmt.Errorf("cannot copy the trees to a temporary folder: %w", err)
	}
	if err := os.MkdirAll(a.stateTree(), 0o700); err != nil {
		return "", err
	}
	if err := a.workspace.AddModules(a.stateTree()); err != nil {
		return "", fmt.Errorf("cannot copy the custom modules to a temporary folder: %w", err)
	}

	thin := ""
	if a.warm {
		thin = a.thin.Archive()
	}
	if err := agent.Pack(ctx, out, a.stateTree(), thin); err != nil {
		return "", fmt.Errorf("cannot pack the trees: %w", err)
	}
	return digest, nil
}
