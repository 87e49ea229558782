package cloudmap

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/jinja"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

// config holds the main configuration files, cloud and master. They say where the providers and profiles are and how a
// map is rendered, but add nothing to a node.
type config struct {
	dir           string
	cloud, master *saltyaml.Map
}

func (l *loader) mainConfig(dir string) (*config, error) {
	cloud, err := l.readTree(filepath.Join(dir, "cloud"), "cloud.conf.d/*.conf")
	if err != nil {
		return nil, err
	}
	if cloud.Has("providers") {
		return nil, errorAt(cloud.Position("providers"), "providers in the main configuration are not supported; move them to cloud.providers")
	}
	c := &config{dir: dir, cloud: cloud}
	c.master, err = l.readPart(c, "master_config", "master")
	return c, err
}

// readPart reads the file with the given name and the .d folder beside it. The setting named by option, such as
// profiles_config, can give another path for the file.
func (l *loader) readPart(c *config, option, name string) (*saltyaml.Map, error) {
	path := name
	if c.cloud.Has(option) {
		var err error
		if path, err = text(c.cloud, option); err != nil {
			return nil, err
		}
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.dir, path)
	}
	return l.readTree(path, name+".d/*.conf")
}

// isReserved reports whether a top-level key is one of Salt's own settings, and not the name of a provider or profile.
func isReserved(key any) bool {
	return slices.Contains([]any{"conf_file", "include", "default_include", "user"}, key)
}

// option returns a setting of cloud, or else of master, or else nil.
func (c *config) option(key string) (any, saltyaml.Position) {
	from := c.master
	if c.cloud.Has(key) {
		from = c.cloud
	}
	v, _ := from.Get(key)
	return v, from.Position(key)
}

// usesJinja reports whether the map is rendered with Jinja, going by its #! line or else by the renderer option.
func (c *config) usesJinja(path, source string) (bool, error) {
	renderer, at := c.option("renderer")
	line, _, _ := strings.Cut(source, "\n")
	if pipe, ok := strings.CutPrefix(line, "#!"); ok && !strings.HasPrefix(pipe, "/") {
		renderer, at = pipe, saltyaml.Position{File: path, Line: 1}
	}
	if old, at := c.option("use_yamlloader_old"); saltyaml.IsTrue(old) {
		return false, errorAt(at, "use_yamlloader_old is not supported")
	}
	if renderer == nil {
		return true, nil
	}
	pipe, _ := renderer.(string)
	parts := strings.Split(pipe, "|")
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	switch strings.Join(parts, "|") {
	case "jinja|yaml", "yaml_jinja":
		return true, nil
	case "yaml":
		return false, nil
	}
	return false, errorAt(at, "the renderer %q is not supported; make #!jinja|yaml or #!yaml the first line of the map", pipe)
}

func (c *config) jinjaOptions() (jinja.Options, error) {
	var opts jinja.Options
	if allow, at := c.option("allow_undefined"); saltyaml.IsTrue(allow) {
		return opts, errorAt(at, "allow_undefined is not supported for a map that uses Jinja")
	}
	flags := map[string]*bool{"trim_blocks": &opts.TrimBlocks, "lstrip_blocks": &opts.LstripBlocks}
	v, _ := c.option("jinja_env")
	env, _ := v.(*saltyaml.Map)
	for key, value := range env.All() {
		name := saltyaml.KeyText(key)
		flag := flags[strings.ToLower(name)]
		if flag == nil {
			return opts, errorAt(env.Position(key), "%s in jinja_env is not supported; only trim_blocks and lstrip_blocks are", name)
		}
		*flag = saltyaml.IsTrue(value)
	}
	for name, flag := range flags {
		if value, _ := c.option("jinja_" + name); saltyaml.IsTrue(value) {
			*flag = true
		}
	}
	return opts, nil
}
