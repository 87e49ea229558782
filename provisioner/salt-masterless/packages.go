package saltmasterless

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/fetch"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/options"
)

// maxPackages is the limit on pip_packages, with the globs expanded.
const maxPackages = 1000

// readPackages sorts the items of pip_packages into wheel files on the host and requirements that pip downloads.
func (p *plan) readPackages(problems *options.Problems) {
	for i, item := range p.PipPackages {
		p.data.Masker.AddCredentials(item)
		item = strings.TrimSpace(item)
		switch {
		case problems.Unknown(item):
		case item == "", strings.ContainsAny(item, "\r\n"):
			problems.Addf("pip_packages", "item %d is empty or has several lines; give each package its own item", i+1)
		case strings.HasPrefix(item, "-"):
			problems.Addf("pip_packages", "%q is an option of pip; set it in environment_vars, as in PIP_INDEX_URL=...", fetch.Redact(item))
		case strings.Contains(item, "://"):
			p.packages.Requirements = append(p.packages.Requirements, item)
		case strings.EqualFold(filepath.Ext(item), ".whl"):
			p.addWheels(item, problems)
		case strings.EqualFold(filepath.Ext(item), ".txt"):
			problems.Addf("pip_packages", "%q looks like a file of requirements; give each of its lines as an item", item)
		case strings.ContainsAny(item, `/\`), strings.HasPrefix(item, "."), strings.HasSuffix(item, ".tar.gz"):
			problems.Addf("pip_packages", "%q is neither a requirement nor a wheel; make one with `pip wheel`, and name the .whl file", item)
		default:
			p.packages.Requirements = append(p.packages.Requirements, item)
		}
	}
	if count := len(p.packages.Requirements) + len(p.packages.Wheels); count > maxPackages {
		problems.Addf("pip_packages", "%d packages are more than the limit of %d", count, maxPackages)
	}
}

func (p *plan) addWheels(pattern string, problems *options.Problems) {
	for _, wheel := range problems.Files("pip_packages", pattern) {
		// pip reads the package's name and version from the file's name.
		same := slices.IndexFunc(p.packages.Wheels, func(other string) bool { return filepath.Base(other) == filepath.Base(wheel) })
		if same < 0 {
			p.packages.Wheels = append(p.packages.Wheels, wheel)
		} else if other := p.packages.Wheels[same]; filepath.Clean(other) != filepath.Clean(wheel) {
			problems.Addf("pip_packages", "%q and %q are wheels of the same name; keep one", other, wheel)
		}
	}
}
