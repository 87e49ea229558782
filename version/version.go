// Package version holds the plugin's version, which a release build sets through the linker.
package version

import "github.com/hashicorp/packer-plugin-sdk/version"

var (
	// Version is the release number.
	Version = "0.1.0"
	// VersionPrerelease marks a build that is not a release.
	VersionPrerelease = "dev"
	// PluginVersion is what the plugin reports to Packer.
	PluginVersion = version.NewPluginVersion(Version, VersionPrerelease, "")
)
