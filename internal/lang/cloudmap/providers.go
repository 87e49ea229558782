package cloudmap

import (
	"fmt"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

// loadProviders fills l.providers. An entry without a driver is keyed by its index in the alias's list, until extends
// gives it a driver.
func (l *loader) loadProviders(c *config) error {
	conf, err := l.readPart(c, "providers_config", "cloud.providers")
	if err != nil {
		return err
	}
	l.providers = saltyaml.NewMap()
	for alias := range conf.All() {
		if isReserved(alias) {
			continue
		}
		drivers, err := readProvider(conf, alias)
		if err != nil {
			return err
		}
		l.providers.Adopt(conf, alias)
		l.providers.Set(alias, drivers)
	}

	// A parent must declare its driver, so check them all before any inherits one.
	for _, step := range []func(drivers *saltyaml.Map, driver any) error{l.checkParent, l.extendProvider} {
		for alias := range l.providers.All() {
			drivers := mapping(l.providers, alias)
			for _, driver := range drivers.Keys() {
				if !mapping(drivers, driver).Has("extends") {
					continue
				}
				if err := step(drivers, driver); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// readProvider returns the entries of one alias by their drivers.
func readProvider(conf *saltyaml.Map, alias any) (*saltyaml.Map, error) {
	if name, ok := alias.(string); !ok || strings.Contains(name, ".") {
		return nil, errorAt(conf.Position(alias), "the provider name %q must be text with no dot in it", saltyaml.KeyText(alias))
	}
	drivers := saltyaml.NewMap()
	value, _ := conf.Get(alias)
	for i, item := range asList(value) {
		entry, ok := item.(*saltyaml.Map)
		if !ok {
			return nil, errorAt(conf.ItemPosition(alias, i), "provider %q needs a mapping of settings, not %s; check the indentation", alias, saltyaml.Kind(item))
		}
		entry.Delete("profiles") // salt-cloud uses this key itself
		if !entry.Has("driver") {
			drivers.Set(int64(i), entry)
			continue
		}
		driver, err := text(entry, "driver")
		if err != nil {
			return nil, err
		}
		if drivers.Has(driver) {
			return nil, errorAt(entry.Position("driver"), "provider %q has two entries for the driver %q", alias, driver)
		}
		drivers.Set(driver, entry)
	}
	return drivers, nil
}

func (l *loader) checkParent(drivers *saltyaml.Map, driver any) error {
	entry := mapping(drivers, driver)
	if _, err := l.provider(entry, "extends"); err != nil {
		return err
	}
	name, _ := text(entry, "extends")
	if strings.Contains(name, "extends") {
		return errorAt(entry.Position("extends"), `salt-cloud never finishes when a parent's name, here %q, contains "extends"; rename it`, name)
	}
	_, inherited, _ := strings.Cut(name, ":")
	entry.Set("driver", inherited)
	return nil
}

// extendProvider merges an entry over its parent. Like salt-cloud, it copies only the parent's top level. So if both
// have the same nested mapping, what the entry sets in it changes the parent too.
func (l *loader) extendProvider(drivers *saltyaml.Map, driver any) error {
	entry := mapping(drivers, driver)
	parent, err := l.provider(entry, "extends")
	if err != nil {
		return err
	}
	at := entry.Position("extends")
	entry.Delete("extends")
	extended := saltyaml.NewMap()
	replace(extended, parent)
	update(extended, entry, false)
	if _, declared := driver.(string); !declared {
		drivers.Delete(driver)
		driver, _ = extended.Get("driver")
	}
	drivers.Set(driver, extended)
	return l.charge(at, extended)
}

// provider returns the provider that settings name as alias:driver under key.
func (l *loader) provider(settings *saltyaml.Map, key string) (*saltyaml.Map, error) {
	name, err := text(settings, key)
	if err != nil {
		return nil, err
	}
	alias, driver, complete := strings.Cut(name, ":")
	if found := mapping(mapping(l.providers, alias), driver); complete && found != nil && !strings.Contains(driver, ":") {
		return found, nil
	}
	if driver, ok := l.firstDriver(alias); ok && !complete {
		return nil, errorAt(settings.Position(key), "%s must be alias:driver here; write %q", key, alias+":"+driver)
	}
	return nil, l.unknownProvider(settings.Position(key), name)
}

// firstDriver returns the driver that an alias alone stands for.
func (l *loader) firstDriver(alias string) (string, bool) {
	for driver := range mapping(l.providers, alias).All() {
		if name, ok := driver.(string); ok {
			return name, true
		}
	}
	return "", false
}

// unknownProvider builds its message only when read, since most dropped
// profiles are never reported.
func (l *loader) unknownProvider(at saltyaml.Position, name string) error {
	return lazyError(func() error {
		alias, _, _ := strings.Cut(name, ":")
		if _, usable := l.firstDriver(alias); l.providers.Has(alias) && !usable {
			declared := l.providers.Position(alias)
			return errorAt(at, "provider %q (%s:%d) declares no driver; add one", alias, declared.File, declared.Line)
		}
		var names []string
		for alias := range l.providers.All() {
			for driver := range mapping(l.providers, alias).All() {
				if _, ok := driver.(string); ok {
					names = append(names, fmt.Sprintf("%s:%s", alias, driver))
				}
			}
		}
		return errorAt(at, "unknown provider %q; %s", name, known(names))
	})
}

type lazyError func() error

func (e lazyError) Error() string { return e().Error() }
