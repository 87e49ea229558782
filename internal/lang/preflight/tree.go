package preflight

import (
	"cmp"
	"slices"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

// tree checks either the states or the pillar.
type tree struct {
	*findings
	settings
	isPillar     bool
	environments []*environment
	// partial is whether there may be further environments, which we cannot see.
	partial bool
	// mayBeMissing has the names that ignore_missing covers, and anyMayBeMissing is set if they are not known.
	mayBeMissing    map[sls]bool
	anyMayBeMissing bool

	// Files wait in queues, so that a long chain of them needs no deep stack.
	queue       []sls
	queued      map[sls]bool
	importQueue []imported
	imported    map[imported]bool
}

// sls is a name in an environment.
type sls struct {
	env  *environment
	name string
}

func newTree(environments []Environment, more bool, config settings, found *findings) *tree {
	t := &tree{
		findings: found, settings: config, partial: more,
		mayBeMissing: map[sls]bool{}, queued: map[sls]bool{}, imported: map[imported]bool{},
	}
	for _, env := range environments {
		t.environments = append(t.environments, newEnvironment(env, more))
	}
	return t
}

// environment returns nil for a name that the run does not have.
func (t *tree) environment(name string) *environment {
	if i := slices.IndexFunc(t.environments, func(env *environment) bool { return env.name == name }); i >= 0 {
		return t.environments[i]
	}
	return nil
}

// needEnvironment returns the environment that a file names, and reports a fault if that is certain not to exist.
func (t *tree) needEnvironment(name string, at saltyaml.Position) *environment {
	env := t.environment(name)
	if env == nil && !t.partial && name != "base" {
		var names []string
		for _, known := range t.environments {
			names = append(names, known.name)
		}
		t.report(at, "the environment %s does not exist; the run has only %s", t.quote(at.File, name, "of this entry"), strings.Join(names, ", "))
	}
	return env
}

// followNamed follows the names that are given to state.apply.
func (t *tree) followNamed(states []string) {
	if env := t.environment(cmp.Or(t.saltenv, "base")); env != nil {
		for name := range strings.SplitSeq(strings.Join(states, ","), ",") {
			t.follow(sls{env, strings.TrimSpace(name)}, saltyaml.Position{})
		}
	}
}

// follow queues the files of a name or a glob, or reports that it has none.
func (t *tree) follow(target sls, at saltyaml.Position) {
	if !target.env.lacksSLS(target.name) {
		t.enqueue(target)
	} else if !t.anyMayBeMissing && !t.mayBeMissing[target] {
		t.reportMissing(target, at)
	}
}

func (t *tree) enqueue(target sls) {
	for _, name := range target.env.expand(target.name) {
		if next := (sls{target.env, name}); !t.queued[next] {
			t.queued[next] = true
			t.queue = append(t.queue, next)
		}
	}
}

// checkQueued checks the queued files, and all that they lead to.
func (t *tree) checkQueued() {
	for i := 0; i < len(t.queue); i++ {
		t.checkSLS(t.queue[i])
	}
	for i := 0; i < len(t.importQueue); i++ {
		t.checkImported(t.importQueue[i])
	}
}
