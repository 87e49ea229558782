// Package guest runs commands in the guest and moves files, over any of
// Packer's communicators. No other package calls the communicator.
package guest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/packer-plugin-sdk/packer"
)

// ErrDisconnected means that the connection ended before the command did.
var ErrDisconnected = errors.New("the connection to the guest was lost")

// stallLimit is how long a transfer may make no progress. It is long because Packer and SSH
// buffer megabytes, which a slow link has to send before they read from us again.
const stallLimit = 5 * time.Minute

// dockerChownFailed is the docker builder's error when the chown of fix_upload_owner fails after
// a successful copy. Errors come from the builder as text, so there is no type to look for.
const dockerChownFailed = "Failed to set owner of the uploaded file"

// Conn is the builder's connection. Its methods return as soon as their context
// ends, but no communicator stops the command or transfer itself.
type Conn struct {
	// Type is ssh, winrm, docker or dockerWindowsContainer. It is empty for
	// builders that do not connect, such as chroot and lxd.
	Type string

	comm packer.Communicator
}

// New wraps what Packer passes to a provisioner.
func New(comm packer.Communicator, generatedData map[string]any) *Conn {
	connType, _ := generatedData["ConnType"].(string)
	return &Conn{Type: connType, comm: comm}
}

// OnlyWindows reports whether the connection is of a type that only Windows guests have.
func (c *Conn) OnlyWindows() bool { return c.Type == "winrm" || c.Type == "dockerWindowsContainer" }

// Reconnects reports whether the guest is a machine to which Packer connects again after a reboot.
func (c *Conn) Reconnects() bool { return c.Type == "ssh" || c.Type == "winrm" }

// QueuesCommands reports whether a command waits for the one that is running, as it does with the docker builder.
// An upload to a Linux container does not wait. One to a Windows container is a command itself, and does.
func (c *Conn) QueuesCommands() bool { return c.Type == "docker" || c.Type == "dockerWindowsContainer" }

// UploadsSpaces reports whether Upload takes a path with a space. docker, chroot and lxd pass
// the path to a shell unquoted, so that a part of it would name some other file.
func (c *Conn) UploadsSpaces() bool { return c.Type == "ssh" || c.Type == "winrm" }

// Command is a command line and its streams, each of which may be nil.
type Command struct {
	// Line is logged by Packer, so it must hold no secret.
	Line string
	// Stdin is dropped by WinRM. A terminal changes its bytes, and never passes on its end.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Run returns the command's exit status. The writers are called one at a time,
// and never after Run returns. Status 0 proves nothing: some communicators
// report it for a broken transport, so look for the command's output too.
func (c *Conn) Run(ctx context.Context, command Command) (int, error) {
	var streams gate
	defer streams.shut()
	// docker and WinRM stall on a nil writer, so both are always set.
	remote := &packer.RemoteCmd{
		Command: command.Line,
		Stdin:   command.Stdin,
		Stdout:  streams.writer(command.Stdout),
		Stderr:  streams.writer(command.Stderr),
	}
	// WinRM's Start blocks until the command ends.
	err := callUnlessCancelled(ctx, func() error {
		if err := c.comm.Start(ctx, remote); err != nil {
			return fmt.Errorf("%w: %w", ErrDisconnected, err)
		}
		if remote.Wait() == packer.CmdDisconnect {
			return ErrDisconnected
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return remote.ExitStatus(), nil
}

// Output runs a short command, and returns its stdout followed by its stderr, and its exit status.
func (c *Conn) Output(ctx context.Context, line string, stdin io.Reader) (string, int, error) {
	ctx, stdin, stop := cancelOnStall(ctx, stdin)
	defer stop()
	var stdout, stderr bytes.Buffer
	status, err := c.Run(ctx, Command{Line: line, Stdin: stdin, Stdout: &stdout, Stderr: &stderr})
	return stdout.String() + "\n" + stderr.String(), status, err
}

// Upload writes size bytes to a file whose folder exists. The file is readable by
// everyone, because docker may give it to another user than the one who runs our
// commands, so upload secrets only into a private folder. A failing reader can
// leave a short file without an error, so the guest must check the file's size.
func (c *Conn) Upload(ctx context.Context, remote string, content io.Reader, size int64) error {
	var info os.FileInfo = fileInfo{name: path.Base(remote), size: size}
	ctx, content, stop := cancelOnStall(ctx, content)
	defer stop()
	err := callUnlessCancelled(ctx, func() error { return c.comm.Upload(remote, content, &info) })
	if err != nil && strings.Contains(err.Error(), dockerChownFailed) {
		// The file has arrived, and its owner does not matter. Our running script may have read and removed it already.
		return nil
	}
	return err
}

// cancelOnStall returns a context that ends when content, which may be nil, has not been
// read for stallLimit. Nothing else notices a network that has gone silent.
func cancelOnStall(ctx context.Context, content io.Reader) (context.Context, io.Reader, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(stallLimit, func() { cancel(fmt.Errorf("%w: it has not answered for %s", ErrDisconnected, stallLimit)) })
	stop := func() {
		timer.Stop()
		cancel(nil)
	}
	if content == nil {
		return ctx, nil, stop
	}
	return ctx, Until(ctx, readFunc(func(p []byte) (int, error) {
		timer.Reset(stallLimit)
		return content.Read(p)
	})), stop
}

// Until returns a reader that fails once the context has ended, which is the
// only way to end a transfer early.
func Until(ctx context.Context, r io.Reader) io.Reader {
	return readFunc(func(p []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		return r.Read(p)
	})
}

func callUnlessCancelled(ctx context.Context, call func() error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	done := make(chan error, 1)
	go func() { done <- call() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// gate lets one of a command's writers run at a time, and discards the output once it is shut.
// It never returns an error: the communicator would stop reading, and the guest's command would hang.
type gate struct {
	mu     sync.Mutex
	closed bool
}

func (g *gate) writer(w io.Writer) io.Writer {
	return writeFunc(func(p []byte) (int, error) {
		g.mu.Lock()
		defer g.mu.Unlock()
		if w != nil && !g.closed {
			_, _ = w.Write(p)
		}
		return len(p), nil
	})
}

func (g *gate) shut() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
}

type readFunc func([]byte) (int, error)

func (f readFunc) Read(p []byte) (int, error) { return f(p) }

type writeFunc func([]byte) (int, error)

func (f writeFunc) Write(p []byte) (int, error) { return f(p) }

// fileInfo lets scp and docker stream an upload instead of spooling it to the host's disk.
type fileInfo struct {
	name string
	size int64
}

func (f fileInfo) Name() string     { return f.name }
func (f fileInfo) Size() int64      { return f.size }
func (fileInfo) Mode() os.FileMode  { return 0o644 }
func (fileInfo) ModTime() time.Time { return time.Now() }
func (fileInfo) IsDir() bool        { return false }
func (fileInfo) Sys() any           { return nil }
