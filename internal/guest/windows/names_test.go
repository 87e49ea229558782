package windows

import (
	"io"
	"strings"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/tree"
)

func treeOf(names ...string) *tree.Tree {
	var trees tree.Tree
	for _, name := range names {
		trees.AddBytes(name, []byte("x"), 0o644)
	}
	return &trees
}

func wantError(t *testing.T, input any, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("%.200q: got %v, want %q", input, err, want)
	}
}

func TestNamesThatWindowsCannotHold(t *testing.T) {
	for names, want := range map[string]string{
		"a:b":                     `"a:b" cannot exist on Windows, as its name holds ":"`,
		`a\b`:                     `holds "\\"`,
		"a\tb":                    `holds "\t"`,
		"dot./x":                  `"dot." cannot exist`,
		"x ":                      "ends in a dot or a space",
		"web/AUX.sls":             "device",
		"com1":                    "device",
		"caf\xe9":                 "not UTF-8",
		"Web/a,web/b":             `"Web" and "web" differ only in case`,
		"É,é":                     "differ only in case",
		"a/x,b/X,console,com10.x": "",
		".hidden,[é] $x 'y' %z%":  "",
	} {
		_, err := pack(treeOf(strings.Split(names, ",")...), t.Context(), io.Discard)
		wantError(t, names, err, want)
	}
}

func TestPath(t *testing.T) {
	s := stage{facts: map[string]string{"cwd": `D:\now`, "home": `C:\Users\a b`}}
	for name, want := range map[string]string{
		"":                   "",
		`C:\salt\state\`:     "C:/salt/state",
		"c:/a/../../b":       "c:/b",
		`E:\`:                "E:/",
		"/srv/salt":          "D:/srv/salt",
		`.\x`:                "D:/now/x",
		`~\x`:                "C:/Users/a b/x",
		"~x":                 "D:/now/~x",
		`\\host\share\..\x\`: "//host/share/x",
	} {
		if got := s.Path(name); got != want {
			t.Errorf("Path(%q) = %q, want %q", name, got, want)
		}
	}
}
