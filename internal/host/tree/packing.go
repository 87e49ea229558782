package tree

import (
	"context"
	"io"
	"os"
)

// Packing is an archive that is being written to a temporary file, while the
// caller waits for the guest and for downloads.
type Packing struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	done   chan struct{}

	file   *os.File
	digest string
}

// StartPacking calls write in the background. write returns the trees' digest. The caller must call Discard in the end.
func StartPacking(ctx context.Context, write func(context.Context, io.Writer) (string, error)) *Packing {
	ctx, cancel := context.WithCancelCause(ctx)
	p := &Packing{ctx: ctx, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		var err error
		if p.file, err = os.CreateTemp("", "packer-salt-*"); err == nil {
			// Remove the file while it is open, where the host allows that. Then even a killed plugin leaves no pillar
			// tree behind.
			_ = os.Remove(p.file.Name())
			p.digest, err = write(ctx, p.file)
		}
		if err != nil {
			cancel(err)
		}
	}()
	return p
}

// Context ends when packing fails, with that failure as its cause.
func (p *Packing) Context() context.Context { return p.ctx }

// Wait returns the archive and the digest.
func (p *Packing) Wait() (*io.SectionReader, string, error) {
	<-p.done
	if err := context.Cause(p.ctx); err != nil {
		return nil, "", err
	}
	size, err := p.file.Seek(0, io.SeekCurrent)
	return io.NewSectionReader(p.file, 0, size), p.digest, err
}

// Discard stops the packing and removes the archive.
func (p *Packing) Discard() {
	p.cancel(nil)
	<-p.done
	if p.file != nil {
		_ = p.file.Close()
		_ = os.Remove(p.file.Name())
	}
}
