// Package roots lays out a block's file roots and pillar roots: where each host folder goes in the archive that is
// uploaded, and in which order each environment searches them. It also gathers their files.
//
// The roots are never merged, so Salt itself decides which file wins.
package roots

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

// The archive's top folders. The first root of base becomes states or pillar. All other roots go below states-roots or
// pillar-roots.
const (
	States = "states"
	Pillar = "pillar"
	More   = "-roots"
)

// Base is Salt's default environment.
const Base = "base"

// ConfigFile is written beside the additional roots in the guest. It has the setting with which Salt finds them.
const ConfigFile = "roots.conf"

// Root is one folder that Salt searches.
type Root struct {
	// Option is the template's option that gives the root. Source is the host's folder, or empty for the root of the formulas.
	Option, Source string
	// At is its slash-separated path in the archive.
	At string
}

// Environment lists roots in Salt's order of search.
type Environment struct {
	Name  string   `json:"name"`
	Roots []string `json:"roots"`
}

// Layout has either the file roots or the pillar roots of a block.
type Layout struct {
	// Top is States or Pillar.
	Top string
	// Roots has each folder once, however many environments use it.
	Roots []Root
	// Listed is whether the block uses file_roots, pillar_roots or environment blocks for these roots, and not only
	// local_state_tree or local_pillar_roots.
	Listed bool

	// environments has base first, and gives each root by its At.
	environments []Environment
	// sources has the FileInfo of each of Roots, or nil where there is no such folder.
	sources []os.FileInfo
}

// oddCharacters would be read by Salt as a pattern, or cannot be in a name on Windows.
var oddCharacters = regexp.MustCompile(`[^\w.-]+|^\.+|\.+$`)

// NewLayout returns a layout in which base has only the folder top, which an earlier block may have filled.
func NewLayout(top string) *Layout {
	return &Layout{Top: top, environments: []Environment{{Base, []string{top}}}}
}

// Add appends a root to an environment, and returns its path in the archive.
func (l *Layout) Add(environment, option, source string) string {
	info, _ := os.Stat(source) // Gathering the files reports a folder that is missing.
	known := slices.IndexFunc(l.sources, func(other os.FileInfo) bool { return os.SameFile(info, other) })
	if known < 0 {
		known = len(l.Roots)
		l.Roots = append(l.Roots, Root{Option: option, Source: source, At: l.freePlace(environment, option, source)})
		l.sources = append(l.sources, info)
	}
	at := l.Roots[known].At

	index := slices.IndexFunc(l.environments, func(e Environment) bool { return e.Name == environment })
	if index < 0 {
		index, l.environments = len(l.environments), append(l.environments, Environment{Name: environment})
	}
	if e := &l.environments[index]; !slices.Contains(e.Roots, at) {
		e.Roots = append(e.Roots, at)
	}
	return at
}

// AddToAll appends a root that has no host folder, such as that of the formulas, to every environment. It returns the
// root's path in the archive.
func (l *Layout) AddToAll(option string) string {
	at := l.Add(Base, option, "")
	for i := range l.environments[1:] {
		l.environments[i+1].Roots = append(l.environments[i+1].Roots, at)
	}
	return at
}

// freePlace chooses a new root's path in the archive. An additional root is named after its folder, with a number if
// that name is taken.
func (l *Layout) freePlace(environment, option, source string) string {
	if environment == Base && !l.HasTop() {
		return l.Top
	}
	name := option
	if absolute, err := filepath.Abs(source); source != "" && err == nil {
		name = oddCharacters.ReplaceAllString(filepath.Base(absolute), "_")
	}
	at := l.Top + More + "/" + name
	for number := 2; l.has(at) || strings.EqualFold(at, l.Top+More+"/"+ConfigFile); number++ {
		at = fmt.Sprintf("%s%s/%s-%d", l.Top, More, name, number)
	}
	return at
}

// has ignores letter case, as Windows and macOS do.
func (l *Layout) has(at string) bool {
	return slices.ContainsFunc(l.Roots, func(root Root) bool { return strings.EqualFold(root.At, at) })
}

// HasTop reports whether the block brings a root for base.
func (l *Layout) HasTop() bool { return l.has(l.Top) }

// HasMore reports whether the block brings any root besides the first one of base.
func (l *Layout) HasMore() bool {
	return slices.ContainsFunc(l.Roots, func(root Root) bool { return root.At != l.Top })
}

// Sources returns the host's folders.
func (l *Layout) Sources() []os.FileInfo { return slices.Clone(l.sources) }

// Environments returns each environment's roots, with the first root of base at the path top. A named environment that
// has no roots of its own gets those of base.
func (l *Layout) Environments(top string, named ...string) []Environment {
	all := slices.Clone(l.environments)
	for _, name := range named {
		if name != "" && !slices.ContainsFunc(all, func(e Environment) bool { return e.Name == name }) {
			all = append(all, Environment{name, all[0].Roots})
		}
	}
	for i, environment := range all {
		all[i].Roots = nil
		for _, at := range environment.Roots {
			all[i].Roots = append(all[i].Roots, top+strings.TrimPrefix(at, l.Top))
		}
	}
	return all
}

// Find returns the host's file that Salt would use for a slash-separated path, or "".
func (l *Layout) Find(environment, path string) string {
	all := l.Environments(l.Top, environment)
	for _, at := range all[max(0, slices.IndexFunc(all, func(e Environment) bool { return e.Name == environment }))].Roots {
		index := slices.IndexFunc(l.Roots, func(root Root) bool { return root.At == at && root.Source != "" })
		if index < 0 {
			continue
		}
		file := filepath.Join(l.Roots[index].Source, filepath.FromSlash(path))
		if info, err := os.Stat(file); err == nil && !info.IsDir() {
			return file
		}
	}
	return ""
}

// Setting returns environments as a value for Salt's file_roots or pillar_roots. others is another such value, or nil.
// Its roots are searched after ours.
func Setting(environments []Environment, others any) *saltyaml.Map {
	setting := saltyaml.NewMap()
	add := func(name any, folders ...any) {
		value, _ := setting.Get(name)
		list, _ := value.([]any)
		for _, folder := range folders {
			if text, isText := folder.(string); !isText || !slices.Contains(list, any(text)) {
				list = append(list, folder)
			}
		}
		setting.Set(name, list)
	}
	for _, environment := range environments {
		for _, folder := range environment.Roots {
			add(environment.Name, folder)
		}
	}
	following, _ := others.(*saltyaml.Map)
	for name, value := range following.All() {
		folders, _ := value.([]any)
		add(name, folders...)
	}
	return setting
}
