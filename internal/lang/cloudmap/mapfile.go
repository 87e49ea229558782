package cloudmap

import (
	"errors"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/jinja"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

// readMap renders and decodes a map.
func readMap(path string, c *config) (*saltyaml.Map, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	source, err := saltyaml.CleanText(data)
	if err != nil {
		return nil, inFile(path, err)
	}
	output, err := render(path, source, c)
	if err != nil {
		return nil, err
	}

	v, err := saltyaml.DecodeFrom(saltyaml.Source{File: path, Line: output.SourceLine}, []byte(output.Text))
	if err != nil {
		return nil, inFile(path, err)
	}
	profiles, ok := v.(*saltyaml.Map)
	if !ok && v != nil {
		return nil, errorAt(saltyaml.Position{File: path, Line: 1}, "expected a mapping of profile names to nodes, found %s", saltyaml.Kind(v))
	}
	if profiles.Has("include") {
		return nil, errorAt(profiles.Position("include"), "salt-cloud reads a map with include as empty; put the nodes into this file, or read each map with a data block of its own")
	}
	return profiles, nil
}

func render(path, source string, c *config) (*jinja.Output, error) {
	usesJinja, err := c.usesJinja(path, source)
	if err != nil || !usesJinja {
		return &jinja.Output{Text: source}, err
	}
	if header := jinja.SettingsHeader.FindString(source); header != "" {
		at := saltyaml.Position{File: path, Line: 1 + strings.Count(header, "\n")}
		return nil, errorAt(at, "a #jinja2: header is outside the Jinja subset that maps may use")
	}
	opts, err := c.jinjaOptions()
	if err != nil {
		return nil, err
	}
	output, err := jinja.Render(source, opts)
	if fault, ok := errors.AsType[*jinja.Error](err); ok {
		return nil, errorAt(saltyaml.Position{File: path, Line: fault.Line}, "%s", fault.Cause)
	}
	return output, err
}
