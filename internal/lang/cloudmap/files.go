package cloudmap

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

const (
	maxFiles     = 10_000
	maxFileBytes = 32 << 20 // of all configuration files together
)

// readFile reads a regular file that is not too large to decode.
func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: not a regular file", path)
	case info.Size() > saltyaml.MaxBytes:
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB", path, saltyaml.MaxBytes>>20)
	}
	return os.ReadFile(path)
}

// inFile names the file in an error from saltyaml.
func inFile(path string, err error) error {
	if fault, ok := errors.AsType[*saltyaml.Error](err); ok {
		return errorAt(saltyaml.Position{File: path, Line: fault.Line}, "%s", fault.Cause)
	}
	return fmt.Errorf("%s: %w", path, err)
}

// readConfig reads one configuration file, without what it includes.
func (l *loader) readConfig(path string) (*saltyaml.Map, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	l.files++
	if l.fileBytes += len(data); l.files > maxFiles || l.fileBytes > maxFileBytes {
		return nil, fmt.Errorf("%s: the configuration passes the limit of %d files or %d MiB in all", path, maxFiles, maxFileBytes>>20)
	}
	v, err := saltyaml.DecodeFrom(saltyaml.Source{File: path}, data)
	if err != nil {
		return nil, inFile(path, err)
	}
	if !saltyaml.IsTrue(v) {
		return saltyaml.NewMap(), nil
	}
	m, ok := v.(*saltyaml.Map)
	if !ok {
		return nil, errorAt(saltyaml.Position{File: path, Line: 1}, "expected a mapping of names to settings, found %s", saltyaml.Kind(v))
	}
	return m, nil
}

// readTree reads a main file, which need not exist, then the files that match
// dropIns beside it, then what it includes. Each of the three replaces
// top-level keys outright.
func (l *loader) readTree(path, dropIns string) (*saltyaml.Map, error) {
	conf, err := l.readConfig(path)
	if errors.Is(err, fs.ErrNotExist) {
		conf, err = saltyaml.NewMap(), nil
	}
	if err != nil {
		return nil, err
	}
	if !conf.Has("default_include") {
		conf.Set("default_include", dropIns)
	}
	var layers []*saltyaml.Map
	for _, key := range []string{"default_include", "include"} {
		layer, err := l.included(conf, key, []string{filepath.Clean(path)})
		if err != nil {
			return nil, err
		}
		layers = append(layers, layer)
	}
	for _, layer := range layers {
		replace(conf, layer)
	}
	return conf, nil
}

// included reads and merges the files that conf names under key. open is the chain of includes so far, and ends with
// conf's own file.
func (l *loader) included(conf *saltyaml.Map, key string, open []string) (*saltyaml.Map, error) {
	merged := saltyaml.NewMap()
	value, _ := conf.Get(key)
	if !saltyaml.IsTrue(value) {
		return merged, nil
	}
	for i, item := range asList(value) {
		at := conf.ItemPosition(key, i)
		pattern, ok := item.(string)
		if !ok {
			return nil, errorAt(at, "%s takes a path or a list of paths, not %s", key, saltyaml.Kind(item))
		}
		paths, err := glob(filepath.Dir(open[len(open)-1]), pattern)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			// Skip the main file when looking for a loop. default_include may match it, and that ends there, since only
			// include is followed further.
			if slices.Contains(open[1:], path) {
				return nil, errorAt(at, "%s is included from within itself; narrow the %s", path, key)
			}
			file, err := l.readConfig(path)
			if err != nil {
				return nil, err
			}
			inner, err := l.included(file, "include", append(open, path))
			if err != nil {
				return nil, err
			}
			replace(file, inner)
			update(merged, file, true)
		}
	}
	return merged, nil
}

func asList(v any) []any {
	if list, ok := v.([]any); ok {
		return list
	}
	return []any{v}
}

// replace puts over's keys into m, without merging their values.
func replace(m, over *saltyaml.Map) {
	for key := range over.All() {
		m.Adopt(over, key)
	}
}

// update merges over into m in place and copies nothing, as Salt's
// dictupdate.update does. With joinLists, a list gains the items that it lacks.
func update(m, over *saltyaml.Map, joinLists bool) {
	for key, upper := range over.All() {
		if lower, upper := mapping(m, key), mapping(over, key); lower != nil && upper != nil {
			update(lower, upper, joinLists)
			continue
		}
		lower, _ := m.Get(key)
		m.Adopt(over, key)
		first, firstIsList := lower.([]any)
		second, secondIsList := upper.([]any)
		if joinLists && firstIsList && secondIsList {
			m.Set(key, slices.Concat(first, slices.DeleteFunc(slices.Clone(second), func(item any) bool {
				return slices.ContainsFunc(first, func(old any) bool { return saltyaml.Equal(old, item) })
			})))
		}
	}
}

// pythonGlob translates a Python glob for filepath.Match.
var pythonGlob = strings.NewReplacer(`\`, `\\`, "[!", "[^", "[^", `[\^`)

// glob returns the sorted matches of a pattern that may be relative to dir. As
// in Python, a wildcard does not match the dot that starts a name.
func glob(dir, pattern string) ([]string, error) {
	if rest, ok := strings.CutPrefix(pattern, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, fmt.Errorf("include %q: %w", pattern, err)
		}
		dir, pattern = home, rest
	} else if filepath.IsAbs(pattern) {
		volume := filepath.VolumeName(pattern)
		dir, pattern = volume+string(filepath.Separator), pattern[len(volume):]
	}

	paths := []string{dir}
	for part := range strings.SplitSeq(filepath.ToSlash(pattern), "/") {
		var matches []string
		for _, path := range paths {
			names, err := matchNames(path, part)
			if err != nil {
				return nil, err
			}
			for _, name := range names {
				matches = append(matches, filepath.Join(path, name))
			}
		}
		paths = matches
	}
	slices.Sort(paths)
	return paths, nil
}

// matchNames returns the names in dir that match one part of a pattern. A
// folder that cannot be read is an error, where Salt would go on without it.
func matchNames(dir, part string) ([]string, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, nil
	}
	if !strings.ContainsAny(part, "*?[") {
		_, err := os.Lstat(filepath.Join(dir, part))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		return []string{part}, err
	}
	entries, err := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		name := entry.Name()
		matched, bad := filepath.Match(pythonGlob.Replace(part), name)
		if (matched || bad != nil && name == part) && (name[0] != '.' || part[0] == '.') {
			names = append(names, name)
		}
	}
	return names, err
}
