//go:build unix

package tree

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// build runs a shell script in a new working folder that has the files salt/d/f, outside/f and pillar/sub/f.
func build(t *testing.T, script string) {
	t.Helper()
	t.Chdir(folder(t, "salt/d/f", "outside/f", "pillar/sub/f"))
	if out, err := exec.CommandContext(t.Context(), "sh", "-ec", "umask 022; chmod -R u=rwX,go=rX .; "+script).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

// gather returns a tree of those folders that exist: formula, and salt over it.
func gather(t *testing.T, exclude ...string) *Tree {
	t.Helper()
	pillar, err := os.Stat("pillar")
	must(t, err)
	var tree Tree
	for _, source := range []string{"formula", "salt"} {
		if _, err := os.Stat(source); err == nil {
			must(t, tree.Add(t.Context(), Folder{Source: source, At: "salt", Root: "salt", Exclude: exclude, Private: []fs.FileInfo{pillar}}))
		}
	}
	return &tree
}

func TestLinksAndModes(t *testing.T) {
	for _, c := range []struct{ script, exclude, want string }{
		{"ln -s d/f salt/x", "", "x->d/f"},
		{"ln -s ./d/ salt/x", "", "x->./d/"},
		{"ln -s ../d/../d/f salt/d/x", "", "d/x->../d/../d/f"},
		{"ln -s d salt/x; ln -s x/f salt/x2", "", "x->d x2->x/f"},
		{"ln -s ../outside salt/x; ln -s x/f salt/x2", "", "x:755 x/f:644 x2->x/f"},
		{"mkdir formula; ln -s d/g formula/x; mkdir formula/d; touch formula/d/g", "", "x->d/g"},

		// As links, these would lead nowhere in the guest, or to other files.
		{`ln -s "$PWD/salt/d/f" salt/x`, "", "x:644"},
		{"ln -s ../salt/d/f salt/x", "", "x:644"},
		{"ln -s d/f salt/x", "/d", "x:644"},
		{"ln -s d salt/x", "/d/f", "x:755 x/f:644"},
		{"ln -s d salt/x", "/x/f", "x:755"},
		{"mkdir -p formula/d; touch formula/d/f; ln -s d/f formula/x", "", "x:644"},
		{"mkdir -p formula/e salt/x; ln -s e formula/x; touch salt/x/own", "", "x:755 x/own:644"},
		{"ln -s ../outside salt/x; ln -s x/../outside/f salt/x2", "", "x:755 x/f:644 x2:644"},
		{"touch y; ln -s ../y outside/l; ln -s ../outside salt/x; ln -s x/l salt/y", "", "x:755 x/f:644 x/l:644"},

		// A copy is no more readable than its target.
		{"ln -s ../pillar/sub/f salt/x", "", "x:600"},
		{`ln -s "$PWD/pillar/sub" salt/x`, "", "x:700 x/f:600"},
		{"ln -s ../pillar/sub/f outside/l; ln -s ../outside/l salt/x", "", "x:600"},
		{"ln -s ../pillar/sub/f outside/l; ln -s ../outside salt/x", "", "x:755 x/f:644 x/l:600"},
		{"ln -s ../outside/f pillar/l; ln -s ../pillar/l salt/x", "", "x:600"},
		{"ln -s ../outside pillar/l; ln -s ../pillar/l/f salt/x", "", "x:600"},
		{"ln -s pillar/sub short; ln -s ../short/f salt/x", "", "x:600"},
		{"chmod 750 outside; ln -s ../outside/f salt/x", "", "x:640"},
		{"chmod 700 salt/d; ln -s d/f salt/x", "/d", "x:600"},
		{"chmod 700 . salt; ln -s ../outside/f salt/x", "", "x:644"},

		{"cd salt; for mode in 400 664 666 777 4755; do touch x$mode; chmod $mode x$mode; done", "", "x400:400 x4755:755 x664:664 x666:664 x777:775"},
		{"mkdir -m 777 salt/x; mkdir -m 500 salt/x2", "", "x:755 x2:700"},
	} {
		t.Run("", func(t *testing.T) {
			build(t, c.script)
			tree := gather(t, c.exclude)
			var got []string
			_, err := tree.Walk(t.Context(), func(e Entry) (io.Writer, error) {
				switch name := strings.TrimPrefix(e.Name, "salt/"); {
				case !strings.Contains(name, "x"):
				case e.Link != "":
					got = append(got, name+"->"+e.Link)
				default:
					got = append(got, fmt.Sprintf("%s:%o", name, e.Mode.Perm()))
				}
				return io.Discard, nil
			})
			if err != nil || strings.Join(got, " ") != c.want {
				t.Errorf("%s, without %q: got %v, %v, want %s", c.script, c.exclude, got, err, c.want)
			}

			// Files is what preflight sees. Salt must find the same in what is written.
			out := t.TempDir()
			_, err = tree.CopyTo(t.Context(), out)
			must(t, err)
			for name, source := range tree.Files("salt") {
				want, _ := os.ReadFile(source)
				if got, err := os.ReadFile(out + "/salt/" + name); err != nil || !bytes.Equal(got, want) {
					t.Errorf("%s: %s holds %q (%v), want %q", c.script, name, got, err, want)
				}
			}
		})
	}
}

func TestZipHasCopiesAndTheSameDigest(t *testing.T) {
	build(t, "ln -s d salt/x; ln -s ../pillar/sub salt/y")
	var out bytes.Buffer
	digest, err := gather(t).WriteZip(t.Context(), &out, func(string) error { return nil })
	must(t, err)
	archive, err := zip.NewReader(bytes.NewReader(out.Bytes()), int64(out.Len()))
	must(t, err)
	for name, want := range map[string]string{"salt/x/f": "salt/d/f", "private": "salt/y/\nsalt/y/f\n"} {
		if got, err := fs.ReadFile(archive, name); string(got) != want {
			t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
		}
	}
	if want, err := gather(t).WriteTarGz(t.Context(), io.Discard); digest != want {
		t.Errorf("got %s, but the tar has %s (%v)", digest, want, err)
	}
}

func TestDigestOfLinks(t *testing.T) {
	// Stored reports have this digest for a tree with a file x that is a copy of d/f.
	const stored = "sha256:5a957f2135ee13e9c337bf89ef7b67fb5b55a3ca2f9008b4bcadbe3cd18757b8"
	seen := map[string]bool{}
	for script, wantStored := range map[string]bool{
		"cp salt/d/f salt/x; chmod 664 salt/x": true,
		`ln -s "$PWD/salt/d/f" salt/x`:         true,
		"ln -s d/f salt/x":                     false,
		"ln -s ./d/f salt/x":                   false,
	} {
		build(t, script)
		digest, err := gather(t).WriteTarGz(t.Context(), io.Discard)
		if err != nil || (digest == stored) != wantStored || !wantStored && seen[digest] {
			t.Errorf("%s: got %s, %v", script, digest, err)
		}
		seen[digest] = true
	}
}
