package ssh

import (
	"context"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/agent"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/roots"
)

// environments returns each environment's roots below folder, which holds the trees. The roots of base also serve the
// named environments, and any that extra_arguments name with option, as in saltenv=dev.
func (a *Applier) environments(layout *roots.Layout, folder, option string, named ...string) []roots.Environment {
	for _, argument := range a.ExtraArguments {
		if name, found := strings.CutPrefix(argument, option+"="); found {
			named = append(named, name)
		}
	}
	return layout.Environments(path.Join(folder, layout.Top), named...)
}

// pack copies the trees for salt-ssh, and writes the archive for the guest. That archive has no pillar tree: the guest
// gets only the rendered pillar.
func (a *Applier) pack(ctx context.Context, out io.Writer) (string, error) {
	trees, err := a.Trees(ctx)
	if err != nil {
		return "", err
	}
	digest, err := trees.CopyTo(ctx, a.workspace.TreeDir())
	if err != nil {
		return "", fmt.Errorf("cannot copy the trees to a temporary folder: %w", err)
	}

	thin := ""
	if a.thinWasCached {
		thin = a.thin.Archive()
	}
	if err := agent.Pack(ctx, out, a.workspace.TreeDir(), a.Data.Roots.States, thin); err != nil {
		return "", fmt.Errorf("cannot pack the trees: %w", err)
	}
	return digest, nil
}
