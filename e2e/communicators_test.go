package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/packer-plugin-sdk/packer"

	"github.com/packerpluginsalt/packer-plugin-salt/e2e/testguest"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
	saltmasterless "github.com/packerpluginsalt/packer-plugin-salt/provisioner/salt-masterless"
)

// quirky is a communicator that really runs commands in a guest, and mangles
// them as a builder does that cannot run here.
type quirky struct {
	packer.Communicator // The methods that we must never call.
	guest               *testguest.Guest
	connType            string
	// wrap turns a command into the text that the builder gives to a shell.
	wrap func(string) string
	// queue makes commands wait for each other, and never ends their input.
	queue bool
	// shortBy drops the end of each upload, without an error.
	shortBy int64

	busy  sync.Mutex
	calls atomic.Int32
}

func (q *quirky) Start(_ context.Context, remote *packer.RemoteCmd) error {
	q.calls.Add(1)
	command := q.guest.Command(context.Background(), q.wrap(remote.Command))
	command.Stdin, command.Stdout, command.Stderr = remote.Stdin, remote.Stdout, remote.Stderr
	go func() {
		if q.queue {
			q.busy.Lock()
			defer q.busy.Unlock()
			command.Stdin = nil
			_, _ = command.StdinPipe()
		}
		status := 0
		if exit, ok := errors.AsType[*exec.ExitError](command.Run()); ok {
			status = exit.ExitCode()
		}
		remote.SetExited(status)
	}()
	return nil
}

func (q *quirky) Upload(path string, content io.Reader, info *os.FileInfo) error {
	q.calls.Add(1)
	if q.connType == "docker" && (strings.HasPrefix(path, "/dev/shm/") || strings.HasPrefix(path, "/run/")) {
		return errors.New("docker cp cannot write to a tmpfs")
	}
	command := q.guest.Command(context.Background(), "umask 077; cat >"+path)
	command.Stdin = io.LimitReader(content, (*info).Size()-q.shortBy)
	return command.Run()
}

func asChroot(line string) string { return "/bin/sh -c " + strconv.Quote(line) }
func asLXD(line string) string    { return `/bin/sh -c "` + line + `"` }
func asDocker(line string) string { return "(" + line + ")" }

func (q *quirky) start(t *testing.T) {
	t.Helper()
	testenv.Salt(t, testenv.NewestSalt)
	guest, err := testguest.Start(testguest.Options{Salt: testenv.NewestSalt})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(guest.Close)
	q.guest = guest
}

// provision applies one SLS beside a number of other files, and returns the output.
func (q *quirky) provision(ctx context.Context, t *testing.T, sls string, files int, block map[string]any) (string, error) {
	t.Helper()
	tree := t.TempDir()
	for i := range files {
		if err := os.WriteFile(filepath.Join(tree, fmt.Sprintf("s%d.sls", i)), []byte(sls), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var p saltmasterless.Provisioner
	if err := p.Prepare(map[string]any{"local_state_tree": tree, "states": []any{"s0"}}, block); err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	err := p.Provision(ctx, &packer.BasicUi{Writer: &out, ErrorWriter: &out}, q, map[string]any{"ConnType": q.connType})
	return out.String(), err
}

// sh fails the test if the script fails.
func (q *quirky) sh(t *testing.T, script string) string {
	t.Helper()
	out, err := q.guest.Command(t.Context(), script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func TestOtherCommunicators(t *testing.T) {
	const text = "$HOME `id` \"a\" 'b' \\n %s"
	for name, q := range map[string]*quirky{
		"chroot": {wrap: asChroot},
		"lxd":    {wrap: asLXD},
		"docker": {wrap: asDocker, queue: true, connType: "docker"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q.start(t)
			out, err := q.provision(t.Context(), t, `printf '%s|' "$TEXT" {{ pillar.arg }} >/out; cat >>/out: cmd.run`, 1, map[string]any{
				"environment_vars":  []any{"TEXT=" + text},
				"remote_state_tree": "/srv/$x \"y\"",
				"salt_call_args":    `pillar="{arg: $(echo from-guest)}"`,
			})
			if err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			if got, want := q.sh(t, `cat /out; ls /srv; `+leftovers), text+"|from-guest|$x \"y\"\n"; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

// docker would queue a command to stop behind the command that it is to stop.
func TestCancelWhileCommandsQueue(t *testing.T) {
	t.Parallel()
	q := &quirky{wrap: asDocker, queue: true, connType: "docker"}
	q.start(t)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	go func() {
		_ = q.guest.Command(ctx, "until test -e /started; do sleep 0.1; done").Run()
		cancel()
	}()
	out, err := q.provision(ctx, t, "touch /started; sleep 600: cmd.run", 1, nil)
	if err == nil || !strings.Contains(err.Error(), "cancelled") {
		t.Fatalf("got %v\n%s", err, out)
	}
	q.sh(t, "! pgrep -x sleep && "+leftovers)
}

func TestUploadShortWithoutError(t *testing.T) {
	t.Parallel()
	q := &quirky{wrap: asChroot, shortBy: 5}
	q.start(t)
	out, err := q.provision(t.Context(), t, "touch /ran: cmd.run", 1, nil)
	if err == nil || !strings.Contains(err.Error(), "the upload was cut short") {
		t.Fatalf("got %v\n%s", err, out)
	}
	q.sh(t, "test ! -e /ran && "+leftovers)
}

// Probe, upload and run, and one more upload where there are secrets.
func TestNumberOfCalls(t *testing.T) {
	t.Parallel()
	q := &quirky{wrap: asChroot}
	q.start(t)
	for _, c := range []struct {
		files int
		block map[string]any
		want  int32
	}{
		{2000, nil, 3},
		{1, map[string]any{"pillar": "a: b", "environment_vars": []any{"A=b"}, "clean": true}, 4},
	} {
		q.calls.Store(0)
		if out, err := q.provision(t.Context(), t, "a: test.nop", c.files, c.block); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		if got := q.calls.Load(); got != c.want {
			t.Errorf("%d files and %v took %d calls, want %d", c.files, c.block, got, c.want)
		}
	}
}
