package options

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/roots"
)

// maxKeyBytes is the limit on the files of gpg_keydir.
const maxKeyBytes = 8 << 20

// readKeys returns the files of gpg_keydir, except those that only a gpg on the host can use.
func (s *Shared) readKeys(set roots.Set, problems *Problems) map[string][]byte {
	problems.Folder("gpg_keydir", s.GPGKeydir)
	keydir, err := os.Stat(s.GPGKeydir)
	if err != nil || !keydir.IsDir() {
		return nil
	}
	if slices.ContainsFunc(slices.Concat(set.States.Sources(), set.Pillar.Sources()), func(root fs.FileInfo) bool { return os.SameFile(root, keydir) }) {
		problems.Addf("gpg_keydir", "%q is also a root, and the keys must stay out of the trees; give them a folder of their own", s.GPGKeydir)
	}
	folder, keys, size, hasPrivate := os.DirFS(s.GPGKeydir), map[string][]byte{}, int64(0), false
	// GnuPG keeps keys at most one folder deep. The second pattern also follows links.
	for _, pattern := range []string{"*", "*-keys*.d/*"} {
		names, _ := fs.Glob(folder, pattern) // The patterns are valid.
		for _, name := range names {
			info, err := fs.Stat(folder, name)
			if err != nil || !info.Mode().IsRegular() || !isKeyFile(path.Base(name)) {
				continue
			}
			if size += info.Size(); size > maxKeyBytes {
				err = fmt.Errorf("%q holds more than %d MiB; make a folder with only the keys for the pillar", s.GPGKeydir, maxKeyBytes>>20)
			} else if keys[name], err = fs.ReadFile(folder, name); err != nil {
				err = fmt.Errorf("in %q: %w", s.GPGKeydir, err)
			}
			if err != nil {
				problems.Addf("gpg_keydir", "%w", err)
				return nil
			}
			hasPrivate = hasPrivate || info.Size() > 0 && (name == "secring.gpg" || strings.HasPrefix(name, "private-keys-v1.d/"))
		}
	}
	if !hasPrivate {
		problems.Addf("gpg_keydir", "%q holds no private key that can be read; add yours with: gpg --homedir %[1]q --import FILE", s.GPGKeydir)
	}
	return keys
}

// isKeyFile is false for GnuPG's locks and sockets, which are plain files on Windows, for its random seed, and for
// gpg-agent.conf, which names programs on the host.
func isKeyFile(name string) bool {
	return !strings.HasPrefix(name, ".") && !strings.HasPrefix(name, "S.") && !strings.HasSuffix(name, ".lock") &&
		name != "random_seed" && name != "gpg-agent.conf"
}
