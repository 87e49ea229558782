# shellcheck shell=sh disable=SC2154
# The privileged script's entry. It has the work done by a child, stops that
# child when the plugin goes away or asks for it, and cleans up in every case.
#
# The work is three functions: do_work, end_work to undo what it has left outside
# its folder, and pause_work to keep only what it needs after a reboot.
# Given: id, inbox, vault, returning, may_reboot, may_keep, needs_programs. The archive follows the last line.

can_run_programs() {
	echo '#!/bin/sh' >"$work/try" && chmod 700 "$work/try" && "$work/try" 2>/dev/null
}

make_work() {
	# shellcheck disable=SC2086
	set -- $work_places "${inbox%/*}"
	case $temp_dir/ in
	/ | /tmp/* | /var/tmp/*) ;;
	*) set -- "$temp_dir" "$@" ;;
	esac
	for place; do
		work=${place%/}/$id.work
		# shellcheck disable=SC3067 # every sh that we meet has test -O
		if [ "$returning" ] && [ -O "$work" ]; then
			# A sudden reboot has left no time for this.
			pause_work
		else
			mkdir -m 700 "$work" 2>/dev/null || continue
		fi
		if [ -z "$needs_programs" ] || can_run_programs; then
			echo "$$ $boot" >"$work/pid"
			return 0
		fi
		rm -rf "$work"
	done
	return 1
}

# After -on-error=ask or abort, a failed run has left its folder for the user.
remove_kept_runs() {
	for place in ${temp_dir:+"$temp_dir"} $work_places $disk_places; do
		for other in "$place"/packer-salt-????????????.work; do
			# shellcheck disable=SC3067 # every sh that we meet has test -O
			[ ! -h "$other" ] && [ -O "$other" ] && [ -f "$other/kept" ] && sh "$other/remove"
		done
	done
}

# A reboot in the middle of a run leaves its folders behind.
remove_dead_runs() {
	for other in "${work%/*}"/packer-salt-????????????.work; do
		read -r pid booted 2>/dev/null <"$other/pid" || continue
		[ "$booted" = "$boot" ] && alive "$pid" && continue
		# shellcheck disable=SC3067 # every sh that we meet has test -O
		[ -O "$other" ] && [ -f "$other/scratch" ] && cat "$other/scratch" >>"$work/scratch"
		dead=${other##*/} && dead=${dead%.work}
		for place in "${inbox%/*}" $disk_places $memory_places; do
			rm -rf "${place:?}/$dead" "$place/$dead".*
		done
		rm -rf "$other"
	done
}

remove_staging() { rm -rf "$inbox" ${vault:+"$vault"} "/tmp/$id".* "$@"; }

remove_work() {
	end_work
	{ remove_staging "$work" && remove_copies; } || send fail "cannot remove \"$work\" from the guest"
}

# keep_work leaves the folder and the secrets, but nothing on disk that Salt has rendered.
keep_work() {
	tidy scratch 2>/dev/null
	rm -rf "$work/cache" "$inbox"
	true >"$work/kept"
	rm -f "/tmp/$id".*
}

# finish STATUS cleans up, or pauses for the next boot, and then reboots if that is called for.
finish() {
	send phase cleanup 2>/dev/null
	# Salt's Python writes the user's salt-call once it has all that this needs.
	if [ "$may_keep" ] && [ -e "/tmp/$id.keep" ] && [ -f "$work/salt-call" ]; then
		keep_work
		return
	fi
	# Secrets go first, in case we are not given long.
	remove_secrets
	choose_reboot "$1"
	case $reboot${may_reboot:+ allowed} in
	'asked allowed' | 'begun allowed') pause_work && remove_staging ;;
	*) remove_work ;;
	esac
	[ "$reboot" ] && send left 2>/dev/null
	case $reboot in
	asked) start_reboot || remove_work ;;
	required) start_reboot ;;
	esac
}

# watch runs beside the work. A beat that cannot be written means that Packer is gone.
watch() {
	trap '' PIPE
	trap 'kill $! 2>/dev/null; exit' TERM
	while alive $$; do
		sleep 1 >/dev/null 2>&1 9>&- &
		wait $!
		if ! beat 2>/dev/null || [ -e "/tmp/$id.stop" ]; then
			[ "$stopped" ] || kill_family "$worker"
			stopped=1
		fi
	done
	# The supervisor itself was killed.
	kill_family "$worker"
	finish 137
	send end 137
}

supervise() {
	stopped=
	boot_id
	trap 'stopped=1' HUP TERM
	trap : PIPE
	[ "$vault" ] && rm -f "$vault/password"
	if ! make_work; then
		remove_staging
		fail "cannot make a working folder in the guest${needs_programs:+ that may hold programs}; free some space, or set temp_config_dir"
	fi
	remove_kept_runs
	remove_dead_runs
	hold_folders

	detach sh "$0" work "$1" "$work" 7<&- 8<&- &
	worker=$!
	watch &
	watcher=$!
	wait "$worker" 2>/dev/null
	status=$?
	# After a normal end, the daemons that states started live on.
	[ "$stopped" ] || [ "$status" -gt 128 ] && kill_family "$worker"
	finish "$status"
	kill "$watcher"
	send end "$status" 2>/dev/null
}

main() {
	exec </dev/null
	umask 022
	case $1 in
	start) detach sh "$0" supervise "$2" ;;
	supervise) supervise "$2" ;;
	work) work=$3 && do_work "$2" ;;
	esac
	exit
}

main "$@"
