//go:build linux && amd64

// Package scripts tests the scripts beside it.
package scripts

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

func TestPackerWithoutMicromamba(t *testing.T) {
	const program, name = "#!/bin/sh\necho released packer\n", "packer_1.9.5_linux_amd64.zip"
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	if err := writer.AddFS(fstest.MapFS{"packer": {Data: []byte(program), Mode: 0o755}}); err != nil {
		t.Fatal(err)
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	sum := sha256.Sum256(archive.Bytes())
	releases := t.TempDir()
	publish := func(name string, content []byte) {
		t.Helper()
		if err := os.WriteFile(filepath.Join(releases, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	publish(name, archive.Bytes())
	server := httptest.NewServer(http.StripPrefix("/packer/1.9.5", http.FileServer(http.Dir(releases))))
	defer server.Close()

	bin, cache := t.TempDir(), t.TempDir()
	for tool := range strings.FieldsSeq("bash cat cksum curl dirname flock grep ln mkdir mktemp realpath rm sha256sum tail tr uname unzip") {
		if err := os.Symlink(testenv.Tool(t, tool), filepath.Join(bin, tool)); err != nil {
			t.Fatal(err)
		}
	}
	packer := filepath.Join(cache, "bin", "packer-1.9.5")
	fetch := func() (string, error) {
		cmd := exec.Command("./fetch", "packer-1.9.5")
		cmd.Env = []string{"PATH=" + bin, "FETCH_CACHE=" + cache, "HASHICORP_RELEASES=" + server.URL}
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	refused := func(cause string) {
		t.Helper()
		if out, err := fetch(); err == nil || !strings.Contains(out, cause) {
			t.Errorf("got %v and %q, want a failure with %q", err, out, cause)
		}
		if _, err := os.Stat(packer); err == nil {
			t.Error("Packer was installed unchecked")
		}
	}

	const sums = "packer_1.9.5_SHA256SUMS"
	refused("404")
	publish(sums, fmt.Appendf(nil, "%x  other.zip\n%064d  %s\n", sum, 0, name))
	refused("does not have the checksum")

	publish(sums, fmt.Appendf(nil, "%x  %s\n", sum, name))
	if out, err := fetch(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if out, err := exec.Command(packer).Output(); string(out) != "released packer\n" {
		t.Errorf("the installed program gave %q, %v", out, err)
	}

	server.Close()
	if out, err := fetch(); err != nil || out != "" {
		t.Errorf("a second run gave %v and %q, want nothing", err, out)
	}
}
