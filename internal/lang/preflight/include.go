package preflight

import (
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

// checkSLS checks one SLS file, and follows its includes. Salt renders a file even if an exclude names it.
func (t *tree) checkSLS(current sls) {
	file, ok := current.env.find(current.name)
	if !ok {
		return
	}
	doc := t.render(current.env, file, false)
	value, has := doc.data.Get("include")
	list, isList := value.([]any)
	if has && !isList && doc.complete {
		t.report(doc.data.Position("include"), "include is not a list; start each name with a dash and a space")
	}
	isInit := strings.HasSuffix(file, "/init.sls")
	for i, item := range list {
		at := doc.data.ItemPosition("include", i)
		switch problem := t.notAnInclude(item); {
		case problem != "" && doc.complete:
			t.report(at, "%s", problem)
		case t.isPillar:
			t.includePillar(current, isInit, item, at)
		default:
			t.includeState(current, isInit, item, at)
		}
	}
}

const emptyItem = "the item is empty; give it the name of an SLS, or remove it"

// notAnInclude returns why Salt cannot read an item of include, or "" if it may.
func (t *tree) notAnInclude(item any) string {
	switch item := item.(type) {
	case nil:
		return emptyItem
	case string:
		return ""
	case *saltyaml.Map:
		if _, value, ok := onlyPair(item); ok && value == nil {
			return "nothing follows the colon; remove it"
		}
		return ""
	}
	return "the item is " + saltyaml.Kind(item) + ", not the name of an SLS; give one name, in quotes if YAML takes it for something else"
}

// includeState follows BaseHighState.render_state in salt/state.py.
func (t *tree) includeState(from sls, isInit bool, item any, at saltyaml.Position) {
	env := from.env
	if envName, value, ok := onlyPair(item); ok {
		// With _xenv, Salt searches the environments that the top file matched.
		if envName == "_xenv" {
			return
		}
		if env, item = t.needEnvironment(envName, at), value; env == nil {
			return
		}
	}
	name, ok := item.(string)
	// Salt expands a glob in the including environment, even if it names another.
	if !ok || env != from.env && isGlob(name) {
		return
	}
	if rest := strings.TrimLeft(name, "."); rest != name {
		parts := strings.Split(from.name, ".")
		if isInit {
			parts = append(parts, "init")
		}
		keep := len(parts) - (len(name) - len(rest))
		if keep < 0 {
			t.report(at, "the relative include %s leads out of the tree; remove a dot", t.quote(at.File, name, "on this line"))
			return
		}
		name = strings.Join(append(parts[:keep], rest), ".")
	}
	t.follow(sls{env, name}, at)
}

// includePillar follows Pillar.render_pstate in salt/pillar/__init__.py.
func (t *tree) includePillar(from sls, isInit bool, item any, at saltyaml.Position) {
	if name, _, hasOptions := onlyPair(item); hasOptions {
		item = name
	}
	name, ok := item.(string)
	if !ok {
		return
	}
	// Salt takes both what the name matches without its leading dots, and what it matches as a relative name.
	absolute := sls{from.env, strings.ReplaceAll(strings.TrimLeft(name, "."), "/", ".")}
	if rest, relative := strings.CutPrefix(name, "."); relative {
		parts := strings.Split(from.name, ".")
		if !isInit {
			parts = parts[:len(parts)-1]
		}
		name = strings.Join(append(parts, rest), ".")
	}
	if absolute.name == name || from.env.lacksSLS(absolute.name) {
		t.follow(sls{from.env, name}, at)
		return
	}
	// The absolute name may match, so neither name is reported as missing. Check only the files that Salt lists, since
	// only those are certain to be read.
	for _, target := range []sls{absolute, {from.env, name}} {
		if from.env.lists(target.name) || isGlob(target.name) {
			t.enqueue(target)
		}
	}
}

// onlyPair returns the content of a mapping that has one key, which is text.
func onlyPair(item any) (key string, value any, ok bool) {
	if m, isMap := item.(*saltyaml.Map); isMap && m.Len() == 1 {
		for k, v := range m.All() {
			key, ok = k.(string)
			value = v
		}
	}
	return key, value, ok
}
