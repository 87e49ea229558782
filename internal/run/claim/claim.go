// Package claim lets the blocks of one Packer run find out that they write the same file. Each block has a plugin
// process of its own, so they meet in a small locked record for each file, which the next run starts afresh.
package claim

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
)

// Status is how far a block has come.
type Status string

// A block that Packer retries goes through these again.
const (
	Waiting   Status = "waiting"
	Running   Status = "running"
	Failed    Status = "failed"
	Succeeded Status = "succeeded"
)

// Claim says that a block of the named build writes a file.
type Claim struct {
	Build  string
	Status Status
}

// Block is one provisioner block of one build. With an empty Run, it finds no other blocks.
type Block struct {
	// Dir is the folder for the records.
	Dir string
	// Run is the same for all builds of one `packer build`.
	Run string
	// ID tells the run's blocks apart. The names of their builds need not differ.
	ID int
}

type record struct {
	Run    string
	Claims map[int]Claim
}

// Use records the block's claim to a file, and calls write with the claims of the run's other blocks. No other block
// uses the file until write has returned.
//
// If Dir cannot be written, as in a read-only cache, the block finds no others. That is no reason to fail a build.
func (b Block) Use(path string, claim Claim, write func(others []Claim) error) error {
	name := filepath.Join(b.Dir, fmt.Sprintf("%x", sha256.Sum256([]byte(resolve(path)))))
	lock := flock.New(name + ".lock")
	if b.Run == "" || os.MkdirAll(b.Dir, 0o755) != nil || lock.Lock() != nil {
		return write(nil)
	}
	defer func() { _ = lock.Close() }()

	var known record
	// A record that is missing or cut off counts as an earlier run's.
	if content, _ := os.ReadFile(name); json.Unmarshal(content, &known) != nil || known.Run != b.Run {
		known = record{Run: b.Run, Claims: map[int]Claim{}}
	}
	if known.Claims[b.ID] != claim {
		known.Claims[b.ID] = claim
		content, _ := json.Marshal(known) // Strings and numbers always encode.
		_ = os.WriteFile(name, content, 0o644)
	}
	delete(known.Claims, b.ID)
	var others []Claim
	for _, id := range slices.Sorted(maps.Keys(known.Claims)) {
		others = append(others, known.Claims[id])
	}
	return write(others)
}

// resolve returns the absolute path without links, so that all names of a file give one record. The file and its
// folders need not exist yet.
func resolve(path string) string {
	path, _ = filepath.Abs(path)
	folder, name := filepath.Dir(path), filepath.Base(path)
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		return filepath.Join(resolved, name)
	}
	if folder == path {
		return path
	}
	return filepath.Join(resolve(folder), name)
}
