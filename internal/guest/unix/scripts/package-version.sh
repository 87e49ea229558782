# shellcheck shell=sh disable=SC2154,SC2034
# Getting salt_version from apt or dnf where the bootstrap script has installed another version.
# The script ignores the version with -r or an existing salt.repo, and often ignores a bare series
# on RPM systems. Given: salt_version, work.

# find_salt_packages sets salt_packages to those of Salt's packages that are installed, and sets package_manager.
# It fails if there are none, or if the guest has another package manager, such as zypper.
find_salt_packages() {
	salt_packages=
	for package in salt salt-common salt-minion salt-master salt-api salt-cloud salt-ssh salt-syndic salt-proxy; do
		if [ "$(dpkg-query -W -f '${db:Status-Status}' "$package")" = installed ]; then
			package_manager=apt-get
		elif rpm -q "$package" >/dev/null; then
			for package_manager in dnf yum ''; do command -v "$package_manager" >/dev/null && break; done
			[ "$package_manager" ] || return 1
		else
			continue
		fi
		salt_packages="$salt_packages $package"
	done 2>/dev/null
	[ "$salt_packages" ]
}

# install_asked_version PACKAGE_MANAGER VERSION PACKAGES
install_asked_version() {
	case $2 in *.*) wanted=$2 ;; *) wanted="$2.*" ;; esac
	manager=$1 packages=$3
	if [ "$manager" = apt-get ]; then
		set -- apt-get install -y --allow-downgrades -o DPkg::Lock::Timeout=900 -o DPkg::Options::=--force-confold
		for package in $packages; do set -- "$@" "$package=$wanted"; done
	else
		# Salt's salt.repo has a section for each series, and only one of them is enabled.
		set -- "$manager" install -y '--setopt=salt-repo-*.enabled=1'
		for package in $packages; do set -- "$@" "$package-$wanted"; done
	fi
	load_environment && DEBIAN_FRONTEND=noninteractive "$@"
}

# correct_version has the package manager install salt_version if the bootstrap script has installed another version.
# If that fails, it sets version_failure to the message.
correct_version() {
	version_failure=
	! find_salt && [ "$other_salt" ] && find_salt_packages || return 0
	note "The bootstrap script gave $other_salt, so $package_manager is asked for $salt_version"
	show_output install_asked_version "$package_manager" "$salt_version" "$salt_packages" ||
		version_failure="salt_version is $salt_version, but the installer gave $other_salt, and $package_manager could not install $salt_version; add a repository that has it, or change salt_version"
}

# allow_downgrade lets the bootstrap script's apt replace a newer Salt, which it would otherwise refuse.
allow_downgrade() {
	echo 'APT::Get::allow-downgrades "true";' >"$work/apt.conf" && export APT_CONFIG="$work/apt.conf"
}
