// Command packer-plugin-salt is the Packer plugin for Salt.
package main

import (
	"fmt"
	"os"

	"github.com/hashicorp/packer-plugin-sdk/plugin"

	saltmasterless "github.com/packerpluginsalt/packer-plugin-salt/provisioner/salt-masterless"
	"github.com/packerpluginsalt/packer-plugin-salt/version"
)

func main() {
	set := plugin.NewSet()
	set.RegisterProvisioner("masterless", new(saltmasterless.Provisioner))
	set.SetVersion(version.PluginVersion)
	if err := set.Run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
