//go:build linux

package python

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

// makePackages makes repositories, whose packages are built with a tool from the index. The first has a submodule.
const makePackages = `
mkdir builder && cat >builder/builder.py <<'END'
import os, subprocess, sys
def build_wheel(folder, *_, **__):
    name = open("name").read().strip()
    subprocess.check_call([sys.executable, os.environ["MAKE_WHEEL"], folder, name, "1"])
    return name + "-1-py3-none-any.whl"
END
"$PYTHON" "$MAKE_WHEEL" index/builder builder 1
for name in inner first second third; do
	git init -q $name && cd $name
	echo $name >name
	printf '[build-system]\nrequires = ["builder"]\nbuild-backend = "builder"\n' >pyproject.toml
	[ $name != first ] || git -c protocol.file.allow=always submodule -q add ../inner
	git add . && git -c user.name=a -c user.email=a@example.com commit -qm a && git tag v1
	git config uploadpack.allowFilter true
	cd ..
done
git config --global credential.helper store`

func TestNoPasswordOfPipIsOnACommandLine(t *testing.T) {
	work, python := unpack(t)
	home := t.TempDir()
	environment := []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "PIP_CONFIG_FILE=" + os.DevNull,
		"PYTHON=" + python, "MAKE_WHEEL=" + filepath.Join(testenv.Root(), "e2e/testdata/extensions/fixtures/make-wheel.py"),
	}
	run := func(command ...string) {
		cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
		cmd.Dir, cmd.Env = home, environment
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	run("sh", "-ec", makePackages)

	// The folder's name makes the passwords unique to this test.
	mark := "hush" + filepath.Base(filepath.Dir(home))
	logins := map[string]string{"index": "a:" + mark, "first": "b:" + mark + "@ $'", "inner": "b:" + mark + "@ $'", "second": mark + ":", "third": "c:known"}
	git := &cgi.Handler{Path: testenv.Tool(t, "git"), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + home, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		processes, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		for _, process := range processes {
			if line, _ := os.ReadFile(process); bytes.Contains(line, []byte(mark)) {
				t.Errorf("a password is in %q", line)
			}
		}
		folder := strings.Split(r.URL.Path, "/")[1]
		switch user, password, _ := r.BasicAuth(); {
		case user+":"+password != logins[folder]:
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
		case folder == "index":
			http.FileServer(http.Dir(home)).ServeHTTP(w, r)
		default:
			git.ServeHTTP(w, r)
		}
	}))
	defer server.Close()

	host := server.Listener.Addr().String()
	requirements, _ := json.Marshal([]string{
		"first @ git+http://b:" + mark + "%40%20%24%27@" + host + "/first@v1", "second @ git+http://" + mark + "@" + host + "/second",
		"third @ git+http://c@" + host + "/third",
	})
	for name, content := range map[string]string{"requirements": string(requirements), ".git-credentials": "http://c:known@" + host + "\n"} {
		if err := os.WriteFile(filepath.Join(home, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	environment = append(environment, "PIP_INDEX_URL=http://a:"+mark+"@"+host+"/index")
	run(python, filepath.Join(work, Lasting, "python", "packer_pip.py"), filepath.Join(work, "packages"), "requirements", "--no-cache-dir", "--disable-pip-version-check", "--no-input")

	if installed, _ := filepath.Glob(filepath.Join(work, "packages/lib/*/site-packages/*.dist-info")); len(installed) != 3 {
		t.Errorf("installed are %q", installed)
	}
	if saved, _ := os.ReadFile(filepath.Join(home, ".git-credentials")); bytes.Contains(saved, []byte(mark)) {
		t.Errorf("git has saved %s", saved)
	}
}
