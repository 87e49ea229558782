package preflight

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/jinja"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

// template is a file that Jinja reads, for an SLS file or for a top file.
type template struct {
	env    *environment
	file   string
	forTop bool
}

// imported is a template that another one loads.
type imported struct {
	template
	asYAML bool
}

// checkJinja checks a template's syntax, and queues its imports. It returns nil unless the template is
// known to be valid. tpldir is where relative imports start, or empty if that is not known.
func (t *tree) checkJinja(source template, text, tpldir string) *jinja.Outline {
	hostFile, opts := source.env.files[source.file], t.slsJinja
	if source.forTop {
		opts, tpldir = t.topJinja, ""
	}
	outline, err := jinja.Inspect(text, opts)
	if fault, ok := errors.AsType[*jinja.SyntaxError](err); ok {
		cause := fault.Cause
		if fault.Found != "" && !t.pillarFiles[hostFile] {
			cause += fmt.Sprintf(", at %q", fault.Found)
		}
		t.report(saltyaml.Position{File: hostFile, Line: fault.Line}, "invalid Jinja: %s", cause)
	}
	if err != nil {
		return nil
	}
	for _, load := range outline.Imports {
		t.followImport(source, load, tpldir)
	}
	return outline
}

// followImport follows SaltCacheLoader.get_source in salt/utils/jinja.py.
func (t *tree) followImport(from template, load jinja.Import, tpldir string) {
	env, file := from.env, load.Name
	if strings.HasPrefix(file, "./") || strings.HasPrefix(file, "../") {
		// Salt may change the folder from which relative names start each time it loads a template, so only the first
		// import is certain.
		if tpldir == "" || !load.First {
			return
		}
		file = path.Join(tpldir, file)
	}
	next := imported{template{env, file, from.forTop}, load.Tag == "import_yaml"}
	switch {
	case env.files[file] != "" && !t.imported[next]:
		t.imported[next] = true
		t.importQueue = append(t.importQueue, next)
	case env.lacks(file) && !load.Optional:
		at := saltyaml.Position{File: env.files[from.file], Line: load.Line}
		hint := "give its path from the root of the tree"
		if beside := path.Join(path.Dir(from.file), file); env.files[beside] != "" {
			hint = didYouMean(beside)
		} else if near := nearest(file, env.paths); near != "" {
			hint = didYouMean(near)
		}
		t.report(at, "the template %s does not exist in %s; %s", t.quote(at.File, file, "on this line"), t.describe(env), hint)
	}
}

// checkImported checks a file that is loaded as a template, whatever its #! line says.
func (t *tree) checkImported(source imported) {
	hostFile := source.env.files[source.file]
	text, _, ok := t.read(hostFile)
	if !ok {
		return
	}
	t.checked[hostFile] = true
	if hasJinja(text) {
		t.checkJinja(source.template, text, "")
	} else if source.asYAML {
		// Jinja drops the last newline.
		t.checkYAML(hostFile, strings.TrimSuffix(text, "\n"))
	}
}
