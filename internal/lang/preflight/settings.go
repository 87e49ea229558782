package preflight

import (
	"path"
	"slices"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/jinja"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

// settings say how Salt's configuration for the run affects the check.
type settings struct {
	skipStates, skipPillar bool
	// skipStateTop is set where we cannot tell which top files are read, and
	// skipStateTargets where we cannot tell how they are merged.
	skipStateTop, skipStateTargets bool
	skipYAML                       bool
	moreFiles                      bool
	// ownMatchers is set if a tree has its own code for matching targets.
	ownMatchers bool

	minion              minion
	saltenv, pillarenv  string
	topFile, topSaltenv string
	renderer            string
	// Salt renders top files with jinja_env, and SLS files with jinja_sls_env.
	topJinja, slsJinja jinja.Options
}

// With any of these, files may be read or rendered in ways that we cannot see.
var opaqueSettings = []string{
	"include", "default_include", "use_master_when_local", "file_ignore_glob", "file_ignore_regex",
	"renderer_blacklist", "renderer_whitelist", "render_dirs", "module_dirs",
}

func readSettings(run Run) settings {
	given := options{run.Settings}
	s := settings{
		skipYAML:   given.isSet("use_yamlloader_old"),
		moreFiles:  run.MoreFiles,
		topFile:    strings.TrimPrefix(strings.TrimPrefix(given.text("state_top", "top.sls"), "salt://"), "/"),
		topSaltenv: given.text("state_top_saltenv", ""),
		renderer:   given.text("renderer", "jinja|yaml"),
		saltenv:    given.text("saltenv", given.text("environment", run.Saltenv)),
		pillarenv:  given.text("pillarenv", run.Pillarenv),
	}

	var topKnown, slsKnown bool
	s.topJinja, topKnown = given.jinja("jinja_env")
	s.slsJinja, slsKnown = given.jinja("jinja_sls_env")
	opaque := !topKnown || !slsKnown || slices.ContainsFunc(opaqueSettings, given.isSet) || replacesRenderer(run.Files) ||
		slices.ContainsFunc([]string{"state_top", "state_top_saltenv", "renderer", "saltenv", "environment", "pillarenv"}, given.isNotText)

	rootsFirst, alone := given.rootsBackend()
	s.moreFiles = s.moreFiles || !alone
	s.minion, s.ownMatchers = describeMinion(run, s.moreFiles || given.Has("file_roots")), hasFolder(run.Files, "_matchers")
	followsLinks := !given.Has("fileserver_followsymlinks") || given.isSet("fileserver_followsymlinks")
	s.skipStates = opaque || given.Has("file_roots") || !rootsFirst || hasDynamicEnvironment(run.Files) ||
		!followsLinks || given.isSet("fileserver_ignoresymlinks") || run.Saltenv != "" && s.saltenv != run.Saltenv
	// With master_tops, a top file that fails to render is only logged.
	s.skipStateTop = given.isSet("master_tops") || s.saltenv == "" && given.isSet("env_order")
	s.skipStateTargets = given.text("top_file_merging_strategy", "merge") != "merge"

	// With these two settings, the pillar's environment depends on saltenv. The pillar is then checked only if both can
	// only be base.
	bySaltenv := given.isSet("pillarenv_from_saltenv") || given.text("pillar_source_merging_strategy", "") == "none"
	onlyBase := len(run.Pillar) == 1 && (s.saltenv == "" || s.saltenv == "base")
	s.skipPillar = opaque || given.Has("pillar_roots") || hasDynamicEnvironment(run.Pillar) ||
		bySaltenv && !onlyBase || run.Pillarenv != "" && s.pillarenv != run.Pillarenv
	return s
}

// With any of these, a value of the inline pillar may not be the one that Salt ends up with.
var pillarSettings = []string{"ext_pillar_first", "pillar_merge_lists", "pillar_source_merging_strategy", "decrypt_pillar", "exclude_ext_pillar"}

// describeMinion returns the id, grains and pillar that the run is certain to have. moreFiles is whether there are state
// roots that we cannot see.
func describeMinion(run Run, moreFiles bool) minion {
	given := options{run.Settings}
	m := minion{grains: saltyaml.NewMap()}
	if !given.isSet("append_domain") && given.text("id", run.MinionID) == run.MinionID {
		m.id = run.MinionID
	}
	if !slices.ContainsFunc(pillarSettings, given.isSet) {
		m.pillar = run.InlinePillar
	}
	if given.isSet("skip_grains") {
		return m
	}
	// A custom grain can replace one of the grains file, but not one of the configuration.
	mayHaveCustom := moreFiles || len(run.Formulas) > 0 || hasFolder(run.Files, "_grains") || given.isSet("grains_dirs")
	if !mayHaveCustom && !given.isSet("grains_blacklist") {
		m.grains = run.FileGrains.Clone()
	}
	for name, value := range run.Grains.All() {
		m.grains.Set(name, value)
	}
	return m
}

// hasFolder reports whether any root has files in a top folder of that name.
func hasFolder(environments []Environment, name string) bool {
	for _, env := range environments {
		for _, root := range env.Roots {
			for file := range root {
				if strings.HasPrefix(file, name+"/") {
					return true
				}
			}
		}
	}
	return false
}

// replacesRenderer reports whether a tree has its own jinja, yaml or gpg renderer, whose behaviour we cannot know.
func replacesRenderer(environments []Environment) bool {
	for _, env := range environments {
		for _, root := range env.Roots {
			for _, name := range []string{"jinja", "yaml", "gpg"} {
				if module := path.Join("_renderers", name); root[module+".py"] != "" || root[module+"/__init__.py"] != "" {
					return true
				}
			}
		}
	}
	return false
}

// hasDynamicEnvironment looks for __env__, whose roots Salt uses for any environment. An environment block cannot have
// that name, but saltenv and pillarenv can.
func hasDynamicEnvironment(environments []Environment) bool {
	return slices.ContainsFunc(environments, func(env Environment) bool { return env.Name == "__env__" })
}

// options reads a mapping of Salt's configuration.
type options struct{ *saltyaml.Map }

func (o options) isSet(key string) bool {
	value, _ := o.Get(key)
	return saltyaml.IsTrue(value)
}

func (o options) isNotText(key string) bool {
	value, _ := o.Get(key)
	_, isText := value.(string)
	return value != nil && !isText
}

func (o options) text(key, otherwise string) string {
	value, _ := o.Get(key)
	if text, ok := value.(string); ok {
		return text
	}
	return otherwise
}

// jinja reads jinja_env or jinja_sls_env. known is false if it may change Jinja's syntax.
func (o options) jinja(key string) (opts jinja.Options, known bool) {
	value, _ := o.Get(key)
	env, _ := value.(*saltyaml.Map)
	for name, value := range env.All() {
		switch name {
		case "trim_blocks":
			opts.TrimBlocks = saltyaml.IsTrue(value)
		case "lstrip_blocks":
			opts.LstripBlocks = saltyaml.IsTrue(value)
		case "keep_trailing_newline":
		default:
			return opts, false
		}
	}
	opts.TrimBlocks = opts.TrimBlocks || o.isSet("jinja_trim_blocks")
	opts.LstripBlocks = opts.LstripBlocks || o.isSet("jinja_lstrip_blocks")
	return opts, true
}

// rootsBackend tells whether file_roots are searched first, and whether nothing else is searched.
func (o options) rootsBackend() (first, alone bool) {
	value, given := o.Get("fileserver_backend")
	if !given {
		return true, true
	}
	backends, _ := value.([]any)
	return len(backends) > 0 && backends[0] == "roots", len(backends) == 1
}
