package minion

import (
	"strings"
	"testing"
)

func TestCall(t *testing.T) {
	for text, want := range map[string]Call{
		"--id=a --local --return x --retcode-passthrough --module-dirs=/m -m /m test=True": {},
		"saltenv=dev pillarenv=qa": {Saltenv: "dev", Pillarenv: "qa"},
		"--out=yaml":               {WantsOutput: true},
		"--state_verbose False":    {WantsOutput: true},
		"-ldebug":                  {WantsLog: true},
		"--log-level info":         {WantsLog: true},
		"--log-file=/a":            {SetsLogFile: true},
		"--log-file-level info":    {},
		"--file-root /a":           {SetsRoots: true},
	} {
		var got Call
		if refused := got.Add(strings.Fields(text)); got != want || refused != nil {
			t.Errorf("%s: got %+v, %v, want %+v", text, got, refused, want)
		}
	}
	for _, flag := range []string{"-c", "-c/etc", "--config-dir", "--config", "--module-executors", "--cachedir", "--doc", "--version", "-g"} {
		refused := new(Call).Add([]string{flag})
		if len(refused) != 1 || !strings.Contains(refused[0].Error(), flag+" ") {
			t.Errorf("%s: got %v, want it refused by name", flag, refused)
		}
	}
}
