package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/packer-plugin-sdk/packer"

	"github.com/packerpluginsalt/packer-plugin-salt/e2e/testguest"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
	saltmasterless "github.com/packerpluginsalt/packer-plugin-salt/provisioner/salt-masterless"
)

// imitation stands in for the communicators of the chroot and lxd builders. It runs commands in a guest,
// and quotes as they do: a command passes through one more shell, and an upload's path gets no quotes.
type imitation struct {
	packer.Communicator // The methods that we must never call.
	guest               *testguest.Guest
	// wrap turns a command into the text that the builder gives to the host's shell.
	wrap func(string) string
	// shortBy drops the end of each upload, without an error.
	shortBy int64
	calls   atomic.Int32
}

func asChroot(line string) string { return "/bin/sh -c " + strconv.Quote(line) }
func asLXD(line string) string    { return `/bin/sh -c "` + line + `"` }

func startImitation(t *testing.T, wrap func(string) string) *imitation {
	t.Helper()
	testenv.Salt(t, testenv.NewestSalt)
	guest, err := testguest.Start(testguest.Options{Salt: testenv.NewestSalt})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(guest.Close)
	return &imitation{guest: guest, wrap: wrap}
}

func (b *imitation) Start(_ context.Context, remote *packer.RemoteCmd) error {
	b.calls.Add(1)
	command := b.guest.Command(context.Background(), b.wrap(remote.Command))
	command.Stdin, command.Stdout, command.Stderr = remote.Stdin, remote.Stdout, remote.Stderr
	go func() {
		_ = command.Run()
		remote.SetExited(command.ProcessState.ExitCode())
	}()
	return nil
}

func (b *imitation) Upload(path string, content io.Reader, info *os.FileInfo) error {
	b.calls.Add(1)
	command := b.guest.Command(context.Background(), "umask 077; cp /dev/stdin "+path)
	command.Stdin = io.LimitReader(content, (*info).Size()-b.shortBy)
	return command.Run()
}

// provision applies one SLS beside a number of other files, and returns the output.
func (b *imitation) provision(t *testing.T, sls string, files int, block map[string]any) (string, error) {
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
	err := p.Provision(t.Context(), &packer.BasicUi{Writer: &out, ErrorWriter: &out}, b, nil)
	return out.String(), err
}

// sh fails the test if the script fails.
func (b *imitation) sh(t *testing.T, script string) string {
	t.Helper()
	out, err := b.guest.Command(t.Context(), script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// Neither the host's shell nor a space in temp_config_dir changes what reaches the guest.
func TestChrootAndLXD(t *testing.T) {
	t.Parallel()
	const text = "$HOME `id` \"a\" 'b' \\n %s"
	for name, wrap := range map[string]func(string) string{"chroot": asChroot, "lxd": asLXD} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := startImitation(t, wrap)
			out, err := b.provision(t, `printf '%s|' "$TEXT" {{ pillar.arg }} >/out; cat >>/out: cmd.run`, 1, map[string]any{
				"environment_vars":  []any{"TEXT=" + text},
				"remote_state_tree": "/srv/$x \"y\"",
				"salt_call_args":    `pillar="{arg: $(echo from-guest)}"`,
				"temp_config_dir":   "/opt/my  étage",
			})
			if err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			if got, want := b.sh(t, `cat /out; ls /srv; `+leftovers), text+"|from-guest|$x \"y\"\n"; got != want {
				t.Errorf("got %q, want %q", got, want)
			}

			_, err = b.provision(t, "a: test.nop", 1, map[string]any{"temp_config_dir": "/opt/$HOME"})
			if err == nil || !strings.Contains(err.Error(), `temp_config_dir: Packer cannot upload to "/opt/$HOME"`) {
				t.Errorf("with a $ in temp_config_dir, got %v", err)
			}
			b.sh(t, leftovers)
		})
	}
}

func TestUploadShortWithoutError(t *testing.T) {
	t.Parallel()
	b := startImitation(t, asChroot)
	b.shortBy = 5
	out, err := b.provision(t, "touch /ran: cmd.run", 1, nil)
	if err == nil || !strings.Contains(err.Error(), "the upload was cut short") {
		t.Fatalf("got %v\n%s", err, out)
	}
	b.sh(t, "test ! -e /ran && "+leftovers)
}

// A run is a probe, an upload and a command, whatever the number of files. Secrets take one more upload.
func TestNumberOfCalls(t *testing.T) {
	t.Parallel()
	b := startImitation(t, asChroot)
	for _, c := range []struct {
		files int
		block map[string]any
		want  int32
	}{
		{2000, nil, 3},
		{1, map[string]any{"pillar": "a: b", "environment_vars": []any{"A=b"}, "clean": true}, 4},
	} {
		b.calls.Store(0)
		if out, err := b.provision(t, "a: test.nop", c.files, c.block); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		if got := b.calls.Load(); got != c.want {
			t.Errorf("%d files and %v took %d calls, want %d", c.files, c.block, got, c.want)
		}
	}
}
