# shellcheck shell=sh
# Installs Salt. This file is part of the guest's main script, which sets
# install_method, installer, bootstrap_args, keep_service, seed_folder, work and config_dir,
# and defines note, fail and load_environment.
# shellcheck disable=SC2154 # those variables
# shellcheck disable=SC3013 # every sh that we meet has test -ef

install_salt() {
	case $install_method in
	portable) unpack_portable ;;
	*) run_bootstrap ;;
	esac
}

unpack_portable() {
	# Kept in memory, because a full disk could not take tar's complaint.
	unpack_output=$(LC_ALL=C tar -xzof "$installer" -C "$work" 2>&1)
	unpack_status=$?
	rm -f "$installer"
	if [ "$unpack_status" -ne 0 ]; then
		rm -rf "$work/salt"
		printf '%s\n' "$unpack_output" | tail -n 5
		case $unpack_output in
		*"No space left"* | *"quota exceeded"* | *"short write"* | *"Wrote only"*)
			fail "the disk that holds $work is too full for portable Salt; set temp_config_dir to a folder with more room"
			;;
		esac
		fail "tar could not unpack portable Salt (exit status $unpack_status)"
	fi
	if [ -e "$work/salt/bin/python3" ] && ! "$work/salt/bin/python3" -V >/dev/null; then
		fail "the Python in the portable archive does not start on this guest ($(uname -sm)); it must be built for that processor, and on Linux it needs glibc"
	fi
}

run_bootstrap() {
	lock_limit=$(load_environment && echo "${PACKER_SALT_LOCK_TIMEOUT:-300}")
	case $lock_limit in
	*[!0-9]*) fail "environment_vars: PACKER_SALT_LOCK_TIMEOUT must be a number of seconds" ;;
	esac
	lock_waited=0
	wait_for_package_lock
	record_minion
	for bootstrap_attempt in 1 2 3; do
		# A daemon that the script starts must inherit none of our descriptors.
		(call_installer "$installer" "$bootstrap_args") >"$work/bootstrap.log" 2>&1 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-
		bootstrap_status=$?
		cat "$work/bootstrap.log"
		# A first-boot job can take the lock again between two of its commands.
		if [ "$bootstrap_status" -eq 0 ] || [ "$bootstrap_attempt" -eq 3 ] ||
			! grep -Eq 'Could not get lock|Unable to (acquire|lock)|System management is locked' "$work/bootstrap.log"; then
			break
		fi
		note "The bootstrap script met a package lock; running it again"
		wait_for_package_lock
	done
	rm -f "$installer" "$work/bootstrap.log"
	tidy_minion
	tidy_status=$?
	[ "$bootstrap_status" -eq 0 ] || fail "the bootstrap script failed with exit status $bootstrap_status"
	[ "$tidy_status" -eq 0 ] || fail "the salt-minion service that the bootstrap script installed could not be stopped and disabled"
}

# Takes our values as arguments, since the user's variables may have the same names.
call_installer() {
	load_environment && eval "sh \"\$1\" $2"
}

wait_for_package_lock() {
	lock_noted=
	while lock_holder=$(package_lock_holder); do
		if [ "$lock_waited" -ge "$lock_limit" ]; then
			rm -f "$installer"
			tidy_minion
			fail "gave up after $lock_limit s on the package lock $lock_holder; PACKER_SALT_LOCK_TIMEOUT in environment_vars sets the wait in seconds"
		fi
		[ -n "$lock_noted" ] || note "Waiting for the package lock $lock_holder"
		lock_noted=1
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

# Writes down what the guest lacks before the installation, since only that may
# be undone. The record is a file, so that a cancelled installation can be undone too.
record_minion() {
	{
		for path in /tmp/bootstrap-salt.log /tmp/bootstrap-salt.logpipe; do
			[ -e "$path" ] || echo "remove $path"
		done
		if [ -z "$keep_service" ]; then
			minion_enabled || echo disable
			minion_running || record_idle_minion
		fi
	} >"$work/minion.new" && mv "$work/minion.new" "$work/minion.undo"
}

# seeds_key WORD is true if the folder or archive that -c names has the minion's key. One at a URL may have it.
seeds_key() (
	[ "$1" ] && load_environment && eval "set -- $1" || exit
	case $1 in *://*) exit 0 ;; esac
	[ -f "$1/minion.pem" ] || { [ -f "$1" ] && tar -tf "$1" | grep -q '/minion\.pem$'; }
)

record_idle_minion() {
	echo stop
	set -- "$config_dir/pki/minion/minion.pem" "$config_dir/pki/minion/minion.pub"
	seeds_key "${seed_folder-}" && set --
	for path in "$@" "$config_dir/minion_id" "$config_dir/minion.d/_schedule.conf" \
		"$config_dir/pki/minion/minion_master.pub" /var/log/salt/minion /var/run/salt-minion.pid; do
		[ -e "$path" ] || [ -L "$path" ] || echo "remove $path"
	done
	# These folders may belong to a package, so they are emptied and kept.
	for path in /var/cache/salt/minion /var/run/salt/minion; do
		[ -n "$(ls -A "$path" 2>/dev/null)" ] || echo "empty $path"
	done
}

# Undoes what record_minion wrote down. Returns 1 if the service would not yield.
tidy_minion() {
	[ -f "$work/minion.undo" ] || return 0
	undo_status=0
	if grep -qx stop "$work/minion.undo"; then
		stop_minion </dev/null >/dev/null 2>&1 || undo_status=1
	fi
	while read -r action path; do
		case $action in
		disable) disable_minion </dev/null >/dev/null 2>&1 || undo_status=1 ;;
		remove) rm -f "$path" ;;
		empty) rm -rf "${path:?}"/* "$path"/.[!.]* ;;
		esac
	done <"$work/minion.undo"
	rm -f "$work/minion.undo"
	return "$undo_status"
}

# Prints the ids of the minion's processes. In a chroot, /proc also shows the
# host's minion, which has another root.
minion_processes() {
	grep -l /salt-minion /proc/[0-9]*/cmdline 2>/dev/null | while read -r process; do
		process=${process%/cmdline}
		if [ "$process/root" -ef / ] && tr '\0' ' ' <"$process/cmdline" |
			grep -Eq '^([^ ]*(python[0-9.]*|sh) +(-[^ ]+ +)*)?[^ ]*/salt-minion( |$)'; then
			echo "${process#/proc/}"
		fi
	done 2>/dev/null
}

minion_running() {
	# In a chroot, systemctl succeeds without an answer.
	case $(systemctl is-active salt-minion 2>/dev/null) in
	active | activating | reloading) return 0 ;;
	esac
	launchctl print system/com.saltstack.salt.minion >/dev/null 2>&1 || [ -n "$(minion_processes)" ]
}

# Prints the links by which systemd, SysV init and OpenRC start the minion at boot.
minion_boot_links() {
	for link in /etc/systemd/system/*.wants/salt-minion.service /etc/rc[2-5].d/S??salt-minion /etc/runlevels/*/salt-minion; do
		[ ! -L "$link" ] || echo "$link"
	done
}

minion_enabled() {
	[ -z "$(minion_boot_links)" ] || return 0
	[ -f /Library/LaunchDaemons/com.saltstack.salt.minion.plist ] &&
		! launchctl print-disabled system | grep -Eq '"com.saltstack.salt.minion" => (true|disabled)'
}

# Each service manager is tried; those that the guest lacks simply fail.
stop_minion() {
	systemctl stop salt-minion
	launchctl bootout system/com.saltstack.salt.minion
	minion_running || return 0
	/etc/init.d/salt-minion stop
	for signal in TERM TERM KILL; do
		minion_running || return 0
		minion_processes | while read -r process; do kill -s "$signal" "$process"; done
		minion_running || return 0
		sleep 1
	done
	! minion_running
}

disable_minion() {
	minion_enabled || return 0
	systemctl disable salt-minion
	launchctl disable system/com.saltstack.salt.minion
	update-rc.d salt-minion disable || chkconfig salt-minion off
	minion_boot_links | while read -r link; do rm -f "$link"; done
	! minion_enabled
}
