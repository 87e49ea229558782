package saltyaml

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

const surrogatePair = `\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`

// Salt's parser accepts two things that ours refuses: the escape \/, and a question mark inside a plain scalar in
// brackets, as in [http://host/?a=b]. Inline text may also have surrogate pairs. These patterns capture each such piece
// in group 1 or 2. They also match an escaped backslash, only so that the search skips it.
var (
	refusedInFile   = regexp.MustCompile(`\\\\|(\\/\?*)|[\w/.=&](\?+)`)
	refusedInInline = regexp.MustCompile(`\\\\|((?:\\/|` + surrogatePair + `)\?*)|[\w/.=&](\?+)`)
)

// hide replaces each piece of text that refused finds with letters and digits,
// which mean nothing to the parser. restore puts them back into the parsed
// scalars, where it is known whether they stood in double quotes.
func hide(text string, refused *regexp.Regexp) (hidden string, restore func(*yaml.Node)) {
	mark := "z" + rand.Text()[:16]
	hidden = refused.ReplaceAllStringFunc(text, func(match string) string {
		groups := refused.FindStringSubmatch(match)
		piece := groups[1] + groups[2]
		if piece == "" {
			return match
		}
		return strings.TrimSuffix(match, piece) + mark + hex.EncodeToString([]byte(piece)) + mark
	})
	restore = func(n *yaml.Node) {
		for _, child := range n.Content {
			restore(child)
		}
		parts := strings.Split(n.Value, mark)
		for i := 1; i < len(parts); i += 2 {
			// Neither can fail on what was hidden above.
			piece, _ := hex.DecodeString(parts[i])
			if parts[i] = string(piece); n.Style&yaml.DoubleQuotedStyle != 0 {
				_ = json.Unmarshal([]byte(`"`+parts[i]+`"`), &parts[i])
			}
		}
		n.Value = strings.Join(parts, "")
	}
	return hidden, restore
}
