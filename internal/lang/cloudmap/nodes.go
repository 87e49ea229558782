package cloudmap

import (
	"slices"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

type node struct {
	key      any
	at       saltyaml.Position
	settings *saltyaml.Map // its own, and then the merged ones
}

// nodes merges the settings of each node in a map. Of two nodes with one name,
// the last wins.
func (l *loader) nodes(m *saltyaml.Map) (map[string]node, error) {
	merged := map[string]node{}
	for key := range m.All() {
		profile, err := l.profile(key, m.Position(key))
		if err != nil {
			return nil, err
		}
		listed, err := l.listNodes(m, key, profile)
		if err != nil {
			return nil, err
		}
		if len(merged)+len(listed) > maxNodes {
			return nil, errorAt(m.Position(key), "the map passes the limit of %d nodes", maxNodes)
		}
		last := map[string]int{}
		for i, n := range listed {
			last[saltyaml.KeyText(n.key)] = i
		}
		for i, n := range listed {
			name := saltyaml.KeyText(n.key)
			if last[name] != i {
				continue
			}
			if n.settings, err = l.mergeNode(n, profile); err != nil {
				return nil, err
			}
			merged[name] = n
		}
	}
	return merged, nil
}

// listNodes returns the nodes under one profile's key, whichever form they have.
func (l *loader) listNodes(m *saltyaml.Map, key any, profile *saltyaml.Map) ([]node, error) {
	value, _ := m.Get(key)
	if value == nil {
		return nil, errorAt(m.Position(key), "profile %q lists no nodes; add some, write [], or remove it", saltyaml.KeyText(key))
	}
	_, isList := value.([]any)
	var nodes []node
	for i, item := range asList(value) {
		switch at := m.ItemPosition(key, i); item := item.(type) {
		case string:
			nodes = append(nodes, node{item, at, saltyaml.NewMap()})
		case *saltyaml.Map:
			named, err := l.namedNodes(item, isList, profile)
			if err != nil {
				return nil, err
			}
			nodes = append(nodes, named...)
		default:
			return nil, errorAt(at, "expected the name of a node, found %s; quote a name that YAML reads as something else", saltyaml.Kind(item))
		}
	}
	return nodes, nil
}

// namedNodes reads a mapping of node names to settings. Only in a list may a
// node have null or a boolean in place of its settings.
func (l *loader) namedNodes(m *saltyaml.Map, inList bool, profile *saltyaml.Map) ([]node, error) {
	var previous any
	bare := false // the previous key has no value
	for key, value := range m.All() {
		if previous != nil && (bare && value != nil || l.isSetting(key, profile) || !canBeSettings(value)) {
			return nil, errorAt(m.Position(key),
				"%q stands beside node %q, so salt-cloud takes it for a node too; indent it further if it is a setting, or make it a list item of its own",
				saltyaml.KeyText(key), previous)
		}
		previous, bare = saltyaml.KeyText(key), value == nil
	}

	var nodes []node
	for key, value := range m.All() {
		n := node{key, m.Position(key), mapping(m, key)}
		if n.settings == nil {
			if !inList || !canBeSettings(value) {
				return nil, errorAt(n.at, "node %q needs a mapping of settings, not %s; check the indentation, or write {} for none", saltyaml.KeyText(key), saltyaml.Kind(value))
			}
			n.settings = saltyaml.NewMap()
		}
		nodes = append(nodes, n)
	}
	return nodes, nil
}

func canBeSettings(v any) bool {
	switch v.(type) {
	case nil, bool, *saltyaml.Map:
		return true
	}
	return false
}

// commonSettings are well-known settings whose value is a mapping or a boolean. If one is indented too little, it looks
// like a node.
var commonSettings = []string{
	"grains", "minion", "deploy", "make_master", "make_minion", "make_syndic",
	"tag", "tags", "labels", "metadata", "devices", "volumes", "extra_specs",
}

// isSetting reports whether key is more likely a setting than the name of a node.
func (l *loader) isSetting(key any, profile *saltyaml.Map) bool {
	name, _ := key.(string)
	provider, _ := l.provider(profile, "provider")
	return profile.Has(key) || provider.Has(key) || strings.HasPrefix(name, "map_") ||
		slices.Contains(commonSettings, name)
}

// mergeNode merges a node's settings over its profile's, and those over its provider's.
func (l *loader) mergeNode(n node, profile *saltyaml.Map) (*saltyaml.Map, error) {
	own := n.settings
	chooser := profile
	if own.Has("provider") {
		chooser = own
	}
	provider, err := l.provider(chooser, "provider")
	if err != nil {
		return nil, err
	}
	settings, err := l.merge(n.at, provider, profile)
	if err != nil {
		return nil, err
	}

	if !own.Has("name") {
		own.Set("name", n.key)
	}
	for _, name := range []string{"grains", "master", "minion", "volumes", "requires"} {
		own.Rename("map_"+name, name)
	}
	if err := mergeMinionGrains(settings, own); err != nil {
		return nil, err
	}
	update(settings, own, false)
	return settings, nil
}

// mergeMinionGrains moves a node's minion.grains onto the inherited ones, which
// salt-cloud merges only one level deep.
func mergeMinionGrains(inherited, own *saltyaml.Map) error {
	if !inherited.Has("minion") || !own.Has("minion") {
		return nil
	}
	for _, side := range []*saltyaml.Map{own, inherited} {
		switch minion, _ := side.Get("minion"); minion := minion.(type) {
		case *saltyaml.Map:
			if !minion.Has("grains") {
				return nil
			}
		case string, []any:
			return nil
		default:
			return notMergeable(side, "minion")
		}
	}
	lower, upper := mapping(inherited, "minion"), mapping(own, "minion")
	for _, minion := range []*saltyaml.Map{upper, lower} {
		if mapping(minion, "grains") == nil {
			return notMergeable(minion, "grains")
		}
	}
	replace(mapping(lower, "grains"), mapping(upper, "grains"))
	upper.Delete("grains")
	return nil
}

func notMergeable(m *saltyaml.Map, key string) error {
	v, _ := m.Get(key)
	return errorAt(m.Position(key), "%s must be a mapping for salt-cloud to merge it, not %s; check the indentation", key, saltyaml.Kind(v))
}
