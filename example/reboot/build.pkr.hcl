packer {
  required_plugins {
    salt = {
      source  = "github.com/packerpluginsalt/salt"
      version = ">= 0.1.0"
    }
  }
}

variable "host" {
  description = "A throwaway Linux machine. The build reboots it."
  type        = string
}

variable "port" {
  type    = number
  default = 22
}

variable "user" {
  description = "root, or a login that may use sudo."
  type        = string
}

variable "key_file" {
  type = string
}

# Any builder that boots a Linux machine can take this one's place.
source "null" "machine" {
  ssh_host             = var.host
  ssh_port             = var.port
  ssh_username         = var.user
  ssh_private_key_file = var.key_file
}

build {
  sources = ["null.machine"]

  provisioner "salt-masterless" {
    local_state_tree = "${path.root}/salt"

    # The states may reboot once, and then go on where they stopped.
    max_reboots = 1
    # They are applied again until nothing changes.
    max_passes = 3
    # One more reboot follows if the system asks for it, as after a kernel upgrade.
    reboot_if_required = true
  }
}
