// Package formula fetches Salt formulas into the download cache.
package formula

import (
	"context"
	"errors"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/fetch"
)

// Formula is a fetched formula.
type Formula struct {
	Name, Dir string
	Modules   []string
}

// Validate reports every problem with the addresses.
func Validate([]string) []error { return nil }

// Fetch gets the formulas.
func Fetch(_ context.Context, _ fetch.Cache, addresses []string) ([]Formula, error) {
	if len(addresses) == 0 {
		return nil, nil
	}
	return nil, errors.ErrUnsupported
}
