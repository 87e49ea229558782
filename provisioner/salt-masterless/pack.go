package saltmasterless

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/fetch"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/job"
)

// packing is an archive that is being written while we wait for the guest and for downloads.
type packing struct {
	// ctx ends when packing fails, with that failure as its cause.
	ctx    context.Context
	cancel context.CancelCauseFunc
	done   chan struct{}

	file   *os.File
	digest string
}

func (a *attempt) startPacking(ctx context.Context, system job.System, cache fetch.Cache) *packing {
	ctx, cancel := context.WithCancelCause(ctx)
	work := &packing{ctx: ctx, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(work.done)
		if err := a.pack(work, system, cache); err != nil {
			cancel(err)
		}
	}()
	return work
}

func (a *attempt) pack(work *packing, system job.System, cache fetch.Cache) error {
	trees, err := a.Trees(work.ctx, cache, a.run.Say)
	if err != nil {
		return err
	}
	for name, file := range a.configFiles {
		trees.AddBytes("config/"+name, file.content, file.mode)
	}
	if work.file, err = os.CreateTemp("", "packer-salt-*"); err != nil {
		return err
	}
	// Where an open file can be removed, not even a killed plugin leaves the pillar tree behind.
	_ = os.Remove(work.file.Name())
	if work.digest, err = system.Pack(trees, work.ctx, work.file); err != nil {
		return fmt.Errorf("cannot pack the trees: %w", err)
	}
	return nil
}

// wait returns the archive and the trees' digest.
func (p *packing) wait() (*io.SectionReader, string, error) {
	<-p.done
	if err := context.Cause(p.ctx); err != nil {
		return nil, "", err
	}
	size, err := p.file.Seek(0, io.SeekCurrent)
	return io.NewSectionReader(p.file, 0, size), p.digest, err
}

func (p *packing) discard() {
	p.cancel(nil)
	<-p.done
	if p.file != nil {
		_ = p.file.Close()
		_ = os.Remove(p.file.Name())
	}
}
