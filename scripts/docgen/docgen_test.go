package main

import (
	"strings"
	"testing"
	"testing/fstest"
)

// md lets raw strings hold backticks.
func md(text string) string { return strings.ReplaceAll(text, "~", "`") }

var source = fstest.MapFS{
	"a/config.go": {Data: []byte(md(`package a

import (
	"github.com/hashicorp/packer-plugin-sdk/common"
	shared "` + module + `/internal/options"
)

type Config struct {
	common.PackerConfig ~mapstructure:",squash"~
	shared.Trees        ~mapstructure:",squash"~
	// Either ~a|b~
	// or $1.
	//
	//	mode = "x"
	Mode string ~mapstructure:"mode" required:"true"~
	ctx  int
}

type Undocumented struct {
	Mode string ~mapstructure:"mode"~
}`))},
	"provisioner/b/config.go": {Data: []byte(md(`package b

type Config struct {
	// How much.
	LogLevel string ~mapstructure:"log_level"~
	// Which.
	States []string ~mapstructure:"states"~
	// Where.
	Tree string ~mapstructure:"local_state_tree"~
}

type Ungrouped struct {
	// New.
	Novelty bool ~mapstructure:"novelty"~
}`))},
	"internal/options/trees.go": {Data: []byte(md(`package options

type Trees struct {
	// What to leave out.
	Exclude []string ~mapstructure:"exclude"~
}`))},
}

func TestFillTables(t *testing.T) {
	want := md(`Before.
<!-- options: a Config -->

| Name | Type | Description |
|---|---|---|
| ~exclude~ | list(string) | What to leave out. |
| ~mode~ | string, required | Either ~a\|b~ or $1.<br>~mode = "x"~ |

<!-- /options -->
After.`)
	for _, page := range []string{"Before.\n<!-- options: a Config -->\nstale\n<!-- /options -->\nAfter.", want} {
		if got, err := fillTables(source, page); got != want || err != nil {
			t.Errorf("got %v and:\n%s", err, got)
		}
	}
}

func TestProvisionersOptionsAreGrouped(t *testing.T) {
	want := md(`<!-- options: provisioner/b Config -->

### States

| Name | Type | Description |
|---|---|---|
| ~local_state_tree~ | string | Where. |
| ~states~ | list(string) | Which. |

### Logs and reports

| Name | Type | Description |
|---|---|---|
| ~log_level~ | string | How much. |

<!-- /options -->`)
	if got, err := fillTables(source, "<!-- options: provisioner/b Config --><!-- /options -->"); got != want || err != nil {
		t.Errorf("got %v and:\n%s", err, got)
	}
}

func TestSharedOptionsAreLinked(t *testing.T) {
	options, err := readOptions(source, "a", "Config")
	if err != nil {
		t.Fatal(err)
	}
	got, err := groupedTables(options, []group{{"Files, and more", "exclude mode"}}, true)
	described, linked, _ := strings.Cut(got, "### Shared with salt-masterless")
	if err != nil || !strings.Contains(described, "`mode`") || strings.Contains(described, "`exclude`") ||
		!strings.HasSuffix(linked, "| [Files, and more](salt-masterless.md#files-and-more) | `exclude` |\n") {
		t.Errorf("got %v and:\n%s", err, got)
	}
}

func TestOptionInTwoGroupsIsRefused(t *testing.T) {
	_, err := groupedTables([]option{{name: "a"}}, []group{{"One", "a"}, {"Two", "b a"}}, false)
	if err == nil || !strings.Contains(err.Error(), "a is in 2 groups") {
		t.Errorf("got %v", err)
	}
}

func TestWebIndex(t *testing.T) {
	got := webIndex("# Title\n\n[a](salt-ssh.md) [b](ci.md)\n")
	want := "[a](/packer/integrations/packerpluginsalt/salt/latest/components/provisioner/ssh) [b](https://" + module + "/blob/main/docs/ci.md)\n"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestFillTablesRefuses(t *testing.T) {
	for page, want := range map[string]string{
		"<!-- options: a Undocumented --><!-- /options -->":                            "mode needs a comment",
		"<!-- options: provisioner/b Ungrouped --><!-- /options -->":                   "novelty is in 0 groups",
		"<!-- options: a Missing --><!-- /options -->":                                 "no struct named Missing",
		"<!-- options: a Config --> Text. <!-- options: a Config --><!-- /options -->": "each table needs",
	} {
		if _, err := fillTables(source, page); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", page, err, want)
		}
	}
}

func TestWebPage(t *testing.T) {
	const blob = "https://" + module + "/blob/main/"
	got := webPage(md("# Title\n\n[~a~](b.md#c) [d](../example/) [e](#f) [g](https://example.com/h) ~salt['x'](y)~\n"))
	want := md("[~a~](" + blob + "docs/b.md#c) [d](" + blob + "example/) [e](#f) [g](https://example.com/h) ~salt['x'](y)~\n")
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
