package guest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/packer-plugin-sdk/packer"
)

type starter struct {
	packer.Communicator
	start func(*packer.RemoteCmd) error
}

func (s starter) Start(_ context.Context, command *packer.RemoteCmd) error { return s.start(command) }

// WinRM's Start blocks until the command ends, and writes to both streams whether we asked or not.
func TestRunReturnsOnCancelWhileStartBlocks(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	release, done := make(chan struct{}), make(chan struct{})
	conn := New(starter{start: func(command *packer.RemoteCmd) error {
		_, _ = command.Stdout.Write(make([]byte, 4<<20))
		_, _ = command.Stderr.Write(make([]byte, 4<<20))
		cancel()
		<-release
		_, _ = command.Stdout.Write([]byte("late"))
		command.SetExited(0)
		close(done)
		return nil
	}}, nil)
	var out bytes.Buffer
	_, err := conn.Run(ctx, Command{Stdout: &out})
	close(release)
	<-done
	if !errors.Is(err, context.Canceled) || out.Len() != 4<<20 {
		t.Errorf("got %v and %d bytes", err, out.Len())
	}
}

func TestRunReportsALostConnection(t *testing.T) {
	for name, start := range map[string]func(*packer.RemoteCmd) error{
		"no start":  func(*packer.RemoteCmd) error { return errors.New("EOF") },
		"no status": func(command *packer.RemoteCmd) error { command.SetExited(packer.CmdDisconnect); return nil },
	} {
		if _, err := New(starter{start: start}, nil).Run(t.Context(), Command{}); !errors.Is(err, ErrDisconnected) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// slowUploader reads one byte a minute. At the end of the content, it hangs until stalled is closed.
type slowUploader struct {
	packer.Communicator
	stalled chan struct{}
}

func (s slowUploader) Upload(_ string, content io.Reader, _ *os.FileInfo) error {
	for {
		if _, err := content.Read(make([]byte, 1)); err != nil {
			<-s.stalled
			return nil
		}
		time.Sleep(time.Minute)
	}
}

func TestSlowUploadGoesOnUntilItStalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		comm, content := slowUploader{stalled: make(chan struct{})}, bytes.NewReader(make([]byte, 20))
		defer close(comm.stalled)
		if err := New(comm, nil).Upload(t.Context(), "/x", content, 20); !errors.Is(err, ErrDisconnected) || content.Len() > 0 {
			t.Errorf("got %v with %d bytes left", err, content.Len())
		}
	})
}

type failingUploader struct {
	packer.Communicator
	message string
}

func (f failingUploader) Upload(string, io.Reader, *os.FileInfo) error { return errors.New(f.message) }

// The running script can remove a signal file between docker's copy and its chown.
func TestUploadIgnoresOnlyDockersChown(t *testing.T) {
	for message, arrived := range map[string]bool{
		"Failed to set owner of the uploaded file: exit status 1, chown: cannot access '/x': No such file or directory": true,
		"Failed to upload to '/x' in container: No such container. exit status 1.":                                      false,
	} {
		if err := New(failingUploader{message: message}, nil).Upload(t.Context(), "/x", bytes.NewReader(nil), 0); (err == nil) != arrived {
			t.Errorf("after %q: got %v", message, err)
		}
	}
}
