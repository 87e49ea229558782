package preflight

import (
	"slices"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

// answer says whether a target matches. In this order, "and" is the smallest of two answers and "or" the largest.
type answer int

const (
	no answer = iota
	maybe
	yes
)

func answerOf(matches bool) answer {
	if matches {
		return yes
	}
	return no
}

func (a answer) not() answer { return yes - a }

// minion is what the block tells about the minion that the targets of a top file are compared with.
type minion struct {
	// id is empty if it is not known.
	id string
	// The guest and the trees may add keys to any mapping in these. They cannot change the other values.
	grains, pillar *saltyaml.Map
}

// certainlyMatches reports whether a target of a top file matches, whatever the guest is like.
// items is the target's list, which may choose a matcher.
func (m minion) certainlyMatches(key any, items []any) bool {
	target, isText := key.(string)
	var matcher any = "compound"
	for _, item := range items {
		if chosen := option(item, "match"); chosen != nil {
			matcher = chosen
		}
	}
	return isText && m.match(matcher, target) == yes
}

// match follows the modules in salt/matchers.
func (m minion) match(matcher any, target string) answer {
	switch matcher {
	case "compound":
		return m.matchCompound(target)
	case "grain":
		return matchData(m.grains, target, false)
	case "grain_pcre":
		return matchData(m.grains, target, true)
	case "pillar":
		return matchData(m.pillar, target, false)
	case "pillar_pcre":
		return matchData(m.pillar, target, true)
	case "glob":
		if target == "*" {
			return yes
		}
		// Windows ignores case here, and Unix does not.
		if onUnix := matchGlob(target, m.id); m.id != "" && onUnix == matchGlob(strings.ToLower(target), strings.ToLower(m.id)) {
			return onUnix
		}
	case "pcre":
		if m.id != "" {
			return matchRegexp(target, m.id)
		}
	case "list":
		if m.id != "" && !strings.Contains(m.id, ",") {
			return answerOf(slices.Contains(strings.Split(target, ","), m.id))
		}
	}
	return maybe
}

// option returns the value for a key, if item is a mapping that has it.
func option(item any, key string) any {
	options, _ := item.(*saltyaml.Map)
	value, _ := options.Get(key)
	return value
}
