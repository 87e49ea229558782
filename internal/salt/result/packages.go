package result

// Package is a change of one package's version. Old is empty if it was installed, and New is empty if it was removed.
type Package struct {
	Name, Old, New string
}

func packages(value any) []Package {
	items, _ := value.([]any)
	var all []Package
	for _, item := range items {
		fields, _ := item.(map[string]any)
		all = append(all, Package{Name: text(fields["name"]), Old: text(fields["old"]), New: text(fields["new"])})
	}
	return all
}

// Packages holds, by name, what all runs so far have done to each package.
type Packages map[string]Package

// Add records the package changes of one more run. A package that is back at its first version is dropped.
func (p Packages) Add(states []State) {
	for _, state := range states {
		for _, change := range state.Packages {
			if earlier, found := p[change.Name]; found {
				change.Old = earlier.Old
			}
			if p[change.Name] = change; change.Old == change.New {
				delete(p, change.Name)
			}
		}
	}
}
