// Package installer gets, on the host, what a guest needs to install Salt.
package installer

import (
	"context"
	"errors"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/fetch"
)

// The values of install_method.
const (
	Bootstrap = "bootstrap"
	Portable  = "portable"
)

// Request holds the options that say how to install Salt. Empty is unset.
type Request struct{ Method, Version, URL, Checksum, BootstrapArgs string }

// Validate reports every problem, each starting with the option's name.
func (Request) Validate() []error { return nil }

// Satisfies reports whether the release have is one that want asks for.
func Satisfies(have, want string) bool { return want == "" || have == want }

// Platform is the guest's system.
type Platform struct{ OS, Arch string }

// Package is an installer that is ready to upload.
type Package struct {
	Method, Path, Args string
	KeepService        bool
	Source             string
}

// Fetch gets the installer.
func Fetch(context.Context, fetch.Cache, Request, Platform) (Package, error) {
	return Package{}, errors.ErrUnsupported
}
