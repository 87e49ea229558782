# shellcheck shell=sh disable=SC2154
# shellcheck disable=SC3013 # every sh that we meet has test -ef
# Waiting for the package manager's lock, which a first-boot job such as unattended-upgrades may hold.

wait_for_package_lock() {
	lock_limit=$(load_environment && echo "${PACKER_SALT_LOCK_TIMEOUT:-300}")
	case $lock_limit in
	*[!0-9]*) fail "environment_vars: PACKER_SALT_LOCK_TIMEOUT must be a number of seconds" ;;
	esac
	lock_waited=0
	while lock_holder=$(package_lock_holder); do
		[ "$lock_waited" -lt "$lock_limit" ] ||
			fail "gave up after $lock_limit s on the package lock $lock_holder; PACKER_SALT_LOCK_TIMEOUT in environment_vars sets the wait in seconds"
		[ "$lock_waited" != 0 ] || note "Waiting for the package lock $lock_holder"
		sleep 1
		lock_waited=$((lock_waited + 1))
	done
}

# Describes a package manager's lock that is held, or returns 1. Minimal guests
# have no fuser or lsof, so /proc tells who has a lock file open.
package_lock_holder() {
	for lock in /var/lib/dpkg/lock-frontend /var/lib/dpkg/lock /var/lib/apt/lists/lock \
		/var/cache/apt/archives/lock /var/lib/rpm/.rpm.lock /lib/apk/db/lock; do
		[ -e "$lock" ] || continue
		for descriptor in /proc/[0-9]*/fd/*; do
			[ "$descriptor" -ef "$lock" ] || continue
			echo "$lock, which $(cat "${descriptor%/fd/*}/comm" 2>/dev/null) holds"
			return 0
		done
	done
	for lock in /var/run/yum.pid /var/run/zypp.pid /var/lib/dnf/*_lock.pid /var/cache/dnf/*_lock.pid; do
		if [ -s "$lock" ] && lock_owner=$(cat "/proc/$(cat "$lock")/comm" 2>/dev/null); then
			echo "$lock, which $lock_owner holds"
			return 0
		fi
	done
	[ -e /var/lib/pacman/db.lck ] && echo /var/lib/pacman/db.lck
}
