// Package python holds the Python that runs inside Salt, in the guest and in the host's salt-ssh.
//
// packer_salt is the code, and packer_salt/hooks.py lists all that it takes from Salt's internals.
// plugins has the small modules through which Salt's loader enters that code.
package python

import (
	"embed"
	"io/fs"
	"strconv"
	"strings"
)

// NewestTested is the newest series of Salt that the tests run this code in.
const NewestTested = 3008

// Series returns the series of one of Salt's versions, such as 3008, or 0 if the version is not known.
func Series(version string) int {
	release, _, _ := strings.Cut(version, ".")
	series, _ := strconv.Atoi(release)
	return series
}

// Lasting is the one folder in a run's work folder that is kept while the guest reboots. It never holds a secret.
const Lasting = "lasting"

// Plugins is the folder, among Files, that has a subfolder for each kind of Salt module.
const Plugins = Lasting + "/python/plugins"

// InlinePillar is the name of our ext_pillar. Its argument is the path of a file that holds the output of Encode.
const InlinePillar = "packer_inline"

//go:embed *.py packer_salt/*.py packer_salt/*/*.py plugins/*/*.py
var sources embed.FS

// Files returns the sources by their slash-separated paths in a run's work folder.
func Files() map[string][]byte {
	files := map[string][]byte{}
	// Reading embedded files never fails.
	_ = fs.WalkDir(sources, ".", func(path string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			files[Lasting+"/python/"+path], _ = sources.ReadFile(path)
		}
		return nil
	})
	return files
}
