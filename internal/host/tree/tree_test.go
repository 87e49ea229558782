//go:build unix

package tree

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folder makes files that hold their own names.
func folder(t *testing.T, names ...string) string {
	t.Helper()
	root := t.TempDir()
	for _, name := range names {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(root, name), []byte(name), 0o644))
	}
	return root
}

func walk(t *testing.T, folders ...Folder) (files []string, digest string, err error) {
	t.Helper()
	var tree Tree
	for _, f := range folders {
		if err := tree.Add(t.Context(), f); err != nil {
			return nil, "", err
		}
	}
	digest, err = tree.Walk(t.Context(), func(e Entry) (io.Writer, error) {
		if !e.Mode.IsDir() {
			files = append(files, strings.TrimPrefix(e.Name, "s/"))
		}
		return io.Discard, nil
	})
	return files, digest, err
}

func TestExclude(t *testing.T) {
	root := folder(t, ".git/x", "a/.hg/x", RecordPrefix+"states.v1", "a/b/x.md", "a/test", "test/x", "x.md")
	for pattern, want := range map[string]string{
		"none":      "a/b/x.md a/test test/x x.md",
		"*.md":      "a/test test/x",
		"/*.md":     "a/b/x.md a/test test/x",
		"./test":    "a/b/x.md a/test x.md",
		"test/":     "a/b/x.md a/test x.md",
		"a/**":      "test/x x.md",
		"**/b/*.md": "a/test test/x x.md",
	} {
		if got, _, err := walk(t, Folder{Source: root, At: "s", Root: "s", Exclude: Exclude{pattern}}); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, %v, want %s", pattern, got, err, want)
		}
	}
}

func TestLaterFoldersCombineAndWin(t *testing.T) {
	var tree Tree
	must(t, tree.Add(t.Context(), Folder{Source: folder(t, "init.sls", "map.jinja", "files/a"), At: "s/x"}))
	must(t, tree.Add(t.Context(), Folder{Source: folder(t, "x/map.jinja", "x/files"), At: "s"}))
	out := t.TempDir()
	_, err := tree.CopyTo(t.Context(), out)
	must(t, err)
	for name, want := range map[string]string{"init.sls": "init.sls", "map.jinja": "x/map.jinja", "files": "x/files"} {
		if got, err := os.ReadFile(filepath.Join(out, "s/x", name)); string(got) != want {
			t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
		}
	}
}

func TestDigestCoversNamesContentsAndExecutableBits(t *testing.T) {
	var digests []string
	for _, change := range []func(string) error{
		func(string) error { return nil },
		func(file string) error { return os.Chmod(file, 0o600) },
		func(file string) error { return os.Chmod(file, 0o755) },
		func(file string) error { return os.Rename(file, file+"2") },
		func(file string) error { return os.WriteFile(file, []byte("b"), 0o644) },
	} {
		root := folder(t, "a")
		must(t, change(filepath.Join(root, "a")))
		_, digest, err := walk(t, Folder{Source: root, At: "s"})
		must(t, err)
		digests = append(digests, digest)
	}
	if digests[0] != digests[1] || len(slices.Compact(slices.Sorted(slices.Values(digests)))) != 4 {
		t.Errorf("got %v, want only the first two alike", digests)
	}
}

func TestHostileTreesAreRefusedByName(t *testing.T) {
	for name, c := range map[string]struct {
		make func(bad string) error
		want string
	}{
		"dangling":    {func(bad string) error { return os.Symlink("gone", bad) }, `is a link to "gone"`},
		"self link":   {func(bad string) error { return os.Symlink("bad", bad) }, "too many levels"},
		"folder loop": {func(bad string) error { return os.Symlink(".", bad) }, "links back to a folder"},
		"pipe":        {func(bad string) error { return syscall.Mkfifo(bad, 0o600) }, "socket, pipe or device"},
		"device":      {func(bad string) error { return os.Symlink("/dev/zero", bad) }, "socket, pipe or device"},
		"deep":        {func(bad string) error { return os.MkdirAll(bad+strings.Repeat("/d", MaxDepth), 0o755) }, "folders deep"},
		"socket": {func(bad string) error {
			listener, err := net.Listen("unix", bad)
			if err == nil {
				t.Cleanup(func() { _ = listener.Close() })
			}
			return err
		}, "socket, pipe or device"},
		"huge": {func(bad string) error {
			must(t, os.WriteFile(bad, nil, 0o644))
			return os.Truncate(bad, MaxBytes+1)
		}, "more than 32 GiB"},
		// Not even root may read this file.
		"unreadable": {func(bad string) error { return os.Symlink("/proc/sys/vm/drop_caches", bad) }, "cannot be read (permission denied)"},
	} {
		root := folder(t, "fine")
		must(t, c.make(filepath.Join(root, "bad")))
		if _, _, err := walk(t, Folder{Source: root, At: "s"}); err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), root+"/bad") {
			t.Errorf("%s: got %v, want the path and %q", name, err, c.want)
		}
		if got, _, err := walk(t, Folder{Source: root, At: "s", Root: "s", Exclude: Exclude{"bad"}}); err != nil || len(got) != 1 {
			t.Errorf("%s, excluded: got %v, %v", name, got, err)
		}
	}
}

func TestLinksThatMultiplyHitTheLimit(t *testing.T) {
	root := t.TempDir()
	for level := range 8 {
		must(t, os.Mkdir(filepath.Join(root, fmt.Sprint(level)), 0o755))
		for link := range 10 * min(level, 1) {
			must(t, os.Symlink(filepath.Join(root, fmt.Sprint(level-1)), filepath.Join(root, fmt.Sprint(level), fmt.Sprint(link))))
		}
	}
	tree := Tree{entries: MaxEntries - 1000}
	if err := tree.Add(t.Context(), Folder{Source: root, At: "s"}); err == nil || !strings.Contains(err.Error(), "more than 200000 files") {
		t.Errorf("got %v", err)
	}
}

func TestFileThatChangesWhilePacked(t *testing.T) {
	for name, change := range map[string]func(string) error{
		"grows":   func(file string) error { return os.WriteFile(file, []byte("longer than before"), 0o644) },
		"shrinks": func(file string) error { return os.Truncate(file, 1) },
		"becomes a pipe": func(file string) error {
			must(t, os.Remove(file))
			return syscall.Mkfifo(file, 0o600)
		},
	} {
		root := folder(t, "log.txt")
		var tree Tree
		must(t, tree.Add(t.Context(), Folder{Source: root, At: "s"}))
		must(t, change(filepath.Join(root, "log.txt")))
		if _, err := tree.WriteTarGz(t.Context(), io.Discard); err == nil || !strings.Contains(err.Error(), `log.txt" changed while`) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestArchiveShrinksTextAndStoresNoise(t *testing.T) {
	noise := make([]byte, 1<<20)
	_, _ = rand.Read(noise)
	var tree Tree
	tree.AddBytes("noise", noise, 0o644)
	tree.AddBytes("text", bytes.Repeat([]byte("pkg.installed\n"), 1<<16), 0o644)
	var out bytes.Buffer
	_, err := tree.WriteTarGz(t.Context(), &out)
	must(t, err)
	if out.Len() > len(noise)+32<<10 || !bytes.Contains(out.Bytes(), noise[500_000:500_100]) {
		t.Errorf("the archive has %d bytes, or does not hold the noise as it is", out.Len())
	}
}

func TestPrivateFolderInsideAnother(t *testing.T) {
	root := folder(t, "pillar/sub/a", "top.sls")
	private, err := os.Stat(filepath.Join(root, "pillar"))
	must(t, err)
	var tree Tree
	must(t, tree.Add(t.Context(), Folder{Source: root, At: "s", Private: []os.FileInfo{private}}))
	_, err = tree.Walk(t.Context(), func(e Entry) (io.Writer, error) {
		if closed := e.Mode&0o077 == 0; closed != strings.Contains(e.Name, "pillar") {
			t.Errorf("%s has mode %v", e.Name, e.Mode)
		}
		return io.Discard, nil
	})
	must(t, err)
}
