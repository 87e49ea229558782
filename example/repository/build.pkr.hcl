# Bakes a Salt repository as a team keeps it: two state roots, vendored formulas, layered pillar and a second environment.
# It provisions a machine that you can reach, so try it on a throwaway one:
#
#   packer build -var host=192.0.2.10 -var user=debian -var key_file=id_ed25519 example/repository

packer {
  required_plugins {
    salt = {
      source  = "github.com/packerpluginsalt/salt"
      version = ">= 0.1.0"
    }
  }
}

variable "host" { type = string }
variable "port" { default = 22 }
variable "user" { type = string }
variable "key_file" { type = string }
variable "stage" { default = "production" }

source "null" "shop" {
  ssh_host             = var.host
  ssh_port             = var.port
  ssh_username         = var.user
  ssh_private_key_file = var.key_file
}

build {
  sources = ["null.shop"]

  provisioner "salt-masterless" {
    file_roots   = ["${path.root}/salt", "${path.root}/formulas/*"]
    pillar_roots = ["${path.root}/pillar/${var.stage}", "${path.root}/pillar/common"]

    environment {
      name       = "hardening"
      file_roots = ["${path.root}/hardening"]
    }

    exclude          = ["/test"]
    sensitive_pillar = ["*:password"]
    preflight        = true

    # The vendored formula runs one command each time.
    verify_idempotent = true
    idempotent_ignore = ["banner-announce"]

    log_file = "bake.log"
    clean    = true
  }
}
