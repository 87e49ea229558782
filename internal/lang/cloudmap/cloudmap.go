// Package cloudmap reads salt-cloud's providers, profiles and map, and merges them into each node's settings as
// salt-cloud does.
//
// Where salt-cloud would crash, drop something that the map needs, or read a broken map as empty, Load fails with the
// file, the line and the cause.
//
// This is our own code so that the data source works on a host without Salt. The tests compare it with real salt-cloud.
package cloudmap

import (
	"fmt"
	"maps"
	"slices"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

const (
	maxNodes = 100_000
	// The next two limit the total size of the settings that are copied, for extends and for the nodes.
	maxCopiedValues = 10_000_000
	maxCopiedBytes  = 128 << 20
)

// Options say what to read.
type Options struct {
	ConfigDir      string
	MapFile        string
	IncludeSecrets bool
}

// Result describes the nodes of a map.
type Result struct {
	Names []string // sorted
	JSON  string   // an object from each name to its settings, in ASCII
}

// Load reads a map and the configuration that it refers to.
func Load(opts Options) (*Result, error) {
	l := &loader{}
	conf, err := l.mainConfig(opts.ConfigDir)
	if err != nil {
		return nil, err
	}
	if err := l.loadProviders(conf); err != nil {
		return nil, err
	}
	if err := l.loadProfiles(conf); err != nil {
		return nil, err
	}
	m, err := readMap(opts.MapFile, conf)
	if err != nil {
		return nil, err
	}
	nodes, err := l.nodes(m)
	if err != nil {
		return nil, err
	}

	names := slices.Sorted(maps.Keys(nodes))
	out := []byte{'{'}
	for i, name := range names {
		n := nodes[name]
		if !opts.IncludeSecrets {
			dropCredentials(n.settings)
		}
		if err := refuseSDB(n.settings, opts.MapFile); err != nil {
			return nil, err
		}
		if i > 0 {
			out = append(out, ", "...)
		}
		out, _ = saltyaml.AppendJSON(out, name, true) // text always fits
		if out, err = saltyaml.AppendJSON(append(out, ": "...), n.settings, true); err != nil {
			return nil, errorAt(n.at, "in the settings of node %q: %v", name, err)
		}
	}
	return &Result{Names: names, JSON: string(append(out, '}'))}, nil
}

// loader holds the configuration as it is read.
type loader struct {
	providers *saltyaml.Map    // alias to driver to settings
	profiles  *saltyaml.Map    // name to settings
	dropped   map[string]error // why salt-cloud drops a profile, by its name

	files, fileBytes          int // read so far
	copiedValues, copiedBytes int
}

// merge is saltyaml.Merge, within the limits on copying.
func (l *loader) merge(at saltyaml.Position, base, over *saltyaml.Map) (*saltyaml.Map, error) {
	if err := l.charge(at, []any{base, over}); err != nil {
		return nil, err
	}
	return saltyaml.Merge(base, over), nil
}

func (l *loader) charge(at saltyaml.Position, copied any) error {
	if !l.withinLimits(copied) {
		return errorAt(at, "the merged settings pass the limit of %d values or %d MiB in all", maxCopiedValues, maxCopiedBytes>>20)
	}
	return nil
}

// withinLimits adds v to the count of what has been copied. It returns false as soon as that passes a limit.
func (l *loader) withinLimits(v any) bool {
	l.copiedValues++
	switch v := v.(type) {
	case string:
		l.copiedBytes += len(v)
	case []any:
		for _, item := range v {
			if !l.withinLimits(item) {
				return false
			}
		}
	case *saltyaml.Map:
		for key, value := range v.All() {
			if !l.withinLimits(key) || !l.withinLimits(value) {
				return false
			}
		}
	}
	return l.copiedValues <= maxCopiedValues && l.copiedBytes <= maxCopiedBytes
}

// errorAt reports a fault in a file. It may quote names, but never a setting
// that could be a credential.
func errorAt(at saltyaml.Position, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", at.File, at.Line, fmt.Sprintf(format, args...))
}

// text returns the setting under key, which must be text.
func text(m *saltyaml.Map, key string) (string, error) {
	v, _ := m.Get(key)
	s, ok := v.(string)
	if !ok {
		return "", errorAt(m.Position(key), "%s must be text, not %s", key, saltyaml.Kind(v))
	}
	return s, nil
}

// mapping returns the mapping under key, or nil if there is none.
func mapping(m *saltyaml.Map, key any) *saltyaml.Map {
	v, _ := m.Get(key)
	inner, _ := v.(*saltyaml.Map)
	return inner
}

// known lists the defined names, for an error about an unknown one.
func known(names []string) string {
	const most = 10
	slices.Sort(names)
	switch {
	case len(names) == 0:
		return "none is defined; check config_dir"
	case len(names) > most:
		return fmt.Sprintf("the defined ones are %q and %d more", names[:most], len(names)-most)
	}
	return fmt.Sprintf("the defined ones are %q", names)
}
