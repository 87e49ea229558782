package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

func init() {
	commands["snippet"] = cmdSnippet
	commands["shown"] = cmdShown
}

var (
	headingOrFence = regexp.MustCompile("(?ms)^#+ ([^\n]+)$|^ *```(\\w*)\n(.*?)^ *```$")
	sourceList     = regexp.MustCompile(`\bsources *= *\[[^\]]*\]`)
	// The tests cannot run packer init. They use Packer 1.9.5 for the docker builder, which is built into it.
	dockerRequirement = regexp.MustCompile(`\bdocker *= *\{[^}]*\}`)
	buildPrefix       = regexp.MustCompile(`(?m)^(==>|-->|   ) (null|docker)\.\w+: `)
	// These differ from run to run, or with the release of Salt: times, their ranking, and version numbers.
	varyingOutput = regexp.MustCompile(`\b[0-9.]+ ?m?s\b|Slowest: .*|\b30\d\d\.\d+`)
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
	return dockerRequirement.ReplaceAllString(template, ""), kinds, nil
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
	found := findSnippet(ts, args[0], args[1], args[2])
	text := found.text
	switch args[2] {
	case "hcl":
		var err error
		text, _, err = found.template()
		ts.Check(err)
	case "json":
		text = found.legacy(fmt.Sprintf(`"ssh_host": %q, "ssh_port": %q, "ssh_username": "packer", "ssh_private_key_file": %q`,
			ts.Getenv("GUEST_HOST"), ts.Getenv("GUEST_PORT"), ts.Getenv("GUEST_KEY")))
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[3]), []byte(text), 0o644))
}

// cmdShown checks that the last command has printed the lines of the text block under a page's heading, in their order.
// It may have printed other lines too.
func cmdShown(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 2 {
		ts.Fatalf("usage: shown PAGE HEADING")
	}
	block := findSnippet(ts, args[0], args[1], "text")
	if line, missing := firstMissingLine(block.text, ts.ReadFile("stdout")); missing {
		ts.Fatalf("%s shows a line that was not printed, or not in this order: %q", block.place, line)
	}
}

func firstMissingLine(shown, printed string) (line string, missing bool) {
	rest := strings.Split(varyingOutput.ReplaceAllString(buildPrefix.ReplaceAllString(printed, ""), "*"), "\n")
	for line := range strings.SplitSeq(strings.TrimSuffix(shown, "\n"), "\n") {
		at := slices.Index(rest, varyingOutput.ReplaceAllString(line, "*"))
		if at < 0 {
			return line, true
		}
		rest = rest[at+1:]
	}
	return "", false
}

func TestFirstMissingLine(t *testing.T) {
	const printed = "==> null.guest: Uploading\n==> null.guest:   changed   a (1.2 s)\n    docker.debian: Summary: 1 state\n"
	for shown, want := range map[string]string{
		"  changed   a (16 ms)\nSummary: 1 state\n": "",
		"Summary: 1 state\nUploading\n":             "Uploading",
		"Summary: 2 states\n":                       "Summary: 2 states",
	} {
		if got, missing := firstMissingLine(shown, printed); got != want || missing != (want != "") {
			t.Errorf("%q: got %q and %v, want %q", shown, got, missing, want)
		}
	}
}

// findSnippet returns the one block in a language that stands under a heading of a page.
func findSnippet(ts *testscript.TestScript, page, heading, language string) snippet {
	found, err := readSnippets(page)
	ts.Check(err)
	found = slices.DeleteFunc(found, func(s snippet) bool { return s.heading != heading || s.language != language })
	if len(found) != 1 {
		ts.Fatalf("%s has %d blocks of %s under %q, not one", page, len(found), language, heading)
	}
	return found[0]
}
