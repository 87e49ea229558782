// Package minion builds the private configuration of one salt-call, and holds the Python that runs inside it.
//
// salt-call gets a configuration folder of its own, whose `minion` names two
// layers. Within the lower one Salt merges mappings and joins lists: it holds
// the guest's own configuration and then our additions. The upper one replaces
// top-level keys. Nothing is written to the guest's configuration, so a
// salt-call that a state starts sees none of this.
package minion

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/saltyaml"
)

var (
	//go:embed python/packer_run.py
	executor []byte
	//go:embed python/packer_messages.py
	messages []byte
	//go:embed python/packer_process.py
	process []byte
	// InlinePillar is the source of an ext_pillar module whose argument is the path of a YAML file.
	//
	//go:embed python/packer_inline.py
	InlinePillar []byte
)

// InlinePillarName is the name under which Salt has to find InlinePillar.
const InlinePillarName = "packer_inline"

// reserved are the options that keep a run private and bring back its result.
var reserved = []string{
	"cachedir", "clean_dynamic_modules", "conf_file", "default_include", "extension_modules", "file_client",
	"include", "log_file", "minion_id_caching", "module_executors", "root_dir", "user", "verify_env",
}

// CheckOptions returns an error for each of the user's minion options that we cannot honour.
func CheckOptions(options *saltyaml.Map) []error {
	var problems []error
	for key, value := range options.All() {
		_, isMap := value.(*saltyaml.Map)
		_, isList := value.([]any)
		switch name, isText := key.(string); {
		case !isText:
			problems = append(problems, fmt.Errorf("%v is not the name of an option; remove it", key))
		case slices.Contains(reserved, name):
			problems = append(problems, fmt.Errorf("%q is set by the plugin to keep the run private; remove it", name))
		case name == "grains" && !isMap, name == "ext_pillar" && !isList:
			problems = append(problems, fmt.Errorf("%q is %s; write it as in a minion's configuration", name, saltyaml.Kind(value)))
		}
	}
	return problems
}

// Settings describe one salt-call.
type Settings struct {
	// ConfigDir is the guest's own configuration folder.
	ConfigDir string
	// StateRoot and PillarRoot are empty where the guest's configuration rules.
	StateRoot, PillarRoot string
	Saltenv, Pillarenv    string
	// ID is the minion's id, or empty.
	ID              string
	Grains, Options *saltyaml.Map
	// PillarFile is the guest's file of inline pillar, or empty. It is deleted once read, unless parallel states may need it.
	PillarFile string

	States           []string
	Call             Call
	VerifyIdempotent bool

	// RunID starts the names of Salt's temporary files, so that those of a killed run can be found.
	RunID   string
	Token   string
	Channel int
}

// KnowsRoots reports whether StateRoot is where Salt will look for custom modules.
// If not, the executor has Salt find them, and then load its grains and pillar again.
func (s Settings) KnowsRoots() bool {
	_, replaced := s.Options.Get("file_roots")
	return s.StateRoot != "" && !s.Call.SetsRoots && !replaced
}

// Files returns the files of the run's private folder, by slash-separated path.
//
// The guest's script completes it: conf/paths.conf sets cachedir, extension_modules
// (to the extmods folder), log_file and minion_id_caching, and conf/grains
// and conf/minion.d lead to the guest's own.
func (s Settings) Files() map[string][]byte {
	additions := s.additions()
	run, _ := json.Marshal(map[string]any{ // Strings, numbers and booleans always encode.
		"token":       s.Token,
		"channel":     s.Channel,
		"run_id":      s.RunID,
		"config_dir":  s.ConfigDir,
		"pillar_file": s.PillarFile,
		"states":      s.States,
		"sync":        !s.KnowsRoots(),
		"verify":      s.VerifyIdempotent,
		"output":      s.Call.WantsOutput,
	})
	return map[string][]byte{
		"conf/minion": encode("default_include", "lower.conf", "include", []string{"upper.conf", "paths.conf"}),
		"conf/lower.conf": encode("include", []string{
			// The executor writes amend.conf, if the guest's configuration needs it.
			"defaults.conf", s.ConfigDir + "/minion", "amend.conf", s.ConfigDir + "/minion.d/*.conf", "reset.conf", "additions.conf",
		}),
		// Salt would look for the keys beside our private configuration.
		"conf/defaults.conf":  encode("gpg_keydir", s.ConfigDir+"/gpgkeys"),
		"conf/reset.conf":     encode("grains", withoutLists(s.grains())),
		"conf/additions.conf": saltyaml.Encode(additions),
		"conf/upper.conf":     saltyaml.Encode(s.replacements()),
		"conf/run.json":       run,

		"extmods/executors/packer_run.py":            executor,
		"extmods/executors/packer_messages.py":       messages,
		"extmods/executors/packer_process.py":        process,
		"extmods/pillar/" + InlinePillarName + ".py": InlinePillar,
	}
}

func (s Settings) grains() *saltyaml.Map {
	value, _ := s.Options.Get("grains")
	fromOptions, _ := value.(*saltyaml.Map)
	return saltyaml.Merge(fromOptions, s.Grains)
}

func (s Settings) additions() *saltyaml.Map {
	additions := saltyaml.NewMap()
	additions.Set("grains", s.grains())
	value, _ := s.Options.Get("ext_pillar")
	sources, _ := value.([]any)
	if s.PillarFile != "" {
		sources = append(slices.Clone(sources), mapping(InlinePillarName, s.PillarFile))
	}
	if len(sources) > 0 {
		additions.Set("ext_pillar", sources)
	}
	return additions
}

func (s Settings) replacements() *saltyaml.Map {
	upper := mapping(
		// Salt's schedule and beacon modules save their files where this points.
		"default_include", "minion.d/*.conf",
		"module_executors", []string{"packer_run"},
		// Custom modules are in place before the states start, and a later sync must not delete ours.
		"autoload_dynamic_modules", false,
		"clean_dynamic_modules", false,
		// Otherwise the cause of a pillar error is only in a log. We mask it ourselves.
		"pillar_safe_render_error", false,
		// That check makes Salt's folders in the guest, and resets their owners and rights.
		"verify_env", false,
	)
	if s.StateRoot != "" {
		upper.Set("file_roots", roots(s.StateRoot, s.Saltenv, s.Call.Saltenv))
	}
	if s.PillarRoot != "" {
		upper.Set("pillar_roots", roots(s.PillarRoot, s.Pillarenv, s.Call.Pillarenv))
	}
	for _, option := range [][2]string{{"saltenv", s.Saltenv}, {"pillarenv", s.Pillarenv}} {
		if option[1] != "" {
			upper.Set(option[0], option[1])
		}
	}
	for key, value := range s.Options.All() {
		if key != "grains" && key != "ext_pillar" {
			upper.Set(key, value)
		}
	}
	if s.ID != "" {
		upper.Set("id", s.ID)
	}
	return upper
}

// roots serves folder as base, which top files and salt:// sources often name, and as each named environment.
func roots(folder string, environments ...string) *saltyaml.Map {
	all := mapping("base", []string{folder})
	for _, environment := range environments {
		if environment != "" {
			all.Set(environment, []string{folder})
		}
	}
	return all
}

// withoutLists returns the grains with null for each list. Laid down first, it
// makes our lists replace the guest's, which Salt would otherwise extend.
func withoutLists(grains *saltyaml.Map) *saltyaml.Map {
	reset := saltyaml.NewMap()
	for key, value := range grains.All() {
		switch value := value.(type) {
		case []any:
			reset.Set(key, nil)
		case *saltyaml.Map:
			reset.Set(key, withoutLists(value))
		}
	}
	return reset
}

func mapping(keysAndValues ...any) *saltyaml.Map {
	m := saltyaml.NewMap()
	for pair := range slices.Chunk(keysAndValues, 2) {
		m.Set(pair[0], pair[1])
	}
	return m
}

func encode(keysAndValues ...any) []byte { return saltyaml.Encode(mapping(keysAndValues...)) }
