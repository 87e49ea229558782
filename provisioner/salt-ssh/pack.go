package saltssh

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/agent"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/options"
)

func (a *attempt) stateTree() string {
	return filepath.Join(a.workspace.TreeDir(), options.StatesFolder)
}

func (a *attempt) pillarTree() string {
	return filepath.Join(a.workspace.TreeDir(), options.PillarFolder)
}

// packing is the trees being copied for salt-ssh and packed for the guest, while the guest is probed.
type packing struct {
	cancel context.CancelFunc
	done   chan struct{}

	file   *os.File
	digest string
	err    error
}

func (a *attempt) startPacking(ctx context.Context) *packing {
	ctx, cancel := context.WithCancel(ctx)
	work := &packing{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(work.done)
		work.err = a.pack(ctx, work)
	}()
	return work
}

// pack leaves the pillar tree out of the archive: the guest gets only what it renders to.
func (a *attempt) pack(ctx context.Context, work *packing) error {
	trees, err := a.Trees(ctx, a.cache, a.run.Say)
	if err != nil {
		return err
	}
	if work.digest, err = trees.CopyTo(ctx, a.workspace.TreeDir()); err != nil {
		return fmt.Errorf("cannot copy the trees to a temporary folder: %w", err)
	}
	if err := os.MkdirAll(a.stateTree(), 0o700); err != nil {
		return err
	}
	if err := a.workspace.AddModules(a.stateTree()); err != nil {
		return fmt.Errorf("cannot copy the custom modules to a temporary folder: %w", err)
	}

	thin := ""
	if a.warm {
		thin = a.thin.Archive()
	}
	if work.file, err = os.CreateTemp(a.workspace.TempDir(), "archive"); err != nil {
		return err
	}
	if err := agent.Pack(ctx, work.file, a.stateTree(), thin); err != nil {
		return fmt.Errorf("cannot pack the trees: %w", err)
	}
	return nil
}

// wait returns the archive and the trees' digest.
func (p *packing) wait() (*io.SectionReader, string, error) {
	if <-p.done; p.err != nil {
		return nil, "", p.err
	}
	size, err := p.file.Seek(0, io.SeekCurrent)
	return io.NewSectionReader(p.file, 0, size), p.digest, err
}

func (p *packing) discard() {
	p.cancel()
	if <-p.done; p.file != nil {
		_ = p.file.Close()
	}
}
