package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

// lab is what all comparisons share.
type lab struct {
	dir string
	// salt is the series of Salt, such as 3008.
	salt string
	// plugins is a PACKER_PLUGIN_PATH with our plugin.
	plugins string
	// setting describes the versions and the machine, for the first line of the output.
	setting string
}

func newLab(ctx context.Context, dir, salt, plugin string) (*lab, error) {
	l := &lab{dir: dir, salt: salt, plugins: filepath.Join(dir, "plugins")}
	var versions []string
	for _, program := range []string{testenv.Cache("bin", "packer"), testenv.Cache("salt", salt, "bin", "salt-call")} {
		cmd := exec.CommandContext(ctx, program, "--version")
		cmd.Env = append(os.Environ(), "CHECKPOINT_DISABLE=1")
		out, err := cmd.Output()
		if err != nil {
			return nil, fmt.Errorf("%w; run `scripts/fetch packer salt-%s`", err, salt)
		}
		versions = append(versions, regexp.MustCompile(`\d[\d.]+`).FindString(string(out)))
	}
	cpus, err := os.ReadFile("/proc/cpuinfo")
	if err != nil {
		return nil, err
	}
	_, model, _ := strings.Cut(regexp.MustCompile(`model name.*`).FindString(string(cpus)), ": ")
	l.setting = fmt.Sprintf("Packer %s and Salt %s, on %d cores of %s.", versions[0], versions[1], runtime.NumCPU(), model)

	install := exec.CommandContext(ctx, filepath.Join(testenv.Root(), "scripts", "install-plugin"), l.plugins, plugin)
	if out, err := install.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("installing the plugin: %w\n%s", err, out)
	}
	return l, nil
}
