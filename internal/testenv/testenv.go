// Package testenv finds, for tests, the real programs that scripts/fetch puts into .cache.
//
// Something that is missing fails the test. If it skipped the test, `go test` would print only "ok".
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// latest is the name of the newest published Salt, which `scripts/fetch salt-latest` installs.
const latest = "latest"

var (
	// SaltVersions are the series of Salt that the tests run, oldest first.
	SaltVersions = []string{"3006", "3007", "3008"}
	// TriesLatestSalt is whether the scenarios run the newest published Salt instead. `make test-latest-salt` sets that.
	TriesLatestSalt = os.Getenv("TEST_SALT") == latest
	// NewestSalt is the Salt to use where the version does not matter.
	NewestSalt = newestSalt()
)

func newestSalt() string {
	if TriesLatestSalt {
		return latest
	}
	return Like(latest)
}

// Like returns the series whose behaviour the tests expect from a Salt: its own, or for "latest" the last of SaltVersions.
func Like(version string) string {
	if version == latest {
		return SaltVersions[len(SaltVersions)-1]
	}
	return version
}

// EachSalt runs test as a parallel subtest for each of SaltVersions, with its index there.
//
// The subtests of the older series are called slow-3006 and so on. The makefile leaves them to `make test-slow`,
// and finds them by that and by the name of t, which has to end in "OnEachSalt".
func EachSalt(t *testing.T, test func(t *testing.T, index int, series string)) {
	t.Helper()
	if !strings.HasSuffix(t.Name(), "OnEachSalt") {
		t.Fatalf("rename %s to %[1]sOnEachSalt, so that `make test` runs it on the newest Salt alone", t.Name())
	}
	for index, series := range SaltVersions {
		name := series
		if IsOlder(series) {
			name = "slow-" + series
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, index, series)
		})
	}
}

// IsOlder reports whether a Salt is of a series before the newest.
func IsOlder(version string) bool { return Like(version) != Like(latest) }

// Series returns the series, such as 3008, of the Salt that is installed under a name.
func Series(t testing.TB, version string) string {
	t.Helper()
	found, _ := filepath.Glob(filepath.Join(Salt(t, version), "lib", "*", "site-packages", "salt-*.dist-info"))
	if len(found) != 1 {
		t.Fatalf("Salt %s has the packages %q; run `make clean tools`", version, found)
	}
	series, _, _ := strings.Cut(strings.TrimPrefix(filepath.Base(found[0]), "salt-"), ".")
	return series
}

// Root returns the top folder of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Cache returns a path in the checkout's .cache, whether or not it exists.
func Cache(elem ...string) string {
	return filepath.Join(Root(), ".cache", filepath.Join(elem...))
}

// Tool returns the path of a program: the pinned one in .cache/bin, or else the one on PATH.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(Cache("bin", name))
	if err != nil {
		path, err = exec.LookPath(name)
	}
	require(t, err)
	return path
}

// Salt returns the virtual environment of one of SaltVersions. Its bin folder has salt-call,
// salt-ssh, salt-cloud and a python3 that can import Salt.
func Salt(t testing.TB, version string) string {
	t.Helper()
	Fetched(t, "salt", version, "bin", "salt-call")
	return Cache("salt", version)
}

// Onedir returns the stand-in for Salt's onedir archive, salt-VERSION-onedir-linux-x86_64.tar.xz.
func Onedir(t testing.TB) string {
	t.Helper()
	const name = "salt-*-onedir-linux-x86_64.tar.xz"
	if found, _ := filepath.Glob(Cache("onedir", name)); len(found) > 0 {
		return found[len(found)-1]
	}
	return Fetched(t, "onedir", name)
}

// Fetched returns a path in .cache that must exist.
func Fetched(t testing.TB, elem ...string) string {
	t.Helper()
	path := Cache(elem...)
	_, err := os.Stat(path)
	require(t, err)
	return path
}

func require(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("not run, because a tool is missing: %v; run `make tools`", err)
	}
}
