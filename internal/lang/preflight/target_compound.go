package preflight

import (
	"slices"
	"strings"
)

// matchersByPrefix has the matchers that a word of a compound target can choose.
var matchersByPrefix = map[string]string{
	"G": "grain", "P": "grain_pcre", "I": "pillar", "J": "pillar_pcre", "L": "list", "E": "pcre", "S": "ipcidr",
}

// compound reads a target such as "G@role:web and not db*".
type compound struct {
	minion
	words []string
	// unclear is set by a mistake, or by a word such as a nodegroup, which may change what the other words mean.
	unclear bool
}

// maxWords keeps a target from nesting deeper than Python can evaluate.
const maxWords = 100

func (m minion) matchCompound(target string) answer {
	c := compound{minion: m, words: strings.Fields(target)}
	if len(c.words) > maxWords {
		return maybe
	}
	if result := c.anyOf(); !c.unclear && len(c.words) == 0 {
		return result
	}
	return maybe
}

func (c *compound) isAt(word string) bool { return len(c.words) > 0 && c.words[0] == word }

func (c *compound) take(word string) bool {
	if !c.isAt(word) {
		return false
	}
	c.words = c.words[1:]
	return true
}

func (c *compound) anyOf() answer {
	result := c.allOf()
	for c.take("or") {
		result = max(result, c.allOf())
	}
	return result
}

func (c *compound) allOf() answer {
	result := c.negated()
	// Salt reads "a not b" as "a and not b".
	for c.take("and") || c.isAt("not") {
		result = min(result, c.negated())
	}
	return result
}

func (c *compound) negated() answer {
	if c.take("not") {
		return c.operand().not()
	}
	return c.operand()
}

func (c *compound) operand() answer {
	if c.take("(") {
		result := c.anyOf()
		c.unclear = c.unclear || !c.take(")")
		return result
	}
	if len(c.words) == 0 || slices.Contains([]string{"and", "or", "not", ")"}, c.words[0]) {
		c.unclear = true
		return maybe
	}
	word := c.words[0]
	c.words = c.words[1:]
	prefix, target, hasPrefix := strings.Cut(word, "@")
	if !hasPrefix {
		return c.match("glob", word)
	}
	matcher, known := matchersByPrefix[prefix]
	c.unclear = c.unclear || !known || target == ""
	return c.match(matcher, target)
}
