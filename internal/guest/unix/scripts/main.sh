# shellcheck shell=sh disable=SC2154
# The privileged script's entry. It has the work done by a child, stops that
# child when the plugin goes away or asks for it, and cleans up in every case.
# Given: id, inbox, vault. The archive follows the last line.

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
		mkdir -m 700 "$work" 2>/dev/null || continue
		if [ "$install_method" != portable ] || can_run_programs; then
			echo "$$ $boot" >"$work/pid"
			return 0
		fi
		rm -rf "$work"
	done
	return 1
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

remove_staging() { rm -rf "$inbox" ${vault:+"$vault"} "/tmp/$id.stop" "$@"; }

finish() {
	send phase cleanup 2>/dev/null
	# Secrets go first, in case we are not given long.
	[ "$vault" ] && rm -rf "$vault"
	[ -f "$work/installing" ] && tidy_minion
	# This file names Salt's Python for as long as there may be scratch files, or trees for `clean` to remove.
	if [ -f "$work/untidy" ]; then
		python=$(cat "$work/untidy")
		"$python" -E -s "$work/python/packer_tidy.py" || send fail "cannot clean up the guest with $python"
	fi
	# salt-ssh's work may have noted a link that it made outside its folder.
	[ -f "$work/link" ] && rm -f "$(cat "$work/link")"
	remove_made_folders
	{ remove_staging "$work" && remove_copies; } || send fail "cannot remove \"$work\" from the guest"
}

# watch runs beside the work. A beat that cannot be written means that Packer is gone.
watch() {
	trap '' PIPE
	trap 'kill $! 2>/dev/null; exit' TERM
	while alive $$; do
		sleep 1 >/dev/null 2>&1 9>&- &
		wait $!
		if ! send beat 2>/dev/null || [ -e "/tmp/$id.stop" ]; then
			[ "$stopped" ] || kill_family "$worker"
			stopped=1
		fi
	done
	# The supervisor itself was killed.
	kill_family "$worker"
	finish
	send end 137
}

supervise() {
	stopped='' boot=''
	read -r boot 2>/dev/null </proc/sys/kernel/random/boot_id
	trap 'stopped=1' HUP TERM
	trap : PIPE
	[ "$vault" ] && rm -f "$vault/password"
	if ! make_work; then
		remove_staging
		fail "cannot make a working folder in the guest${install_method:+ that may hold programs}; free some space, or set temp_config_dir"
	fi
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
	finish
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
