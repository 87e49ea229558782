package preflight

import (
	"slices"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/saltyaml"
)

// certainlyMatches reports whether a target of a top file matches, whatever the guest is like.
// items is the target's list, which may choose a matcher. minionID is empty if it is not known.
func certainlyMatches(key any, items []any, minionID string) bool {
	target, _ := key.(string)
	var matcher any = "compound"
	for _, item := range items {
		if chosen := option(item, "match"); chosen != nil {
			matcher = chosen
		}
	}
	if matcher == "compound" {
		// Only a single word is understood: a list after L@, or else a glob.
		if words := strings.Fields(target); len(words) != 1 || slices.Contains([]string{"and", "or", "not"}, target) {
			return false
		}
		matcher = "glob"
		if list, isList := strings.CutPrefix(target, "L@"); isList {
			matcher, target = "list", list
		}
	}
	switch matcher {
	case "glob":
		return target == "*" || minionID != "" && plainGlob.MatchString(target) && matchesOnAnyOS(target, minionID)
	case "list":
		return minionID != "" && slices.Contains(strings.Split(target, ","), minionID)
	}
	return false
}

// option returns the value for a key, if item is a mapping that has it.
func option(item any, key string) any {
	options, _ := item.(*saltyaml.Map)
	value, _ := options.Get(key)
	return value
}
