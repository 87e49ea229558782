package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/packerpluginsalt/packer-plugin-salt/e2e/testguest"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

// login has sudo without a password, as in most cloud images.
const login = "packer"

var errCommand = errors.New("the command failed")

// trial is one run of one subject, on a guest of its own.
type trial struct {
	*lab
	guest *testguest.Guest
	link  link
	// trees holds the folders salt and pillar, and is the working folder of the host's commands.
	trees string
	// home is empty at first. cache is Packer's, and lasts for the whole comparison.
	home, cache string
	// packages are those that the states install.
	packages []string

	elapsed time.Duration
	usage
}

// try runs a subject once, and checks that the guest then has what the states describe.
func (l *lab) try(ctx context.Context, dir string, c comparison, s subject) (*trial, error) {
	work := *cmp.Or(s.work, &c.work)
	t := &trial{
		lab: l, link: s.link,
		trees: filepath.Join(dir, work.key()), cache: filepath.Join(dir, "cache"),
	}
	_, err := os.Stat(t.trees)
	if err != nil {
		if err := work.write(t.trees); err != nil {
			return nil, err
		}
	}
	if t.home, err = os.MkdirTemp(dir, "home"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(t.home)

	options := testguest.Options{Salt: l.salt, RoundTrip: c.roundTrip}
	if c.withoutSalt {
		options.Salt = ""
	}
	if t.packages, err = work.packageNames(); err != nil {
		return nil, err
	}
	if t.packages != nil {
		var remove func()
		if options.Disk, remove, err = newDisk(); err != nil {
			return nil, err
		}
		defer remove()
	}
	if t.guest, err = testguest.Start(options); err != nil {
		return nil, err
	}
	defer t.guest.Close()
	if t.packages != nil {
		if err := t.preparePackages(ctx); err != nil {
			return nil, fmt.Errorf("preparing the packages: %w", err)
		}
	}
	if err := s.run(ctx, t); err != nil || s.idle {
		return t, err
	}
	return t, work.check(ctx, t)
}

// pipe runs a script in the guest, with a tar archive of these names in a folder of the host as its input.
func (t *trial) pipe(ctx context.Context, script, folder string, names ...string) (err error) {
	pack := exec.CommandContext(ctx, "tar", append([]string{"-C", folder, "-c"}, names...)...)
	unpack := t.guest.Command(ctx, script)
	if unpack.Stdin, err = pack.StdoutPipe(); err != nil {
		return err
	}
	if err := pack.Start(); err != nil {
		return err
	}
	return errors.Join(unpack.Run(), pack.Wait())
}

// timed runs a command and adds its time to the trial's.
func (t *trial) timed(cmd *exec.Cmd) error {
	var out bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &out
	start := time.Now()
	err := cmd.Run()
	t.elapsed += time.Since(start)
	if err != nil {
		return fmt.Errorf("%w: %w\n%s", errCommand, err, out.Bytes()[max(0, out.Len()-2000):])
	}
	return nil
}

// command returns a command for the host, which has Salt on its PATH and sees none of the user's own settings.
func (t *trial) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = t.trees
	cmd.Env = []string{
		"PATH=" + testenv.Cache("salt", t.salt, "bin") + ":" + os.Getenv("PATH"), "LANG=C.UTF-8",
		"HOME=" + t.home, "TMPDIR=" + t.dir, "PACKER_CACHE_DIR=" + t.cache, "CHECKPOINT_DISABLE=1",
	}
	// Kill the whole process group, since Packer's outer process does not pass signals on.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// block is a provisioner's settings, with its type.
type block map[string]any

// build times a whole `packer build` of the guest. packer is a name in .cache/bin, and plugins may be empty.
// The template is JSON, which every release of Packer reads.
func (t *trial) build(ctx context.Context, packer, plugins string, provisioners ...block) error {
	return t.runPacker(ctx, packer, "build", plugins, provisioners...)
}

func (t *trial) runPacker(ctx context.Context, packer, verb, plugins string, provisioners ...block) error {
	transfer := "scp"
	if t.link.sftp {
		transfer = "sftp"
	}
	template, err := json.Marshal(map[string]any{
		"builders": []block{{
			"type": "null", "ssh_host": testguest.Host, "ssh_port": t.guest.Relay.Port(), "ssh_username": login,
			"ssh_private_key_file": t.guest.KeyFile, "ssh_file_transfer_method": transfer, "ssh_pty": t.link.pty,
		}},
		"provisioners": provisioners,
	})
	if err != nil {
		return err
	}
	path := filepath.Join(t.home, "template.json")
	if err := os.WriteFile(path, template, 0o600); err != nil {
		return err
	}
	cmd := t.command(ctx, testenv.Cache("bin", packer), verb, path)
	cmd.Env = append(cmd.Env, "PACKER_PLUGIN_PATH="+cmp.Or(plugins, t.home))
	return t.timed(cmd)
}

// connect times Packer, without our plugin, as it connects and does nothing.
func connect(ctx context.Context, t *trial) error { return t.build(ctx, "packer", "") }
