package installer

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/fetch"
)

// The values of install_method.
const (
	Bootstrap = "bootstrap"
	Portable  = "portable"
)

// Request holds the options install_method, salt_version, install_url,
// install_checksum and bootstrap_args. An option that is not set is empty.
type Request struct{ Method, Version, URL, Checksum, BootstrapArgs string }

// normalized fills in the default method and drops the line ends that file() and heredocs add.
func (r Request) normalized() Request {
	return Request{
		Method:        cmp.Or(r.Method, Bootstrap),
		Version:       strings.TrimSpace(r.Version),
		URL:           strings.TrimSpace(r.URL),
		Checksum:      strings.TrimSpace(r.Checksum),
		BootstrapArgs: strings.TrimSpace(strings.ReplaceAll(r.BootstrapArgs, "\r\n", "\n")),
	}
}

// Validate reports every problem, each starting with the option's name. Leaving
// an option empty never causes an error about another.
func (r Request) Validate() []error {
	r = r.normalized()
	var errs []error
	add := func(option string, err error) {
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", option, err))
		}
	}
	if r.Method != Bootstrap && r.Method != Portable {
		add("install_method", fmt.Errorf("%q is unknown; use %q or %q", r.Method, Bootstrap, Portable))
	}
	if _, ok := parseRelease(r.Version); !ok && r.Version != "" {
		add("salt_version", fmt.Errorf(`%q is neither a series such as "3007" nor a release such as "3007.8"; leave it out to accept any`, r.Version))
		r.Version = ""
	}
	if r.URL != "" {
		add("install_url", checkURL(r.URL))
	}
	if r.Checksum != "" {
		_, err := fetch.ParseChecksum(r.Checksum)
		add("install_checksum", err)
	}
	if r.Method == Portable && r.BootstrapArgs != "" {
		add("bootstrap_args", errors.New(`install_method = "portable" runs no bootstrap script; remove one of the two`))
	} else {
		add("bootstrap_args", checkArguments(r.BootstrapArgs, r.Version))
	}
	return errs
}

func checkURL(address string) error {
	source, err := fetch.ParseSource(address)
	if err != nil || source.URL != nil {
		return err
	}
	switch info, err := os.Stat(source.Path); {
	case os.IsNotExist(err):
		return fmt.Errorf("%q does not exist; give a file on the host, or a URL that starts with https://", fetch.Display(source.Path))
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%q is not a file; name the script or archive itself", source.Path)
	}
	return nil
}
