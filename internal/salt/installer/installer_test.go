package installer

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ulikunitz/xz"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/fetch"
)

const (
	script  = "#!/bin/sh\necho installing\n"
	page    = "\n<!DOCTYPE html><title>Moved</title>"
	onedirs = "/artifactory/generic/onedir/"
	storage = "/artifactory/api/storage/generic/onedir/"
)

var (
	linux   = Platform{OS: "linux", Arch: "aarch64"}
	windows = Platform{OS: "windows", Arch: "AMD64"}
)

// mirror stands in for both of Salt's sites.
type mirror struct {
	*httptest.Server
	cache    fetch.Cache
	lock     sync.Mutex
	files    map[string]string
	requests []string
}

func newMirror(t *testing.T, files map[string]string) *mirror {
	m := &mirror{cache: fetch.Cache{Dir: t.TempDir()}, files: files}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.lock.Lock()
		defer m.lock.Unlock()
		m.requests = append(m.requests, r.URL.Path)
		if body, ok := m.files[r.URL.Path]; ok {
			_, _ = io.WriteString(w, body)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(m.Close)
	t.Setenv(bootstrapSite.variable, m.URL)
	t.Setenv(onedirSite.variable, m.URL+onedirs)
	return m
}

// fetch returns the package and its content, and checks which paths were asked for.
func (m *mirror) fetch(t *testing.T, r Request, p Platform, requests ...string) (Package, string) {
	t.Helper()
	m.requests = nil
	pkg, err := Fetch(t.Context(), m.cache, r, p)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(m.requests, requests) {
		t.Errorf("asked for %q, want %q", m.requests, requests)
	}
	content, err := os.ReadFile(pkg.Path)
	if err != nil {
		t.Fatal(err)
	}
	return pkg, string(content)
}

func sum(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func must(errs ...error) {
	if err := errors.Join(errs...); err != nil {
		panic(err)
	}
}

func tarOf(names ...string) string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, name := range names {
		must(w.WriteHeader(&tar.Header{Name: name, Mode: 0o755}))
	}
	must(w.Close())
	return out.String()
}

func xzOf(content string) string {
	var out bytes.Buffer
	w, err := xz.NewWriter(&out)
	must(err)
	_, err = io.WriteString(w, content)
	must(err, w.Close())
	return out.String()
}

func gzipOf(content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := io.WriteString(w, content)
	must(err, w.Close())
	return out.String()
}

func gunzip(content string) string {
	r, err := gzip.NewReader(strings.NewReader(content))
	must(err)
	plain, err := io.ReadAll(r)
	must(err)
	return string(plain)
}

func zipOf(name string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	_, err := w.Create(name)
	must(err, w.Close())
	return out.String()
}

func TestBootstrapFollowsThePublishedScript(t *testing.T) {
	const path, digest = "/bootstrap-salt.sh", "/bootstrap-salt.sh.sha256"
	m := newMirror(t, map[string]string{path: script, digest: sum(script) + "\n"})
	pkg, content := m.fetch(t, Request{Version: "3007"}, linux, digest, path)
	want := Package{
		Method: Bootstrap, Args: "-X -d stable 3007", Source: m.URL + path,
		Path: filepath.Join(m.cache.Dir, "v1", "installers", "sh", sum(script), sum(script)+".sh"),
	}
	if pkg != want || content != script {
		t.Errorf("got %+v with %q, want %+v", pkg, content, want)
	}
	m.fetch(t, Request{}, linux, digest)
	m.fetch(t, Request{Checksum: "sha256:" + sum(script)}, linux)

	must(os.WriteFile(pkg.Path, []byte("damaged"), 0o600))
	if _, content := m.fetch(t, Request{}, linux, digest, path); content != script {
		t.Errorf("a damaged cache gave %q", content)
	}

	newer := script + "echo newer\n"
	m.files[path], m.files[digest] = newer, strings.ToUpper(sum(newer))+"  bootstrap-salt.sh\r\n"
	if _, content := m.fetch(t, Request{}, linux, digest, path); content != newer {
		t.Errorf("a new release gave %q", content)
	}
}

func TestPortableResolvesConvertsAndWorksOffline(t *testing.T) {
	const file = "3008.10-1/salt-3008.10-1-onedir-linux-arm64.tar.xz"
	plain := tarOf("./", "./salt/salt-call")
	archive := xzOf(plain)
	var listing string
	for _, version := range []string{"3007.20", "3008.0rc1", "3008.10", "3008.10-1", "3008.11rc1", "3008.9", "3009.0"} {
		listing += `<a href="` + version + `/">` + version + "/</a>\n"
	}
	m := newMirror(t, map[string]string{
		onedirs: listing, onedirs + file: archive,
		storage + file: `{"checksums": {"md5": "0", "sha256": "` + sum(archive) + `"}}`,
	})
	pkg, content := m.fetch(t, Request{Method: Portable, Version: "3008"}, linux, onedirs, storage+file, onedirs+file)
	if gunzip(content) != plain || !strings.HasSuffix(pkg.Path, ".tar.gz") || pkg.Args != "" {
		t.Errorf("got %+v", pkg)
	}
	m.fetch(t, Request{Method: Portable, Version: "3008"}, linux, onedirs)
	m.fetch(t, Request{Method: Portable, Version: "3008.10-1"}, linux)
	m.fetch(t, Request{Method: Portable, Version: "3008", Checksum: sum(archive)}, linux)
	m.fetch(t, Request{Method: Portable, Version: "3008.10-1", URL: m.URL + onedirs + file}, linux)

	if _, err := Fetch(t.Context(), m.cache, Request{Method: Portable}, linux); err == nil || !strings.Contains(err.Error(), "salt-3009.0-") {
		t.Errorf("without a version: %v", err)
	}
}

func TestInstallURLWithoutChecksumStaysFresh(t *testing.T) {
	first, second := gzipOf(tarOf("salt/salt-call")), gzipOf(tarOf("salt/salt-call", "salt/new"))
	m := newMirror(t, map[string]string{"/salt.tgz": first})
	request := Request{Method: Portable, Version: "3008.4", URL: strings.Replace(m.URL, "://", "://me:secret@", 1) + "/salt.tgz"}
	pkg, content := m.fetch(t, request, linux, "/salt.tgz.sha256", "/salt.tgz")
	if content != first || !strings.HasPrefix(pkg.Source, m.URL+"/salt.tgz (not verified") {
		t.Errorf("got %+v", pkg)
	}
	m.files["/salt.tgz"] = second
	m.fetch(t, request, linux, "/salt.tgz.sha256", "/salt.tgz")
	m.Close()
	if pkg, content = m.fetch(t, request, linux); content != second || !strings.Contains(pkg.Source, "cannot be reached") {
		t.Errorf("offline: %+v", pkg)
	}
}

func TestWindows(t *testing.T) {
	const ps1, file = "/bootstrap-salt.ps1", "3008.4/salt-3008.4-onedir-windows-amd64.zip"
	text, archive := "\ufeff<#\r\n.SYNOPSIS\r\n#>\r\n", zipOf("salt/salt-call.exe")
	m := newMirror(t, map[string]string{
		ps1: text, ps1 + ".sha256": sum(text),
		onedirs + file: archive, onedirs + file + ".sha256": sum(archive),
	})
	if pkg, content := m.fetch(t, Request{}, windows, ps1+".sha256", ps1); content != text || pkg.Args != "-RunService $false" || filepath.Ext(pkg.Path) != ".ps1" {
		t.Errorf("got %+v with %q", pkg, content)
	}
	pkg, content := m.fetch(t, Request{Method: Portable, Version: "3008.4"}, windows, storage+file, onedirs+file+".sha256", onedirs+file)
	if content != archive || filepath.Ext(pkg.Path) != ".zip" {
		t.Errorf("got %+v", pkg)
	}
}

func TestLocalScriptAsWindowsSavesIt(t *testing.T) {
	m := newMirror(t, nil)
	saved := "\ufeff" + strings.ReplaceAll(script, "\n", "\r\n")
	file := filepath.Join(t.TempDir(), "my script #1.sh")
	must(os.WriteFile(file, []byte(saved), 0o600))
	for _, address := range []string{file, "file://" + strings.NewReplacer(" ", "%20", "#", "%23").Replace(file)} {
		if _, content := m.fetch(t, Request{URL: address, Checksum: sum(saved)}, linux); content != script {
			t.Errorf("%s gave %q", address, content)
		}
	}
	must(os.WriteFile(file, []byte(script), 0o600))
	if _, err := Fetch(t.Context(), m.cache, Request{URL: file, Checksum: sum(saved)}, linux); err == nil || !strings.Contains(err.Error(), "wrong checksum") {
		t.Errorf("a changed file gave %v", err)
	}
}

func TestFailuresNameTheirCauseAndCacheNothing(t *testing.T) {
	archive, packed := xzOf(tarOf("salt/salt-call")), gzipOf(tarOf("salt/salt-call"))
	m := newMirror(t, map[string]string{
		"/bootstrap-salt.sh": script, "/bootstrap-salt.sh.sha256": sum("other"),
		"/bootstrap-salt.ps1": page, "/bootstrap-salt.ps1.sha256": page,
		onedirs: `<a href="3008.4/">`,
		"/page": page, "/marked-page": "\ufeff" + page, "/empty": "", "/sh": script, "/ps1": "<#\n#>", "/utf16": "\xff\xfe#\x00!\x00",
		"/cr": "#!/bin/sh\recho\r", "/xz": archive, "/cut-xz": archive[:len(archive)-8], "/cut-gz": packed[:len(packed)-4], "/cut-zip": zipOf("salt/salt-call.exe")[:60],
		"/outside": xzOf(tarOf("salt/salt-call", "salt/../../etc/passwd")), "/other": xzOf(tarOf("salt/readme")),
	})
	portable := func(path string) Request { return Request{Method: Portable, URL: m.URL + path} }
	for _, test := range []struct {
		request  Request
		platform Platform
		want     string
	}{
		{Request{}, linux, "wrong checksum: it has sha256:" + sum(script) + ", but the published checksum is sha256:" + sum("other")},
		{Request{Checksum: sum("")}, linux, "wrong checksum: it has sha256:" + sum(script) + ", but install_checksum is sha256:" + sum("")},
		{Request{}, windows, "holds no checksum; an HTML page"},
		{Request{Checksum: sum("")}, windows, "is an HTML or XML page"},
		{Request{URL: m.URL + "/marked-page"}, linux, "is an HTML or XML page"},
		{Request{URL: m.URL + "/missing"}, linux, "/missing: the server answered 404 Not Found"},
		{Request{URL: m.URL + "/empty"}, linux, "is empty"},
		{Request{URL: m.URL + "/xz"}, linux, `set install_method = "portable"`},
		{Request{URL: m.URL + "/sh"}, windows, "is a shell script"},
		{Request{URL: m.URL + "/ps1"}, linux, "is a PowerShell script"},
		{Request{URL: m.URL + "/utf16"}, linux, "UTF-16"},
		{Request{URL: m.URL + "/cr"}, linux, "CR alone"},
		{portable("/page"), linux, "is an HTML or XML page"},
		{portable("/sh"), linux, "not a .tar.xz or .tar.gz"},
		{portable("/cut-xz"), linux, "cut off or damaged"},
		{portable("/cut-gz"), linux, "cut off or damaged"},
		{portable("/cut-zip"), windows, "not a whole .zip"},
		{portable("/outside"), linux, "everything in the folder salt/"},
		{portable("/other"), linux, "no salt/salt-call"},
		{Request{Method: Portable, Version: "3006"}, linux, "lists no release of Salt 3006"},
		{Request{Method: Portable, Version: "3008.99"}, Platform{OS: "darwin", Arch: "arm64"}, "salt-3008.99-onedir-macos-arm64.tar.xz.sha256: the server answered 404"},
		{Request{Method: Portable}, Platform{OS: "freebsd", Arch: "amd64"}, "no portable archive for freebsd on amd64"},
	} {
		if _, err := Fetch(t.Context(), m.cache, test.request, test.platform); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v: got %v, want %q", test.request, err, test.want)
		}
	}
	if kept, _ := filepath.Glob(m.cache.Path("installers/*/*")); len(kept) > 0 {
		t.Errorf("cached %q", kept)
	}
}
