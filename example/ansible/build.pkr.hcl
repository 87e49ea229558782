packer {
  required_plugins {
    salt = {
      source  = "github.com/packerpluginsalt/salt"
      version = ">= 0.1.0"
    }
  }
}

variable "host" {
  description = "A throwaway Debian or Ubuntu machine."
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

variable "release" {
  description = "A value of the build that the playbook needs."
  type        = string
  default     = "1.0.0"
}

# Any builder that gives a Unix guest can take this one's place.
source "null" "machine" {
  ssh_host             = var.host
  ssh_port             = var.port
  ssh_username         = var.user
  ssh_private_key_file = var.key_file
}

build {
  sources = ["null.machine"]

  # Salt needs the ansible.posix collection, which ansible-core lacks.
  provisioner "shell" {
    inline = ["command -v ansible-playbook || { sudo apt-get update && sudo apt-get install -y ansible; }"]
  }

  # salt/playbook is a link to the playbook's folder, which thus travels with the states.
  provisioner "salt-masterless" {
    local_state_tree = "${path.root}/salt"
    states           = ["site"]
    grains           = jsonencode({ release = var.release })
    clean            = true
  }
}
