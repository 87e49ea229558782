# The machine that `make demo` bakes. For your own image, replace this file with any builder's source.
# Packer 1.9.5 has the qemu builder built in; later releases need the qemu plugin.

variable "base_dir" {
  description = "The folder that `scripts/fetch disk` fills: a Debian disk with Salt, its kernel and its login's key."
  type        = string
}

variable "accelerator" {
  description = "tcg emulates, and works everywhere. kvm is faster, but can hang inside another virtual machine."
  type        = string
  default     = "tcg"
}

source "qemu" "debian" {
  iso_url          = "${var.base_dir}/base.qcow2"
  iso_checksum     = "none"
  disk_image       = true
  skip_resize_disk = true
  skip_compaction  = true
  output_directory = "${var.output_dir}/image"
  vm_name          = "demo.qcow2"

  accelerator = var.accelerator
  memory      = 1024
  headless    = true
  boot_wait   = "-1s"

  # The disk has no boot loader, and the machine has no network beyond Packer's SSH connection.
  qemuargs = [
    ["-kernel", "${var.base_dir}/vmlinuz"],
    ["-initrd", "${var.base_dir}/initrd"],
    # With fixed addresses, the emulator can reuse the code that it has translated. The option is not stored in the image.
    ["-append", "root=/dev/vda rw console=ttyS0 quiet norandmaps"],
    ["-serial", "file:${var.output_dir}/console.log"],
    ["-netdev", "user,id=user.0,restrict=on,hostfwd=tcp:127.0.0.1:{{ .SSHHostPort }}-:22"],
  ]

  ssh_username         = "packer"
  ssh_private_key_file = "${var.base_dir}/key"
  ssh_timeout          = "10m"
  shutdown_command     = "sudo systemctl start --no-block poweroff.target"
}
