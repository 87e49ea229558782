packer {
  required_plugins {
    salt = {
      source  = "github.com/packerpluginsalt/salt"
      version = ">= 0.1.0"
    }
  }
}

variable "host" {
  description = "A throwaway Unix machine with Python 3.8 or newer."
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

variable "api_token" {
  description = "A secret. It ends up only in the file that a state writes it to."
  type        = string
  default     = "change-this-token"
  sensitive   = true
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

  provisioner "salt-ssh" {
    local_state_tree   = "${path.root}/salt"
    local_pillar_roots = "${path.root}/pillar"
    pillar             = jsonencode({ app = { api_token = var.api_token } })
    report_file        = "report.json"
  }
}
