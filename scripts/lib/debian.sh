# shellcheck shell=bash
# Debian systems: the root of the test guests, and the demo's base disk.
: "${cache:?}" "${work=}"

suite=bookworm

# debian_root DIR PACKAGES [MMDEBSTRAP_OPTION...] makes a minimal system with sshd, sudo and a login named packer.
debian_root() {
	local dir=$1 include=$2
	shift 2
	progress "installing Debian $suite with mmdebstrap, which takes a minute or two"
	mkdir -p "$dir"
	# shellcheck disable=SC2016 # mmdebstrap gives its hooks the root as $1.
	mmdebstrap --variant=apt --include="openssh-server,sudo,$include" \
		--dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' \
		--dpkgopt='path-exclude=/usr/share/locale/*' \
		--customize-hook='chroot "$1" useradd --create-home --shell /bin/bash packer' \
		--customize-hook='echo "packer ALL=(ALL) NOPASSWD: ALL" >"$1/etc/sudoers.d/packer"' \
		"$@" --customize-hook=': >"$1/etc/resolv.conf"' \
		"$suite" | as_root tar -C "$dir" --exclude './dev/*' -x
}

# guest_root DIR makes the lowest layer of every test guest. It has no xz, as minimal Debian has none.
guest_root() { debian_root "$1" python3,busybox,procps,mount; }
