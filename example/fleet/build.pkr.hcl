packer {
  required_plugins {
    salt = {
      source  = "github.com/packerpluginsalt/salt"
      version = ">= 0.1.0"
    }
  }
}

variable "machines" {
  description = "A throwaway machine for each node of the map, by the node's name."
  type        = map(object({ host = string, port = number }))
}

variable "user" {
  description = "root, or a login that may use sudo."
  type        = string
}

variable "key_file" {
  type = string
}

data "salt-cloud-map" "fleet" {
  config_dir = "${path.root}/cloud"
  map_file   = "${path.root}/cloud/fleet.map"
}

locals {
  nodes = jsondecode(data.salt-cloud-map.fleet.json)
}

# Any builder can take this one's place. What differs between nodes is set in the build below.
source "null" "node" {
  ssh_username         = var.user
  ssh_private_key_file = var.key_file
}

build {
  dynamic "source" {
    for_each = local.nodes
    labels   = ["null.node"]
    content {
      name     = source.key
      ssh_host = var.machines[source.key].host
      ssh_port = var.machines[source.key].port
    }
  }

  provisioner "salt-masterless" {
    local_state_tree = "${path.root}/salt"
    minion_id        = source.name
    report_file      = "reports/${source.name}.json"

    # salt-cloud takes a minion's grains from both places.
    grains = jsonencode(merge(
      try(local.nodes[source.name].minion.grains, {}),
      try(local.nodes[source.name].grains, {}),
    ))
  }

  # Packer calls all these builds "node", so each entry names its report. example/terraform looks for that.
  post-processor "manifest" {
    output      = "manifest.json"
    custom_data = { report = "${source.name}.json" }
  }
}
