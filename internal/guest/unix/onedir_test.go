package unix

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

const packages = "salt/lib/python3.11/site-packages/"

type member struct {
	kind       byte
	mode       int64
	name, text string // text is a file's content or a link's target
}

func workingPython(t *testing.T) member {
	python := filepath.Join(testenv.Salt(t, testenv.NewestSalt), "bin", "python3")
	return member{tar.TypeReg, 0o755, "salt/bin/python3", "#!/bin/sh\nexec '" + python + "' \"$@\"\n"}
}

func tarGz(t *testing.T, members ...member) []byte {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	out := tar.NewWriter(zipped)
	for _, m := range members {
		header := tar.Header{Typeflag: m.kind, Mode: m.mode, Name: m.name, Uid: 4321, Uname: "daemon", ModTime: time.Unix(1e9, 0)}
		content := ""
		if m.kind == tar.TypeReg {
			content, header.Size = m.text, int64(len(m.text))
		} else {
			header.Linkname = m.text
		}
		must(t, out.WriteHeader(&header))
		_, err := io.WriteString(out, content)
		must(t, err)
	}
	must(t, out.Close())
	must(t, zipped.Close())
	return archive.Bytes()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func converted(t *testing.T, archive []byte) []byte {
	var plain bytes.Buffer
	must(t, writePlainOnedir(&plain, io.NewSectionReader(bytes.NewReader(archive), 0, int64(len(archive)))))
	return plain.Bytes()
}

// unpackPortable runs the guest's unpack_portable on an upload. It returns the messages, and then a list of the files.
func unpackPortable(t *testing.T, upload []byte, hasTar string) string {
	file, work := filepath.Join(t.TempDir(), "installer"), t.TempDir()
	must(t, os.WriteFile(file, upload, 0o600))
	script := Script(map[string]string{"installer": file, "work": work, "has_tar": hasTar}, "unpack", "install") + `
		note() { :; }
		fail() { echo "fail: $1"; exit; }
		umask 022
		unpack_portable
		cd "$work"
		find salt -type f -printf '%p %m %U %n %T@ ' -exec cksum {} \; -o -printf '%p %y %m %U %l\n' | sort`
	output, err := exec.Command("sh", "-c", script).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return string(output)
}

func TestOnedirUnpacksWithoutTarAsItDoesWithTar(t *testing.T) {
	archive := tarGz(t,
		member{tar.TypeDir, 0o755, "./salt/", ""},
		member{tar.TypeReg, 0o644, "./" + packages + "before/python.py", "first"},
		workingPython(t),
		member{tar.TypeReg, 0o644, "salt/lib/python3.11/os.py", "standard"},
		member{tar.TypeDir, 0o750, packages + "private/", ""},
		member{tar.TypeReg, 0o755, packages + "private/it's \"é\"\n$name", "\x00\xff"},
		member{tar.TypeReg, 0o644, packages + "empty", ""},
		member{tar.TypeSymlink, 0o777, packages + "relative", "../os.py"},
		member{tar.TypeSymlink, 0o777, packages + "absolute", "/etc/ssl"},
		member{tar.TypeReg, 0o755, packages + "tool", "linked"},
		member{tar.TypeLink, 0o755, "salt/bin/tool", packages + "tool"},
		member{tar.TypeReg, 0o644, packages + "before/python.py", "appended later"},
	)
	want := unpackPortable(t, archive, "1")
	if !strings.Contains(want, packages+"before/python.py 644") {
		t.Fatalf("tar gave:\n%s", want)
	}
	if got := unpackPortable(t, converted(t, archive), ""); got != want {
		t.Errorf("without tar:\n%s\nwith tar:\n%s", got, want)
	}
}

func TestOnedirWithoutTarNamesItsFaults(t *testing.T) {
	module := member{tar.TypeReg, 0o644, packages + "module.py", strings.Repeat("text", 5000)}
	foreignPython := member{tar.TypeReg, 0o755, "salt/bin/python3", "#!/lib/another-libc\n"}
	whole := converted(t, tarGz(t, workingPython(t), module))
	for name, c := range map[string]struct {
		upload []byte
		want   string
	}{
		"a Python for another system": {converted(t, tarGz(t, foreignPython, module)), "fail: the Python in the portable archive does not start"},
		"packages without a Python":   {converted(t, tarGz(t, module)), "fail: cannot unpack portable Salt"},
		"a cut upload":                {whole[:len(whole)-40], "fail: cannot unpack portable Salt"},
		"a launcher alone is served":  {converted(t, tarGz(t, member{tar.TypeReg, 0o755, "salt/salt-call", "x"})), "salt/salt-call 755"},
	} {
		if got := unpackPortable(t, c.upload, ""); !strings.Contains(got, c.want) {
			t.Errorf("%s gave:\n%s\nwant %q", name, got, c.want)
		}
	}
}
