//go:build unix

package saltssh

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSupports(t *testing.T) {
	for version, want := range map[string]bool{
		"3006.5": true, "3006.10": true, "3007.0": true, "3008.0rc1": true, "3008.1-1": true, "3009.0+12.g3f": true,
		"3006.4": false, "3005.9": false, "2019.2.8": false, "3004": false, "": false,
	} {
		if got := Program("salt-ssh").Supports(version) == nil; got != want {
			t.Errorf("%q: got %t", version, got)
		}
	}
}

func TestCheckArgument(t *testing.T) {
	for _, argument := range []string{"-c", "-c/etc/salt", "--config=x", "--out=yaml", "--out-file", "--roster-f", "--sudo", "-r", "--passwd=hunter22"} {
		if err := CheckArgument(argument); err == nil || strings.Contains(err.Error(), "hunter22") {
			t.Errorf("%q: got %v", argument, err)
		}
	}
	for _, argument := range []string{"test=True", "pillar={a: --out}", "--regen-thin", "--refresh", "--out-indent=2", "-l", "-w", "--thin-extra-modules=mako", ""} {
		if err := CheckArgument(argument); err != nil {
			t.Errorf("%q: %v", argument, err)
		}
	}
}

func TestAnswersWithoutResult(t *testing.T) {
	for output, want := range map[string]string{
		``:                              "it wrote no answer",
		`{"web": {"a_|-b`:               "not JSON",
		`{}`:                            `leaves out the guest, "web"`,
		`{"db": {}}`:                    `leaves out the guest, "web"`,
		`{"web": "Connection refused"}`: "Connection refused",
		`{"web": null}`:                 "holds no states",
		`{"web": true}`:                 "holds no states",
		`{"web": {"error": "x"}}`:       "something other than states",
		`{"web": {"retcode": 0, "stdout": "", "stderr": "Killed"}}`: "status 0\nKilled",
	} {
		if res, err := parseAnswer([]byte(output), "web"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v and %v, want %q", output, res, err, want)
		}
	}
}

func TestThinCache(t *testing.T) {
	cacheDir, program := t.TempDir(), filepath.Join(t.TempDir(), "salt-ssh")
	must(t, os.WriteFile(program, []byte("1"), 0o700))
	open := func() *ThinCache {
		w, err := NewWorkspace(false)
		must(t, err)
		t.Cleanup(func() { must(t, w.Close()) })
		cache, err := w.ThinCache(cacheDir, Program(program))
		must(t, err)
		return cache
	}
	pack := func(cache *ThinCache, files ...string) {
		must(t, os.MkdirAll(cache.folder, 0o700))
		for _, name := range files {
			must(t, os.WriteFile(filepath.Join(cache.folder, name), []byte("3008.4"), 0o600))
		}
		must(t, cache.Save())
	}

	pack(open(), "stamp", "version")
	if open().Restore() {
		t.Error("a run that was stopped while packing filled the cache")
	}
	pack(open(), "stamp", "version", "thin.tgz")
	cache := open()
	if !cache.Restore() || cache.Version() != "3008.4" {
		t.Fatal("the archive did not come back")
	}

	entry, err := os.ReadFile(cache.entry)
	must(t, err)
	// The first file's data follows its header, name and time stamp.
	entry[30+len("stamp")+9+2] ^= 0xff
	must(t, os.WriteFile(cache.entry, entry, 0o600))
	if damaged := open(); damaged.Restore() || damaged.Version() != "" {
		t.Error("a damaged entry was used")
	}

	pack(open(), "stamp", "version", "thin.tgz")
	must(t, os.WriteFile(program, []byte("22"), 0o700))
	if open().Restore() {
		t.Error("another salt-ssh got the old one's archive")
	}
}

// salt-ssh would split such a path into words.
func TestWorkspaceAvoidsOddTempDir(t *testing.T) {
	odd := filepath.Join(t.TempDir(), "a b")
	must(t, os.Mkdir(odd, 0o700))
	t.Setenv("TMPDIR", odd)
	w, err := NewWorkspace(false)
	must(t, err)
	must(t, w.Close())
	if _, err := os.Stat(w.dir); strings.Contains(w.dir, " ") || err == nil {
		t.Errorf("%q: %v", w.dir, err)
	}
}
