package preflight

import (
	"bytes"
	"errors"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/jinja"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

// document is what we know of the data that a file renders to. The zero value means that nothing is known.
type document struct {
	// data has the entries that the file always renders. complete is whether it can render no others.
	data     *saltyaml.Map
	complete bool
	// mayIgnoreMissing is whether a template mentions ignore_missing, an option of pillar top files, perhaps in a part
	// that data lacks.
	mayIgnoreMissing bool
}

// knownRenderers matches the pipelines that we understand. Group 1 or 2 is set if one has Jinja.
var knownRenderers = regexp.MustCompile(`^(?:(yaml_jinja)|\s*(jinja\s*\|)?\s*yaml\s*(?:\|\s*gpg\s*)?)$`)

// render checks an SLS file or a top file. It follows compile_template in salt/template.py, as far as the result is
// known without running it.
func (t *tree) render(env *environment, file string, isTop bool) document {
	hostFile := env.files[file]
	text, hasBOM, ok := t.read(hostFile)
	if !ok {
		return document{}
	}
	pipeline := t.renderer
	if first, _, _ := strings.Cut(text, "\n"); strings.HasPrefix(first, "#!") && !strings.HasPrefix(first, "#!/") {
		if hasBOM {
			t.notes[hostFile] = "; Salt does not see the #! line behind a byte-order mark, so save the file without one"
		} else {
			pipeline = strings.TrimSpace(first)[2:]
		}
	}
	stages := knownRenderers.FindStringSubmatch(pipeline)
	if stages == nil || jinja.SettingsHeader.MatchString(text) {
		return document{}
	}
	t.checked[hostFile] = true

	if stages[1]+stages[2] != "" && hasJinja(text) {
		outline := t.checkJinja(template{env, file, isTop}, text, path.Dir(file))
		if outline == nil || t.skipYAML {
			return document{}
		}
		hasOption := func(line jinja.Line) bool { return strings.Contains(line.Text, "ignore_missing") }
		return document{
			data:             certainData(hostFile, outline.Lines, isTop),
			mayIgnoreMissing: strings.Contains(text, "ignore_missing") || slices.ContainsFunc(outline.Lines, hasOption),
		}
	}
	// Salt takes a file of white space for empty, even with tabs.
	if strings.TrimSpace(text) == "" {
		return document{complete: true}
	}
	value, ok := t.checkYAML(hostFile, text)
	data, isMap := value.(*saltyaml.Map)
	if ok && !isMap && saltyaml.IsTrue(value) {
		t.report(saltyaml.Position{File: hostFile, Line: 1}, "the file is not a mapping; look for a key without its colon")
		return document{}
	}
	return document{data: data, complete: ok}
}

func hasJinja(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "{%") || strings.Contains(text, "{#")
}

// read returns a file's text with LF line ends. It skips a file that is too long or cannot be read, such as a link
// whose target exists only in the guest.
func (t *tree) read(hostFile string) (text string, hasBOM, ok bool) {
	if info, err := os.Stat(hostFile); err != nil || !info.Mode().IsRegular() || info.Size() > saltyaml.MaxBytes {
		return "", false, false
	}
	data, err := os.ReadFile(hostFile)
	if err != nil {
		return "", false, false
	}
	text, err = saltyaml.CleanText(data)
	if fault, isFault := errors.AsType[*saltyaml.Error](err); isFault {
		t.checked[hostFile] = true
		t.report(saltyaml.Position{File: hostFile, Line: fault.Line}, "%s", fault.Cause)
	}
	return text, bytes.HasPrefix(data, []byte("\ufeff")), err == nil
}

// checkYAML returns the data in a text without Jinja, if it is valid and known.
func (t *tree) checkYAML(hostFile, text string) (value any, ok bool) {
	if t.skipYAML {
		return nil, false
	}
	value, err := saltyaml.Inspect(saltyaml.Source{File: hostFile}, text, t.pillarFiles[hostFile])
	if fault, isFault := errors.AsType[*saltyaml.Error](err); isFault {
		t.report(saltyaml.Position{File: hostFile, Line: fault.Line}, "%s", fault.Cause)
	}
	return value, err == nil
}
