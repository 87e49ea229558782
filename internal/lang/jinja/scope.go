package jinja

import (
	"slices"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

// These names are defined when Salt renders a map, but not here. They are
// refused, because `is defined` and `default` would take them for undefined.
var (
	jinjaNames = []string{"caller", "kwargs", "self", "super", "varargs"}
	saltNames  = []string{
		"cycler", "ifelse", "joiner", "lipsum", "odict", "opts", "proxy", "raise", "renderers", "salt", "saltenv",
		"show_full_context", "sls", "sls_path", "slscolonpath", "slsdotpath", "slspath",
		"tpldir", "tpldot", "tplfile", "tplpath", "tplroot",
	}
)

// scope holds the variables of the template, of one pass of a loop, or of one call.
type scope struct {
	*run
	outer *scope
	vars  map[string]any
}

func (s *scope) inner() *scope { return &scope{run: s.run, outer: s} }

func (s *scope) set(name string, v any) {
	if s.vars == nil {
		s.vars = map[string]any{}
	}
	s.spend(1)
	s.vars[name] = v
}

func (s *scope) lookup(name string) any {
	for at := s; at != nil; at = at.outer {
		if v, ok := at.vars[name]; ok {
			return v
		}
	}
	if slices.Contains(jinjaNames, name) || slices.Contains(saltNames, name) {
		panic(s.refuse("the name %q", name))
	}
	v, ok := s.builtin(name)
	if !ok {
		return undefined{what: name}
	}
	if s.assigned[name] { // Jinja may hide the built-in from the start of the scope.
		panic(s.refuse("using the built-in %q in a template that also sets it", name))
	}
	return v
}

func (r *run) builtin(name string) (any, bool) {
	if r.builtins == nil {
		r.builtins = map[string]any{
			"range": function(newRange), "dict": function(newDict), "namespace": function(newNamespace),
			"grains": saltyaml.NewMap(), "pillar": saltyaml.NewMap(), // salt-cloud gives a map neither
		}
	}
	v, ok := r.builtins[name]
	return v, ok
}

// holds evaluates a condition.
func (s *scope) holds(condition expression, line int) bool {
	v := condition(s)
	s.at(line)
	return s.truth(v)
}
