# shellcheck shell=sh disable=SC2154
# Cleaning up as the login, which may have lost its sudo rights.

# working ID is true while that run has a work folder, and sets place to its parent.
working() {
	for place in ${temp_dir:+"$temp_dir"} $work_places $disk_places; do
		[ -d "$place/$1.work" ] && return
	done
	return 1
}

# sweep ID asks that run's script to stop, waits until it has cleaned up, and
# removes what it never took over. It is false if the script did not end.
sweep() {
	rm -f "/tmp/$1.keep" 2>/dev/null
	true 2>/dev/null >"/tmp/$1.stop"
	for _ in 1 2 3 4 5 6 7 8; do
		working "$1" || break
		sleep 1
	done
	for place in ${temp_dir:+"$temp_dir"} $disk_places $memory_places; do
		set -- "$@" "$place/$1" "$place/$1.secrets"
	done
	swept=$1
	shift
	rm -rf "$@" "/tmp/$swept.stop" 2>/dev/null
	! working "$swept"
}

# await_keeping ID waits for a run that has been asked to keep its folder. Its last act is to remove that request.
await_keeping() {
	tries=0
	while [ -e "/tmp/$1.keep" ] && working "$1"; do
		[ $((tries += 1)) -lt 50 ] || return
		sleep 0.2 2>/dev/null || sleep 1
	done
	working "$1" && fact kept "$place/$1.work"
}
