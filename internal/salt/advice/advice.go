// Package advice adds a remedy to those of Salt's messages that leave a user of this plugin without one.
package advice

import (
	"regexp"
	"strings"
)

// Situation is what the remedies depend on.
type Situation struct {
	SaltVersion string
	// CanInstallExtensions is whether the provisioner has the option pip_packages.
	CanInstallExtensions bool
}

// remedies are tried in order, and the first whose pattern matches is added.
var remedies = []struct {
	pattern *regexp.Regexp
	remedy  string
}{
	{regexp.MustCompile(`Could not decrypt cipher`),
		"Check that gpg_keydir holds the private key that this value was encrypted for, and that the key has no passphrase."},
	{regexp.MustCompile(`GPG unavailable`),
		"Install the package gnupg, or gnupg2 on RPM systems, where this is rendered, and give the keys in gpg_keydir."},
}

// Add returns one of Salt's errors, or a failed state's comment, with the remedy on a line of its own if there is one.
func (s Situation) Add(text string) string {
	if remedy := s.forMissingModule(text); remedy != "" {
		return strings.TrimRight(text, "\n") + "\n" + remedy
	}
	for _, known := range remedies {
		if known.pattern.MatchString(text) {
			return strings.TrimRight(text, "\n") + "\n" + known.remedy
		}
	}
	return text
}
