package saltssh

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// ThinCache keeps salt-ssh's thin folder between builds. That holds the thin archive: Salt, packed for the guest.
//
// An entry is one zip file that is replaced atomically, and each run works on its own copy, so parallel builds need no
// lock. A stamp file records the packages and options that the archive was made with. Our roster module discards the
// copy if the running salt-ssh has others.
type ThinCache struct {
	entry, folder string
	// restored is the stamp of the copy that came from the cache.
	restored []byte
}

// ThinCache returns the entry for program under cacheDir.
func (w *Workspace) ThinCache(cacheDir string, program Program) (*ThinCache, error) {
	info, err := os.Stat(string(program))
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%s %d %d", program, info.Size(), info.ModTime().Unix()))
	return &ThinCache{
		entry:  filepath.Join(cacheDir, "salt-ssh", "v1", fmt.Sprintf("thin-%x.zip", key[:8])),
		folder: filepath.Join(w.CacheDir(), "thin"),
	}, nil
}

// Restore gives the run a copy of the entry, and reports whether there was an intact one.
func (c *ThinCache) Restore() bool {
	entry, err := zip.OpenReader(c.entry)
	if err != nil {
		return false
	}
	defer entry.Close()
	if os.CopyFS(c.folder, entry) != nil || c.Version() == "" {
		_ = os.RemoveAll(c.folder)
		return false
	}
	c.restored = c.read("stamp")
	return true
}

// Archive is the path of the thin archive in the run's copy.
func (c *ThinCache) Archive() string { return filepath.Join(c.folder, "thin.tgz") }

// Version is that of the Salt in the archive, or empty if there is no archive yet.
func (c *ThinCache) Version() string {
	if _, err := os.Stat(c.Archive()); err != nil {
		return ""
	}
	return string(c.read("version"))
}

func (c *ThinCache) read(name string) []byte {
	content, _ := os.ReadFile(filepath.Join(c.folder, name))
	return content
}

// Save writes the run's copy to the cache, if salt-ssh has made a new archive.
func (c *ThinCache) Save() error {
	if c.Version() == "" || bytes.Equal(c.read("stamp"), c.restored) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(c.entry), 0o755); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(c.entry), "partial-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	entry := zip.NewWriter(file)
	if err := errors.Join(entry.AddFS(os.DirFS(c.folder)), entry.Close(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), c.entry)
}
