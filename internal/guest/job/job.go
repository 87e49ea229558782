// Package job describes what a provisioner asks of a guest, in terms that Unix and Windows share.
package job

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/wire"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/tree"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/installer"
)

// ErrOtherSystem means that the guest did not understand a system's probe.
var ErrOtherSystem = errors.New("the probe got no answer")

// Refusal is an error of Send that blames the template, not the upload.
type Refusal struct{ Reason error }

func (r Refusal) Error() string { return r.Reason.Error() }

// System is a kind of guest.
type System struct {
	// Name is the value of guest_os_type.
	Name string
	// StateTree and PillarTree are the default remote paths.
	StateTree, PillarTree string
	// Pack writes an archive that the guest can unpack, and returns the tree's digest.
	Pack func(*tree.Tree, context.Context, io.Writer) (string, error)
	// Open probes the guest. If it fails, it leaves nothing there.
	Open func(context.Context, *guest.Conn, Needs) (Guest, error)
}

// Needs are what a probe is told.
type Needs struct {
	// ID starts the name of everything that the run stages in the guest.
	ID string
	// Token marks the run's messages; see package wire.
	Token string
	// Abandoned is the ID of an earlier attempt that may still be running, and has to go first.
	Abandoned string
	// Returning is whether an earlier probe had this ID, before a reboot. The run then takes over what that left.
	Returning bool
	// WantsBoot is whether Facts.Boot is needed even where it is slow to find out.
	WantsBoot bool
	// TempDir is temp_config_dir.
	TempDir string
	// SecretBytes is the room that secrets need, preferably in memory. 0 means that there are none.
	SecretBytes int64

	DisableSudo, HasSudoPassword bool

	SaltBinDir, SaltVersion string
}

// NewNeeds returns Needs with a fresh ID and token.
func NewNeeds() Needs {
	return Needs{ID: "packer-salt-" + strings.ToLower(rand.Text()[:12]), Token: wire.NewToken()}
}

// Boot describes one boot of the guest.
type Boot struct {
	// ID is different after each reboot. It is empty if the system has none.
	ID        string
	GoingDown bool
}

// Facts are what a probe found.
type Facts struct {
	installer.Platform
	// SaltCall is the path of a Salt that satisfies SaltVersion, or empty.
	SaltCall string
	// ConfigDir is Salt's own configuration folder, which may not exist yet.
	ConfigDir string
	// SaltFindsTrees is whether Salt's default roots are the System's default remote paths.
	SaltFindsTrees bool
	Boot           Boot
	// SecretsDir is where the guest will keep Secrets.Files.
	SecretsDir string
	// SignalPrefix is the path, without the name, of the files that Guest.Signal makes.
	SignalPrefix string
	// InMemory is whether secrets are staged in memory.
	InMemory bool
	// Channel is the file descriptor on which salt-call can send messages.
	Channel int
}

// Secrets go on no command line and into no archive with other files.
type Secrets struct {
	// Files are for Salt to read, by their slash-separated paths.
	Files map[string][]byte
	// Environment holds NAME=value.
	Environment  []string
	SudoPassword string
}

// Size is an upper bound on the bytes that the secrets take up in the guest, or 0 if there are none.
func (s Secrets) Size() int64 {
	text := len(strings.Join(s.Environment, "")) + len(s.SudoPassword)
	for _, content := range s.Files {
		text += len(content) + 1<<10
	}
	if text == 0 {
		return 0
	}
	// They are held both packed and unpacked, quoted, and in whole pages.
	return int64(4*text + 64<<10)
}

// Installer is a way to get Salt, and the file for it.
type Installer struct {
	installer.Package
	Content *io.SectionReader
}

// Job is the work of a guest's script.
type Job struct {
	// Archive holds the top folders of package roots, the folder wheels, and the
	// files config/minion and config/grains, each of which may be missing.
	Archive *io.SectionReader
	// Files go into the run's private folder; see minion.Settings.Files.
	Files   map[string][]byte
	Secrets Secrets

	// StateTree and PillarTree are where the first roots go. The further ones go beside them; see roots.More.
	StateTree, PillarTree string
	// NeedsPrograms asks for a private folder in which programs and libraries can run.
	NeedsPrograms bool
	// PlaceFirst asks for a salt-call that only places the trees, before the shell reads Arguments.
	PlaceFirst bool
	Clean      bool
	// MayReboot asks the script to pause instead of cleaning up when the guest reboots, so that the run can go on.
	MayReboot bool
	// MayKeep is whether Guest.Keep may follow.
	MayKeep bool

	// Installer is nil where Salt is present or must not be installed.
	Installer *Installer
	// Arguments is the shell text that follows `salt-call --local -c FOLDER`.
	Arguments string
}

// Kept has the commands that a user types in a guest that has kept a failed run. They are empty if it has not.
type Kept struct {
	SaltCall, Remove string
	// Quote makes one argument of a text.
	Quote func(string) string
}

// Guest is a probed guest with staging folders for one run.
type Guest interface {
	Facts() Facts
	// Path makes a path from the template absolute, as the guest's login would read it.
	Path(path string) string
	// Send uploads the job.
	Send(ctx context.Context, job Job) error
	// Run runs what was sent, and returns the command's exit status. The script
	// speaks package wire's messages on stdout, and cleans up before its End.
	Run(ctx context.Context, stdout, stderr io.Writer) (int, error)
	// Signal makes an empty file of this name, for which the running script waits.
	Signal(ctx context.Context, name string) error
	// AskBoot runs one short command, which needs no staging folder and no sudo.
	AskBoot(ctx context.Context) (Boot, error)
	// Keep waits for a run that has been sent the signal keep, and that has ended or been sent stop.
	// The run then keeps what a user needs to run salt-call again.
	Keep(ctx context.Context) (Kept, error)
	// Sweep stops the run if it is going, and removes what it staged. It is for
	// runs that sent no End, and works for a short time even if ctx has ended.
	Sweep(ctx context.Context) error
}
