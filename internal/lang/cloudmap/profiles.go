package cloudmap

import (
	"fmt"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

// loadProfiles fills l.profiles. Like salt-cloud, it resolves extends in one pass, in load order. So if a parent comes
// after its child, the child inherits only what the parent itself sets.
func (l *loader) loadProfiles(c *config) error {
	conf, err := l.readPart(c, "profiles_config", "cloud.profiles")
	if err != nil {
		return err
	}
	l.profiles, l.dropped = saltyaml.NewMap(), map[string]error{}
	for name, value := range conf.All() {
		if isReserved(name) {
			continue
		}
		settings, ok := value.(*saltyaml.Map)
		if !ok {
			return errorAt(conf.Position(name), "profile %q needs a mapping of settings, not %s; check the indentation", saltyaml.KeyText(name), saltyaml.Kind(value))
		}
		settings.Set("profile", name)
		l.profiles.Adopt(conf, name)
	}
	for name := range l.profiles.All() {
		if err := l.resolveProfile(name); err != nil {
			return err
		}
	}
	return nil
}

// resolveProfile applies extends, and completes the provider's name to alias:driver. It returns the errors on which
// salt-cloud stops. Those for which salt-cloud only drops this profile go into l.dropped.
func (l *loader) resolveProfile(key any) error {
	name, settings, at := saltyaml.KeyText(key), mapping(l.profiles, key), l.profiles.Position(key)
	drop := func(why error) error {
		l.dropped[name] = why
		return nil
	}

	parent, extends := settings.Get("extends")
	if extends {
		parentAt := settings.Position("extends")
		switch parent.(type) {
		case []any, *saltyaml.Map:
			return errorAt(parentAt, "extends takes the name of one profile, not %s", saltyaml.Kind(parent))
		}
		settings.Delete("extends")
		if why := l.dropped[saltyaml.KeyText(parent)]; why != nil {
			return drop(why)
		}
		if !l.profiles.Has(parent) {
			return drop(errorAt(parentAt, "profile %q extends the unknown profile %q", name, saltyaml.KeyText(parent)))
		}
		var err error
		if settings, err = l.merge(at, mapping(l.profiles, parent), settings); err != nil {
			return err
		}
		l.profiles.Set(key, settings)
	}

	if !settings.Has("provider") {
		if settings.Has("extends") {
			return errorAt(at, "profile %q has no provider, because its parent %q is resolved later; put the parent first", name, saltyaml.KeyText(parent))
		}
		return errorAt(at, "profile %q has no provider", name)
	}
	provider, err := text(settings, "provider")
	if err != nil {
		return err
	}
	at = settings.Position("provider")
	alias, _, complete := strings.Cut(provider, ":")
	if !complete {
		driver, ok := l.firstDriver(alias)
		if !ok {
			return drop(l.unknownProvider(at, alias))
		}
		settings.Set("provider", alias+":"+driver)
		return nil
	}
	switch _, err := l.provider(settings, "provider"); {
	case strings.Count(provider, ":") > 1:
		return err
	case err != nil:
		return drop(err)
	case !extends:
		return drop(errorAt(at, "salt-cloud drops profile %q, because only a profile with extends may name its provider as alias:driver; write %q", name, alias))
	}
	return nil
}

// profile returns the profile that a map names.
func (l *loader) profile(key any, at saltyaml.Position) (*saltyaml.Map, error) {
	name := saltyaml.KeyText(key)
	if why := l.dropped[name]; why != nil {
		return nil, fmt.Errorf("%w (needed for profile %q at %s:%d)", why, name, at.File, at.Line)
	}
	if settings := mapping(l.profiles, key); settings != nil {
		return settings, nil
	}
	var names []string
	for other := range l.profiles.All() {
		names = append(names, saltyaml.KeyText(other))
	}
	return nil, errorAt(at, "unknown profile %q; %s", name, known(names))
}
