package saltssh

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/detach"
)

//go:embed scripts/janitor.sh
var janitorScript string

// Workspace is a private folder on the host for everything that one run writes there. A separate process, the janitor,
// kills salt-ssh and removes the folder in the end, even if the plugin is killed.
type Workspace struct {
	dir     string
	janitor *exec.Cmd
	// groups is the janitor's stdin. It is sent the process group of each salt-ssh that starts, and an empty line when
	// that has ended.
	groups io.WriteCloser
}

// plainPath matches what salt-ssh can paste into a command without quotes.
var plainPath = regexp.MustCompile(`^/[\w./+-]*$`)

// maxKeysParent is the longest path of a parent folder for a workspace with keys. GnuPG's agent makes its sockets in
// the workspace, and a socket's path may have at most 104 bytes.
const maxKeysParent = 55

// NewWorkspace makes the folder. withKeys is whether it will hold GnuPG keys.
func NewWorkspace(withKeys bool) (*Workspace, error) {
	parent := os.TempDir()
	if !plainPath.MatchString(parent) || withKeys && len(parent) > maxKeysParent {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "packer-salt-")
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary folder on this host; set TMPDIR to a folder that you can write to: %w", err)
	}
	w := &Workspace{dir: dir, janitor: detach.Command(context.Background(), "/bin/sh", "-c", janitorScript, "janitor", dir)}
	if w.groups, err = w.janitor.StdinPipe(); err == nil {
		err = w.janitor.Start()
	}
	if err != nil {
		_ = os.Remove(dir)
		return nil, err
	}
	for _, name := range []string{w.TempDir(), w.TreeDir()} {
		if err := os.Mkdir(name, 0o700); err != nil {
			_ = w.Close()
			return nil, err
		}
	}
	return w, nil
}

// TempDir is a folder for scratch files.
func (w *Workspace) TempDir() string { return w.path("tmp") }

// TreeDir is an empty folder for a copy of the trees.
func (w *Workspace) TreeDir() string { return w.path("trees") }

func (w *Workspace) path(elem ...string) string {
	return filepath.Join(w.dir, filepath.Join(elem...))
}

func (w *Workspace) write(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(w.path(name)), 0o700); err != nil {
		return err
	}
	return os.WriteFile(w.path(name), content, 0o600)
}

// Close removes the folder.
func (w *Workspace) Close() error {
	_ = w.groups.Close()
	_ = w.janitor.Wait()
	// The janitor has normally removed the folder. If it could not, this gives the reason.
	return os.RemoveAll(w.dir)
}
