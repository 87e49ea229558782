package advice

import (
	_ "embed"
	"fmt"
	"regexp"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/python"
)

// removedIn is the first series of Salt without the modules that extensions.txt lists.
const removedIn = 3008

//go:embed extensions.txt
var extensions string

// missing has Salt's messages for each kind of module, and the one that packer_salt/output/missing.py adds.
// Each pattern has the module's name as its one group, and has to mean the same to Python.
var missing = []struct {
	kind    string
	pattern *regexp.Regexp
}{
	{"state", regexp.MustCompile(`[Ss]tate '(\w+)\.\w+' was not found`)},
	{"module", regexp.MustCompile(`Loader object' has no attribute '(\w+)`)},
	{"module", regexp.MustCompile(`(?:Unavailable function: |Module function |The module )(\w+)(?:\.\w+| did not load)`)},
	{"module", regexp.MustCompile(`'(\w+)(?:\.\w+' is not available|' __virtual__ returned False)`)},
	{"pillar", regexp.MustCompile(`ext_pillar interface (?:named )?(\w+) is unavailable`)},
	{"renderer", regexp.MustCompile(`The renderer "(\w+)" is not available`)},
}

// MissingPatterns returns the patterns for a state module or an execution module that is missing. With them, our Python
// finds the module's name in an error, and adds why Salt could not load it.
func MissingPatterns() []string {
	var patterns []string
	for _, m := range missing {
		if m.kind == "state" || m.kind == "module" {
			patterns = append(patterns, m.pattern.String())
		}
	}
	return patterns
}

// packagesFor returns the pip packages for a module that has been removed from Salt. removed is false for any other module.
func packagesFor(kind, name string) (packages []string, removed bool) {
	_, rest, removed := strings.Cut(extensions, "\n"+kind+"\t"+name+"\t")
	line, _, _ := strings.Cut(rest, "\n")
	if line == "-" {
		return nil, true
	}
	return strings.Fields(line), removed
}

// ForMissingModule returns the remedy for a message about a missing module, or "" for any other text.
func (s Situation) ForMissingModule(text string) string {
	series := python.Series(s.SaltVersion)
	for _, m := range missing {
		match := m.pattern.FindStringSubmatch(text)
		if match == nil {
			continue
		}
		packages, removed := packagesFor(m.kind, match[1])
		// refused is whether this very module exists, but did not load. Compare the name, since a state module may be
		// missing while its execution module is there.
		refused := strings.Contains(text, "'"+match[1]+"' __virtual__") || strings.Contains(text, "The module "+match[1]+" did not load")
		switch {
		case refused && len(packages) > 1 && series < removedIn:
			return fmt.Sprintf("If %s lacks its library, %s.", match[1], s.install(packages[1:]))
		case refused && len(packages) > 1:
			return fmt.Sprintf("%s needs an extension and a library: %s.", match[1], s.install(packages))
		case refused, !removed, series < removedIn:
			return ""
		case packages == nil:
			return fmt.Sprintf("%s left Salt in %d, and no extension is known to have it. Use an older Salt, such as 3006, or copy the module from one into your tree.", match[1], removedIn)
		}
		return fmt.Sprintf("Since Salt %d, %s is in the extension %s: %s.", removedIn, match[1], packages[0], s.install(packages))
	}
	return ""
}

func (s Situation) install(packages []string) string {
	line := fmt.Sprintf(`pip_packages = ["%s"]`, strings.Join(packages, `", "`))
	if s.CanInstallExtensions {
		return "set " + line
	}
	if library := packages[len(packages)-1]; len(packages) > 1 || !strings.HasPrefix(library, "saltext") {
		return "use salt-masterless with " + line + ", or give the guest's Python " + library + " and the host's Salt any extension"
	}
	return "install it beside the host's Salt, or use salt-masterless with " + line
}
