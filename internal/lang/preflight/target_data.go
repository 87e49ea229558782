package preflight

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

// matchData compares a target such as "app:role:web*" with grains or pillar. It follows subdict_match in salt/utils/data.py.
func matchData(data *saltyaml.Map, target string, isRegexp bool) answer {
	key, pattern, hasPattern := strings.Cut(target, ":")
	value, known := data.Get(key)
	if !hasPattern || !known || key == "*" {
		return maybe
	}
	switch value := value.(type) {
	case *saltyaml.Map:
		if value.Has(pattern) && !strings.HasPrefix(pattern, "*:") {
			return yes
		}
		// Salt 3008 also compares the whole pattern with each key.
		mayMatchKey := isRegexp || slices.ContainsFunc(value.Keys(), func(key any) bool { text, _ := key.(string); return strings.Contains(text, ":") })
		if result := matchData(value, pattern, isRegexp); result == yes || !mayMatchKey && !isGlob(strings.Split(pattern, ":")[0]) {
			return result
		}
		return maybe
	case []any:
		result := no
		if strings.Contains(pattern, ":") {
			result = maybe // The pattern may start with an index.
		}
		for _, item := range value {
			result = max(result, matchValue(item, pattern, isRegexp))
		}
		return result
	}
	return matchValue(value, pattern, isRegexp)
}

// printable matches the texts that Go and Python put in lower case alike, and in which no line ends.
var printable = regexp.MustCompile(`^[ -~]*$`)

// matchValue compares a pattern with a single value as Python prints it, ignoring case.
func matchValue(value any, pattern string, isRegexp bool) answer {
	switch value.(type) {
	case string, bool, int64:
	default:
		return maybe
	}
	text := fmt.Sprint(value)
	if !printable.MatchString(text + pattern) {
		return maybe
	}
	text, pattern = strings.ToLower(text), strings.ToLower(pattern)
	if isRegexp {
		return matchRegexp(pattern, text)
	}
	return matchGlob(pattern, text)
}

func matchGlob(glob, text string) answer {
	switch {
	case plainGlob.MatchString(glob):
		return answerOf(fnmatch(glob, text))
	case !isGlob(glob) && glob == text:
		return yes
	}
	return maybe
}

// plainRegexp matches the regular expressions that Go reads as Python does, if it compiles them.
var plainRegexp = regexp.MustCompile(`^(([\w.:)-]|\\[.dw]|\[\^?(\w(-\w)?)+\])[*+?]?|[(|^$])+$`)

func matchRegexp(pattern, text string) answer {
	// Compile the pattern alone, since brackets around it could balance its own.
	compiled, err := regexp.Compile(pattern)
	if err != nil || !plainRegexp.MatchString(pattern) || !printable.MatchString(text) {
		return maybe
	}
	found := compiled.FindStringIndex(text)
	return answerOf(found != nil && found[0] == 0)
}
