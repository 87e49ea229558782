// Package fetch downloads files into a cache that parallel builds share.
//
// go-getter makes the transfers. This package adds what it lacks: retries, a timeout for a stalled server, errors
// without credentials, and cache entries that several builds can use at once.
package fetch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/hashicorp/go-getter/v2"
)

// layout names the folder of this cache format. A release that changes the
// meaning of anything in it must take a new name.
const layout = "v1"

// abandonedAfter is the age at which a scratch folder can only belong to a
// build that was killed.
const abandonedAfter = 24 * time.Hour

// Cache is a folder of downloads. An entry is created atomically and never changes, so a build can read it without a lock.
type Cache struct {
	// Dir is the cache's folder. It is made when it is first needed.
	Dir string
	// Progress is told about each download. It may be nil.
	Progress getter.ProgressTracker
}

// Path returns the path of the entry with a slash-separated name, whether or not it exists.
func (c Cache) Path(name string) string {
	path := filepath.Join(c.Dir, layout, filepath.FromSlash(name))
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// Has reports whether the named entry exists.
func (c Cache) Has(name string) bool {
	_, err := os.Stat(c.Path(name))
	return err == nil
}

// Entry returns the folder of the named entry. If it is missing, one build calls fill with an empty folder while the
// other builds wait. If fill fails, nothing is kept.
func (c Cache) Entry(ctx context.Context, name string, fill func(dir string) error) (string, error) {
	path := c.Path(name)
	if c.Has(name) {
		return path, nil
	}
	lock := flock.New(c.Path("locks/" + keyName(name)))
	if err := makeDirs(filepath.Dir(lock.Path()), filepath.Dir(path)); err != nil {
		return "", err
	}
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return "", fmt.Errorf("waiting for the download cache %s: %w", c.Dir, err)
	}
	defer func() { _ = lock.Unlock() }()
	if c.Has(name) {
		return path, nil
	}
	err := c.Scratch(func(scratch string) error {
		dir := filepath.Join(scratch, "entry")
		if err := makeDirs(dir); err != nil {
			return err
		}
		if err := fill(dir); err != nil {
			return err
		}
		return os.Rename(dir, path)
	})
	if err != nil {
		return "", err
	}
	return path, nil
}

// Discard removes an entry that was found damaged.
func (c Cache) Discard(name string) error {
	return c.Scratch(func(scratch string) error {
		if err := os.Rename(c.Path(name), filepath.Join(scratch, "damaged")); !os.IsNotExist(err) {
			return err
		}
		return nil
	})
}

// Scratch calls use with a private folder on the cache's file system, and then
// removes that folder.
func (c Cache) Scratch(use func(dir string) error) error {
	parent := c.Path("tmp")
	if err := makeDirs(parent); err != nil {
		return err
	}
	removeAbandoned(parent)
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return unwritable(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	return use(dir)
}

func removeAbandoned(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name()))
		}
	}
}

// Remember records the digest or commit that a key, such as an address, has resolved to. Only a hash of the key is stored.
func (c Cache) Remember(key, id string) error {
	if c.Recall(key) == id {
		return nil
	}
	if err := makeDirs(c.Path("names")); err != nil {
		return err
	}
	return c.Scratch(func(dir string) error {
		file := filepath.Join(dir, "name")
		if err := os.WriteFile(file, []byte(id), 0o666); err != nil {
			return unwritable(err)
		}
		return os.Rename(file, c.Path("names/"+keyName(key)))
	})
}

// Recall returns the hexadecimal id that was last remembered for key, or "".
func (c Cache) Recall(key string) string {
	id, _ := os.ReadFile(c.Path("names/" + keyName(key)))
	if _, err := hex.DecodeString(string(id)); err != nil {
		return ""
	}
	return string(id)
}

// keyName returns the file name for a key. It ignores credentials, so the cache stays valid when a password changes.
func keyName(key string) string {
	sum := sha256.Sum256([]byte(userInfo.ReplaceAllString(key, "://")))
	return hex.EncodeToString(sum[:])
}

func makeDirs(dirs ...string) error {
	for _, dir := range dirs {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return unwritable(err)
		}
	}
	return nil
}

func unwritable(err error) error {
	return fmt.Errorf("cannot write to the download cache (PACKER_CACHE_DIR moves it): %w", err)
}
