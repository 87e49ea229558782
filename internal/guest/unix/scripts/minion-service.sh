# shellcheck shell=sh disable=SC2154
# shellcheck disable=SC3013 # every sh that we meet has test -ef
# Salt's packages enable and start a minion. This stops and disables it again, and removes the
# key and id that it made. Given: keep_service, work, config_dir.

# record_minion runs before the installation, and lists in minion.undo what to undo afterwards. The guest's own files
# and services stay as they are. The list is a file, so that a cancelled installation can be undone too.
record_minion() {
	if [ -z "$keep_service" ]; then
		if minion_running; then echo start; else record_idle_minion; fi
		if minion_enabled; then echo enable; else echo disable; fi
	fi >"$work/minion.new" && mv "$work/minion.new" "$work/minion.undo"
}

# holds_key PATH is true if the folder or archive that the bootstrap script's -c names holds a minion key.
# A URL cannot be checked, and counts as holding one.
holds_key() {
	case $1 in '') return 1 ;; *://*) return 0 ;; esac
	[ -f "$1/minion.pem" ] || { [ -f "$1" ] && tar -tf "$1" | grep -q '/minion\.pem$'; }
}

# record_idle_minion prints the undo steps for a guest on which no minion is running yet.
record_idle_minion() {
	echo stop
	for path in "$config_dir/pki/minion/minion.pem" "$config_dir/pki/minion/minion.pub"; do
		[ -e "$path" ] || [ -L "$path" ] || echo "remove-key $path"
	done
	for path in "$config_dir/minion_id" "$config_dir/minion.d/_schedule.conf" \
		"$config_dir/pki/minion/minion_master.pub" /var/log/salt/minion /var/run/salt-minion.pid; do
		[ -e "$path" ] || [ -L "$path" ] || echo "remove $path"
	done
	# These folders may belong to a package, so they are emptied and kept.
	for path in /var/cache/salt/minion /var/run/salt/minion; do
		[ -n "$(ls -A "$path" 2>/dev/null)" ] || echo "empty $path"
	done
}

# tidy_minion carries out the steps in minion.undo. It returns 1 if the service could not be stopped or disabled,
# and 2 if it could not be enabled again.
tidy_minion() {
	[ -f "$work/minion.undo" ] || return 0
	undo_status=0
	while read -r action path; do
		case $action in
		stop) stop_minion </dev/null >/dev/null 2>&1 || undo_status=1 ;;
		disable) disable_minion </dev/null >/dev/null 2>&1 || undo_status=1 ;;
		# On Arch, the bootstrap script stops and disables a minion that was there before.
		start) { minion_running || systemctl start salt-minion; } </dev/null >/dev/null 2>&1 ;;
		enable) { minion_enabled || systemctl enable salt-minion; } </dev/null >/dev/null 2>&1 || undo_status=2 ;;
		remove) rm -f "$path" ;;
		remove-key) [ -e "$work/seeded-key" ] || rm -f "$path" ;;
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
	# Check the output, since in a chroot systemctl succeeds without printing a state.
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
