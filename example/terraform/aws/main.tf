# The same hand-over for an image from the amazon-ebs builder. It has not been run: the tests check only its syntax.

terraform {
  required_version = ">= 1.4"

  required_providers {
    aws = {
      source = "hashicorp/aws"
    }
  }
}

variable "manifest_file" {
  type = string
}

variable "report_file" {
  type = string
}

variable "region" {
  type = string
}

provider "aws" {
  region = var.region
}

locals {
  manifest = jsondecode(file(var.manifest_file))
  report   = jsondecode(file(var.report_file))

  build = one([
    for build in local.manifest.builds : build
    if build.packer_run_uuid == local.manifest.last_run_uuid && build.name == local.report.build_name &&
    try(build.custom_data.report == basename(var.report_file), true)
  ])
  # The id reads "eu-west-1:ami-0abc,us-east-1:ami-0def".
  amis = { for image in split(",", local.build.artifact_id) : split(":", image)[0] => split(":", image)[1] }
}

resource "aws_instance" "machine" {
  # Another AMI replaces the instance.
  ami           = local.amis[var.region]
  instance_type = "t3.micro"

  tags = {
    SaltVersion = local.report.salt_version
    SaltTree    = local.report.tree_digest
  }

  lifecycle {
    create_before_destroy = true

    precondition {
      condition     = local.report.schema_version == 1 && local.report.success
      error_message = "Salt did not succeed in the last bake: ${join("; ", local.report.errors)}"
    }
  }
}
