package options

import (
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/packer-plugin-sdk/common"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/run/mask"
)

var userVariable = regexp.MustCompile("\\{\\{ *user +[`\"]([^`\"]+)[`\"] *\\}\\}")

// Inline reads an option that holds a JSON or YAML mapping. It never returns
// nil, and no problem quotes the text, which may be secret.
func (p *Problems) Inline(option, text string, packer common.PackerConfig) *saltyaml.Map {
	data, err := saltyaml.DecodeInline(text)
	if err != nil {
		if !p.Unknown(text) {
			p.Addf(option, "%w; give a mapping in JSON or YAML, as jsonencode({ ... }) does", err)
		}
		return saltyaml.NewMap()
	}
	// Fill in {{user `name`}}, which is legacy JSON's only way to pass a variable. That is done after parsing, so that
	// quotes and braces in the variable's value are not read as syntax.
	if variables := packer.PackerUserVars; len(variables) > 0 {
		replaceText(data, func(text string) string {
			return userVariable.ReplaceAllStringFunc(text, func(call string) string {
				name := userVariable.FindStringSubmatch(call)[1]
				value, defined := variables[name]
				if !defined {
					p.Addf(option, "the user variable %q is not defined; add it to the template's variables", name)
				}
				return value
			})
		})
	}
	return data
}

func replaceText(value any, replace func(string) string) any {
	switch value := value.(type) {
	case string:
		return replace(value)
	case []any:
		for i, item := range value {
			value[i] = replaceText(item, replace)
		}
	case *saltyaml.Map:
		for key, item := range value.All() {
			value.Set(key, replaceText(item, replace))
		}
	}
	return value
}

// eachValue visits each text and number in value, with the keys that lead to it. named is whether one of those keys
// is a secret's name.
func eachValue(value any, keys []string, named bool, visit func(text string, keys []string, named bool)) {
	switch value := value.(type) {
	case string, int64, *big.Int, float64:
		visit(fmt.Sprint(value), keys, named)
	case []any:
		for _, item := range value {
			eachValue(item, keys, named, visit)
		}
	case *saltyaml.Map:
		for key, item := range value.All() {
			name := fmt.Sprint(key)
			eachValue(item, append(keys, name), named || mask.NamesSecret(name), visit)
		}
	}
}

// maskPillar gives the masker all values of the option pillar.
func (d Data) maskPillar() {
	eachValue(d.Pillar, nil, false, func(text string, _ []string, named bool) { d.Masker.Add(text, named) })
}

// UnmaskedSecrets returns the first few paths in the option pillar that have a secret's name, but are not masked.
func (d Data) UnmaskedSecrets() []string {
	const most = 10
	var paths []string
	eachValue(d.Pillar, nil, false, func(text string, keys []string, named bool) {
		if named && len(paths) < most && mask.IsSecret(text, named) && d.Masker.Mask(text) == text {
			paths = slices.Compact(append(paths, strings.Join(keys, ":")))
		}
	})
	return paths
}

// BuildGrains returns the user's grains, merged over the grain packer, which describes the build.
func (d Data) BuildGrains(packer common.PackerConfig, generatedData map[string]any) *saltyaml.Map {
	build := saltyaml.NewMap()
	build.Set("build_name", packer.PackerBuildName)
	build.Set("builder_type", packer.PackerBuilderType)
	// A builder without an HTTP server gives an address that starts with ERR_, or that has port 0.
	if address, _ := generatedData["PackerHTTPAddr"].(string); address != "" && !strings.HasPrefix(address, "ERR_") && !strings.HasSuffix(address, ":0") {
		build.Set("http_addr", address)
	}
	grains := saltyaml.NewMap()
	grains.Set("packer", build)
	return saltyaml.Merge(grains, d.Grains)
}
