//go:generate go tool packer-sdc mapstructure-to-hcl2 -type Config,DatasourceOutput

package saltcloudmap

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// Config holds the options of a salt-cloud-map block.
type Config struct {
	// The folder that holds `cloud.providers`, `cloud.profiles` and their `.d`
	// folders, as `salt-cloud -c` takes it.
	ConfigDir string `mapstructure:"config_dir" required:"true"`
	// The map, as `salt-cloud -m` takes it. It must be a local file.
	MapFile string `mapstructure:"map_file" required:"true"`
	// Keep credentials in `json`. Defaults to `false`.
	IncludeSecrets bool `mapstructure:"include_secrets"`
}

// DatasourceOutput holds the results of a salt-cloud-map block.
type DatasourceOutput struct {
	// The names of the nodes, sorted.
	Names []string `mapstructure:"names"`
	// A JSON object from each node's name to its merged settings, for `jsondecode`.
	JSON string `mapstructure:"json"`
}

func (c *Config) validate() error {
	return errors.Join(
		checkPath("config_dir", c.ConfigDir, "folder", fs.FileMode.IsDir),
		checkPath("map_file", c.MapFile, "file", fs.FileMode.IsRegular),
	)
}

func checkPath(option, path, kind string, isKind func(fs.FileMode) bool) error {
	if path == "" {
		return fmt.Errorf("%s is required", option)
	}
	// During packer validate, this stands for a value that another data source will return.
	if strings.Contains(path, "<unknown>") {
		return nil
	}
	info, err := os.Stat(path)
	switch {
	case strings.HasPrefix(path, "salt://"):
		return fmt.Errorf("%s: %q is on Salt's file server; give a local path", option, path)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: %q does not exist; a relative path starts at the folder that Packer runs in", option, path)
	case err != nil:
		return fmt.Errorf("%s: %w", option, err)
	case !isKind(info.Mode()):
		return fmt.Errorf("%s: %q is not a %s", option, path, kind)
	}
	return nil
}
