package formula

import (
	"errors"
	"reflect"
	"strings"
	"testing"
)

func TestRepositoryAddresses(t *testing.T) {
	here, err := existing(".")
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]repository{
		"git::https://example.com/x-formula.git//x?ref=v1.2.3": {url: "https://example.com/x-formula.git", ref: "v1.2.3"},
		"https://example.com/x.git//x/":                        {url: "https://example.com/x.git"},
		"github.com/o/x.git//x?ref=feature/a&depth=1":          {url: "https://github.com/o/x.git", ref: "feature/a"},
		"git::gitlab.com/o/group/x//salt/x":                    {url: "https://gitlab.com/o/group/x.git"},
		"bitbucket.org/o/x.git//x":                             {url: "https://bitbucket.org/o/x.git"},
		"git@example.com:o/x.git//x?sshkey=+//+":               {url: "git@example.com:o/x.git", sshKey: []byte{0xfb, 0xff, 0xfe}},
		"git::me@example.com:o/x.git//x":                       {url: "me@example.com:o/x.git"},
		"git::ssh://git@example.com:2222/x.git//x":             {url: "ssh://git@example.com:2222/x.git"},
		"ssh://git@example.com/x.git//x":                       {url: "ssh://git@example.com/x.git"},
		"git://example.com/x.git//x":                           {url: "git://example.com/x.git"},
		"git::file:///srv/x.git//x":                            {url: "file:///srv/x.git"},
		"git::.//x":                                            {url: here},
		".//x?ref=main":                                        {url: here, ref: "main"},
	} {
		want.sshKey = append([]byte{}, want.sshKey...)
		if got, err := parse(text); err != nil || got.name() != "x" || !reflect.DeepEqual(got.origin, want) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
}

func TestValidate(t *testing.T) {
	for addresses, want := range map[string]string{
		"git://h/a.git//_modules git://h/b.git//_modules": "",
		"git://h/a.git//a git://h/a.git//a":               "",
		"git://h/a.git//a git://h/b.git//a":               `the name "a" is taken by "git://h/a.git//a"`,
		"git::https://me:secret@h/a.git":                  "after a double slash",
		"git::https://me:secret%@h/a.git//a":              "not a valid URL",
		"git://h/a.git//*":                                "after a double slash",
		"git://h/a.git//../a":                             "inside the repository",
		"git://h/a.git//a?ref=--force":                    "not a branch, tag or commit",
		"git://h/a.git//a?tag=secret":                     `not "tag"`,
		"git://h/a.git//a?sshkey=secret!":                 "base64",
		"git::ssh://git@h:o/a.git//a":                     "without ssh://",
		"s3::https://h/a.zip//a":                          "s3:: is not supported",
		"https://h/a.zip//a?checksum=md5:00":              "checksum: ",
		"example.com/a.git//a":                            "no such path on the host",
	} {
		err := errors.Join(Validate(strings.Fields(addresses))...)
		if (err == nil) != (want == "") || err != nil &&
			(!strings.HasPrefix(err.Error(), "formulas: ") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret")) {
			t.Errorf("%s: got %v, want %q", addresses, err, want)
		}
	}
}
