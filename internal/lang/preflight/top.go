package preflight

import (
	"slices"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

// top is a top file, or a file that one includes.
type top struct {
	document
	hostFile string
}

// readTops checks an environment's top file and the files that it includes, and returns them in Salt's order. An empty
// top in the list stands for files that may exist, but whose content we cannot know.
func (t *tree) readTops(env *environment) []top {
	if env.files[t.topFile] == "" {
		if env.lacks(t.topFile) {
			return nil
		}
		return []top{{}}
	}
	main := top{t.render(env, t.topFile, true), env.files[t.topFile]}
	tops := []top{main}
	value, _ := main.data.Get("include")
	names, isList := value.([]any)
	if value != nil && !isList {
		return append(tops, top{})
	}
	// Salt ignores an include that does not exist, and the includes of an included file.
	seen := map[string]bool{}
	for _, item := range names {
		pattern, _ := item.(string)
		if env.lacksSLS(pattern) || t.isPillar && isGlob(pattern) {
			continue
		}
		if pattern == "" || isGlob(pattern) && (env.partial || !plainGlob.MatchString(pattern)) {
			tops = append(tops, top{})
		}
		for _, name := range env.expand(pattern) {
			file, found := env.find(name)
			switch {
			case seen[name]:
			case !found || !env.lists(name):
				tops = append(tops, top{})
			default:
				tops = append(tops, top{t.render(env, file, true), env.files[file]})
			}
			seen[name] = true
		}
	}
	return tops
}

// section returns the targets that a top file is known to have for an environment.
func (f top) section(env any) *saltyaml.Map {
	value, _ := f.data.Get(env)
	targets, _ := value.(*saltyaml.Map)
	return targets
}

// mayReplace reports whether f may have its own list for a target of other.
func (f top) mayReplace(other top, env string, target any) bool {
	_, has := f.section(env).Get(target)
	// A file does not replace its own targets: its certain entries are the same in each environment that has it.
	return f.hostFile != other.hostFile && (has || !f.complete)
}

// followStateTop follows get_tops and _merge_tops_merge in salt/state.py. The top files of base can assign states in
// all environments. Another environment's top file counts only for that environment, and only if those of base have no
// section for it.
func (t *tree) followStateTop() {
	if t.skipStateTop {
		return
	}
	only := t.saltenv
	if only == "" {
		only = t.topSaltenv
	}
	var base []top
	for _, env := range t.environments {
		if only != "" && env.name != only {
			continue
		}
		tops := t.readTops(env)
		switch {
		case t.skipStateTargets || len(tops) == 0:
		case env.name == "base":
			base = tops
			for i, f := range tops {
				t.followTop(f, t.saltenv, tops[i+1:])
			}
		case !slices.ContainsFunc(base, func(f top) bool { return !f.complete || f.section(env.name).Len() > 0 }):
			t.followTop(tops[0], env.name, nil)
		}
	}
}

// followPillarTop follows get_tops and merge_tops in salt/pillar/__init__.py. Every top file can assign pillar in all
// environments, and the last list for a target wins. Salt 3007 reads the environments in no fixed order.
func (t *tree) followPillarTop() {
	var all [][]top
	for _, env := range t.environments {
		if t.pillarenv == "" || env.name == t.pillarenv {
			all = append(all, t.readTops(env))
		}
	}
	for _, f := range slices.Concat(all...) {
		t.noteIgnoreMissing(f)
	}
	for i, tops := range all {
		others := slices.Concat(slices.Concat(all[:i]...), slices.Concat(all[i+1:]...))
		for j, f := range tops {
			t.followTop(f, t.pillarenv, slices.Concat(tops[j+1:], others))
		}
	}
}

// noteIgnoreMissing records the names that ignore_missing allows to be missing. Salt applies that option wherever the
// names are used in the environment, even if the target that has it does not match.
func (t *tree) noteIgnoreMissing(f top) {
	if !f.complete && (f.data == nil || f.mayIgnoreMissing) {
		t.anyMayBeMissing = true
	}
	for _, env := range t.environments {
		for _, value := range f.section(env.name).All() {
			items, _ := value.([]any)
			if !slices.ContainsFunc(items, func(item any) bool { return saltyaml.IsTrue(option(item, "ignore_missing")) }) {
				continue
			}
			for _, item := range items {
				if name, ok := item.(string); ok {
					t.mayBeMissing[sls{env, name}] = true
				}
			}
		}
	}
}

// followTop follows the names under the targets that are certain to match. It skips a target that one of rivals, the
// top files that Salt may read later, may replace. If only is set, it skips the sections of other environments.
func (t *tree) followTop(f top, only string, rivals []top) {
	for key := range f.data.All() {
		envName, isText := key.(string)
		if !isText || envName == "include" || only != "" && envName != only {
			continue
		}
		targets := f.section(key)
		for target, value := range targets.All() {
			items, _ := value.([]any)
			if t.ownMatchers || !t.minion.certainlyMatches(target, items) ||
				slices.ContainsFunc(rivals, func(rival top) bool { return rival.mayReplace(f, envName, target) }) {
				continue
			}
			for i, item := range items {
				if name, isName := item.(string); isName {
					if env := t.needEnvironment(envName, f.data.Position(key)); env != nil {
						t.follow(sls{env, name}, targets.ItemPosition(target, i))
					}
				} else if item == nil && f.complete && !t.isPillar {
					t.report(targets.ItemPosition(target, i), emptyItem)
				}
			}
		}
	}
}
