package shell_test

import (
	"os/exec"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/shell"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

// FuzzQuote has real shells read back a quoted word: directly, and inside an
// inline script that is first mangled as the chroot, lxd and docker communicators do.
func FuzzQuote(f *testing.F) {
	for _, seed := range []string{
		"", "plain", "it's", `'\''`, `"$(id)" ` + "`id` ${HOME} $1", "a\nb\r\n\n", `\`, `\n \0 \c %s %`, "-n", "!! # ~ * ? [a] {a,b}",
		"\x01\x7f\x81\x88\xff", "naïve 😀", "); exit 3; (", "\\\n", "}\n} </dev/null", "\x017", strings.Repeat("a long 'text'\n", 200),
	} {
		f.Add(seed)
	}
	shells := [][]string{{"sh"}, {testenv.Tool(f, "bash")}, {testenv.Tool(f, "busybox"), "sh"}}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.ContainsRune(text, 0) || len(text) > 10_000 {
			t.Skip()
		}
		script := shell.Assign(map[string]string{"text": text}) + `printf '[%s]' "$text"`
		inline := shell.Inline(script)
		for _, line := range []string{script, inline, "sh -c " + strconv.Quote(inline), `sh -c "` + inline + `"`, "(" + inline + ")"} {
			for _, sh := range shells {
				out, err := exec.Command(sh[0], append(sh[1:], "-c", line)...).CombinedOutput()
				if err != nil || string(out) != "["+text+"]" {
					t.Fatalf("%s -c %q gave %q, %v", sh, line, out, err)
				}
			}
		}
	})
}

func TestParseArguments(t *testing.T) {
	for text, want := range map[string]shell.Arguments{
		"":                               {},
		`--id=a "b c" pillar='{"d": 1}'`: {Words: []string{"--id=a", "b c", `pillar={"d": 1}`}},
		"a \\\n b # -c":                  {Words: []string{"a", "b"}},
		`--id=$(hostname -s) x"$y"`:      {Words: []string{"--id=", "x"}, Expands: true},
		"/srv/*.sls '*'":                 {Words: []string{"/srv/*.sls", "*"}, Expands: true},
		"a | tee -c log":                 {Words: []string{"a"}, Redirected: true},
		"a >log":                         {Words: []string{"a"}, Redirected: true},
		"a; b -c":                        {Words: []string{"a"}, Redirected: true, GoesOn: true},
		"a && b":                         {Words: []string{"a"}, Redirected: true, GoesOn: true},
	} {
		if got, err := shell.ParseArguments(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v, want %+v", text, got, err, want)
		}
	}
	if _, err := shell.ParseArguments(`pillar='{`); err == nil {
		t.Error("an open quote was accepted")
	}
}
