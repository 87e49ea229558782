package fetch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

func TestParallelBuildsShareOneDownload(t *testing.T) {
	u, count := serve(t, whole)
	sample := filepath.Join(t.TempDir(), "sample")
	if err := os.WriteFile(sample, []byte("whole"), 0o600); err != nil {
		t.Fatal(err)
	}
	digest, err := Digest(t.Context(), sample)
	if err != nil {
		t.Fatal(err)
	}
	cache := Cache{Dir: t.TempDir()}
	file := File{Source: Source{URL: u}, Digest: digest, Folder: "shelf", Prepare: func(file, dir string) error {
		return os.Rename(file, filepath.Join(dir, "kept"))
	}}
	var builds sync.WaitGroup
	for range 8 {
		builds.Go(func() {
			dir, _, err := cache.Get(t.Context(), file)
			if got, _ := os.ReadFile(filepath.Join(dir, "kept")); err != nil || string(got) != "whole" {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
	builds.Wait()
	if count.Load() != 1 {
		t.Errorf("%d downloads", count.Load())
	}
}

func TestFailedEntryLeavesNothingAndWaitersCanCancel(t *testing.T) {
	cache := Cache{Dir: t.TempDir()}
	failure := errors.New("failure")
	_, err := cache.Entry(t.Context(), "a/b", func(dir string) error {
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if _, err := cache.Entry(ctx, "a/b", nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the waiter got %v", err)
		}
		return errors.Join(os.WriteFile(filepath.Join(dir, "half"), nil, 0o600), failure)
	})
	if left, _ := os.ReadDir(cache.Path("tmp")); !errors.Is(err, failure) || cache.Has("a/b") || len(left) > 0 {
		t.Errorf("got %v, left %v", err, left)
	}
}

func TestScratchOfKilledBuildsIsSwept(t *testing.T) {
	cache := Cache{Dir: t.TempDir()}
	old := time.Now().Add(-2 * abandonedAfter)
	err := errors.Join(
		makeDirs(cache.Path("tmp/old"), cache.Path("tmp/new")),
		os.Chtimes(cache.Path("tmp/old"), old, old),
		cache.Scratch(func(string) error { return nil }))
	if err != nil || cache.Has("tmp/old") || !cache.Has("tmp/new") {
		t.Errorf("old: %v, new: %v, %v", cache.Has("tmp/old"), cache.Has("tmp/new"), err)
	}
}

// Users keep caches across releases, so this layout must not change.
func TestNamesAreStable(t *testing.T) {
	cache := Cache{Dir: t.TempDir()}
	if err := cache.Remember("https://me:old@host/a", "abcd"); err != nil {
		t.Fatal(err)
	}
	if got := cache.Recall("https://me:new@host/a"); got != "abcd" {
		t.Errorf("recalled %q", got)
	}
	if _, err := os.Stat(filepath.Join(cache.Dir, "v1", "names", "7c10ae69ad2e8615b013246a6369252c868856356d05c24ccd4dea361979f563")); err != nil {
		t.Error(err)
	}
}
