package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

func init() { commands["snippet"] = cmdSnippet }

var (
	headingOrFence = regexp.MustCompile("(?ms)^#+ ([^\n]+)$|^ *```(\\w*)\n(.*?)^ *```$")
	sourceList     = regexp.MustCompile(`\bsources *= *\[[^\]]*\]`)
)

// snippet is a fenced block of a Markdown page.
type snippet struct {
	// place is PAGE:LINE.
	place                   string
	heading, language, text string
}

// readSnippets takes the path of a page from the top of the checkout.
func readSnippets(page string) ([]snippet, error) {
	content, err := os.ReadFile(filepath.Join(testenv.Root(), page))
	text, heading := string(content), ""
	var snippets []snippet
	for _, at := range headingOrFence.FindAllStringSubmatchIndex(text, -1) {
		if at[2] >= 0 {
			heading = text[at[2]:at[3]]
			continue
		}
		place := fmt.Sprintf("%s:%d", page, 1+strings.Count(text[:at[0]], "\n"))
		snippets = append(snippets, snippet{place, heading, text[at[4]:at[5]], text[at[6]:at[7]]})
	}
	return snippets, err
}

// template makes an HCL fragment build the source null.guest: lone options get a provisioner around
// them, and lone provisioners a build. kinds are the types of the snippet's outermost blocks.
func (s snippet) template() (template string, kinds map[string]bool, err error) {
	file, diagnostics := hclsyntax.ParseConfig([]byte(s.text), s.place, hcl.InitialPos)
	if diagnostics.HasErrors() {
		return "", nil, diagnostics
	}
	body := file.Body.(*hclsyntax.Body)
	var steps string
	if len(body.Attributes) > 0 {
		provisioner := "salt-masterless"
		if strings.Contains(s.place, "salt-ssh") {
			provisioner = "salt-ssh"
		}
		steps, body.Blocks = fmt.Sprintf("provisioner %q {\n%s}\n", provisioner, s.text), nil
	}
	kinds = map[string]bool{}
	for _, block := range body.Blocks {
		kinds[block.Type] = true
		text := string(block.Range().SliceBytes(file.Bytes)) + "\n"
		if block.Type == "provisioner" || block.Type == "post-processor" {
			steps += text
		} else {
			template += text
		}
	}
	if steps != "" || !kinds["build"] {
		template += "build {\nsources = [\"null.guest\"]\n" + steps + "}\n"
	}
	if !kinds["source"] {
		template = sourceList.ReplaceAllString(template, `sources = ["null.guest"]`)
	}
	return template, kinds, nil
}

// legacy puts a lone JSON provisioner into a template, whose null builder has the given settings.
func (s snippet) legacy(builder string) string {
	if strings.Contains(s.text, `"builders"`) {
		return s.text
	}
	return fmt.Sprintf(`{"builders": [{"type": "null", %s}], "provisioners": [%s]}`, builder, s.text)
}

// cmdSnippet saves the one block in LANGUAGE that stands under a heading of a page. A fragment of a
// Packer template is completed, to build the scenario's guest.
func cmdSnippet(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 4 {
		ts.Fatalf("usage: snippet PAGE HEADING LANGUAGE FILE")
	}
	found, err := readSnippets(args[0])
	ts.Check(err)
	found = slices.DeleteFunc(found, func(s snippet) bool { return s.heading != args[1] || s.language != args[2] })
	if len(found) != 1 {
		ts.Fatalf("%s has %d blocks of %s under %q, not one", args[0], len(found), args[2], args[1])
	}
	text := found[0].text
	switch args[2] {
	case "hcl":
		text, _, err = found[0].template()
		ts.Check(err)
	case "json":
		text = found[0].legacy(fmt.Sprintf(`"ssh_host": %q, "ssh_port": %q, "ssh_username": "packer", "ssh_private_key_file": %q`,
			ts.Getenv("GUEST_HOST"), ts.Getenv("GUEST_PORT"), ts.Getenv("GUEST_KEY")))
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[3]), []byte(text), 0o644))
}
