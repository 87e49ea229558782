// Package e2e runs the plugin through real Packer, sshd and Salt. docs/testing.md explains the scenarios.
package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

// commands are the scenarios' own commands. Each file adds its commands in an init function.
var commands = map[string]func(ts *testscript.TestScript, neg bool, args []string){}

// scenarioTimeout ends a test that hangs. It is no measure of speed, so it is several times what a busy machine needs.
// It has to stay below the `sleep 600` with which scenarios stand for a hang.
const scenarioTimeout = 9 * time.Minute

// TestScenarios runs testdata/AREA/NAME.txtar as AREA/NAME, or as AREA/NAME/WORD for each word of its line "# salt:" or "# each:".
func TestScenarios(t *testing.T) {
	t.Parallel()
	areas, err := os.ReadDir("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, area := range areas {
		files, _ := filepath.Glob(filepath.Join("testdata", area.Name(), "*.txtar"))
		t.Run(area.Name(), func(t *testing.T) {
			t.Parallel()
			for _, file := range files {
				t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
					t.Parallel()
					runVersions(t, file)
				})
			}
		})
	}
}

func runVersions(t *testing.T, file string) {
	if words := header(t, file, "each"); words != nil {
		for _, word := range words {
			t.Run(word, func(t *testing.T) {
				t.Parallel()
				runScenario(t, file, testenv.NewestSalt, "EACH="+word)
			})
		}
		return
	}
	if header(t, file, "salt") == nil {
		runScenario(t, file, testenv.NewestSalt)
		return
	}
	for _, version := range saltVersions(t, file) {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			runScenario(t, file, version)
		})
	}
}

// saltVersions returns the Salts that a file's line "# salt: VERSION..." asks for, or else the newest.
func saltVersions(t *testing.T, file string) []string {
	if versions := header(t, file, "salt"); versions != nil && !testenv.TriesLatestSalt {
		return versions
	}
	return []string{testenv.NewestSalt}
}

// packerEnvironment returns the variables with which Packer finds the plugin, the tools and this Salt.
func packerEnvironment(t *testing.T, saltVersion string) []string {
	return []string{
		"PATH=" + strings.Join([]string{testenv.Cache("bin"), filepath.Join(testenv.Salt(t, saltVersion), "bin"), os.Getenv("PATH")}, ":"),
		"PACKER_PLUGIN_PATH=" + pluginFolder(t),
		"PACKER_NO_COLOR=1",
		"CHECKPOINT_DISABLE=1",
		"LANG=C.UTF-8",
	}
}

// header returns the words of a scenario's line "# KEY: WORD...".
func header(t *testing.T, file, key string) []string {
	archive, err := txtar.ParseFile(file)
	if err != nil {
		t.Fatal(err)
	}
	match := regexp.MustCompile(`(?m)^# ` + key + `: (.+)$`).FindSubmatch(archive.Comment)
	if match == nil {
		return nil
	}
	return strings.Fields(string(match[1]))
}

func runScenario(t *testing.T, file, saltVersion string, moreVariables ...string) {
	refuseIdleChecks(t, file)
	testenv.Tool(t, "packer")
	testenv.Fetched(t, "guest", "usr", "sbin", "sshd")
	vars := append(packerEnvironment(t, saltVersion),
		"REPO="+testenv.Root(), "SALT_VERSION="+saltVersion, "SALT_SERIES="+testenv.Series(t, saltVersion),
		"PACKAGE_TREES="+os.Getenv("PACKAGE_TREES"))
	vars = append(vars, moreVariables...)
	for _, need := range header(t, file, "needs") {
		switch need {
		case "guest-extras", "guest-debian13", "old-python":
			testenv.Fetched(t, need)
		case "ansible", "wheels":
			vars = append(vars, strings.ToUpper(need)+"="+testenv.Fetched(t, need))
		case "onedir":
			archive := testenv.Onedir(t)
			vars = append(vars, "ONEDIR="+archive, "ONEDIR_VERSION="+strings.Split(filepath.Base(archive), "-")[1])
		default:
			testenv.Tool(t, need)
		}
	}
	timeout := scenarioTimeout
	if words := header(t, file, "timeout"); words != nil {
		var err error
		if timeout, err = time.ParseDuration(words[0]); err != nil {
			t.Fatal(err)
		}
	}

	testscript.RunT(inline{t, file}, testscript.Params{
		Files:              []string{file},
		Cmds:               commands,
		RequireUniqueNames: true,
		Deadline:           time.Now().Add(timeout),
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, ".home")
			env.Vars = append(env.Vars, vars...)
			env.Setenv("HOME", home)
			env.Setenv("PACKER_CACHE_DIR", filepath.Join(env.WorkDir, ".packer_cache"))
			env.Values[guestsKey{}] = guests{}
			// At its deadline, testscript stops only Packer's outer process, and then waits for the output of the others.
			watchdog := time.AfterFunc(timeout, func() { killScenario(env.WorkDir) })
			env.Defer(func() { watchdog.Stop() })
			return os.Mkdir(home, 0o700)
		},
	})
}

// checkOutcome fails the scenario unless a command failed exactly when it was negated.
func checkOutcome(ts *testscript.TestScript, neg bool, err error) {
	if neg && err == nil {
		ts.Fatalf("unexpected success")
	}
	if !neg {
		ts.Check(err)
	}
}
