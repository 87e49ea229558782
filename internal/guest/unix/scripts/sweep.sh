# shellcheck shell=sh disable=SC2154
# Cleaning up without sudo, since a state may have taken away the login user's sudo rights.

# has_work_folder ID is true if that run has a work folder, and sets place to the folder's parent.
has_work_folder() {
	for place in ${temp_dir:+"$temp_dir"} $work_places $disk_places; do
		[ -d "$place/$1.work" ] && return
	done
	return 1
}

# sweep ID asks that run's supervisor to stop, and waits until it has cleaned up. It then removes the staging
# folders, in case the supervisor never started. It returns false if the work folder is still there.
sweep() {
	rm -f "/tmp/$1.keep" 2>/dev/null
	true 2>/dev/null >"/tmp/$1.stop"
	for _ in 1 2 3 4 5 6 7 8; do
		has_work_folder "$1" || break
		sleep 1
	done
	for place in ${temp_dir:+"$temp_dir"} $disk_places $memory_places; do
		set -- "$@" "$place/$1" "$place/$1.secrets"
	done
	swept=$1
	shift
	rm -rf "$@" "/tmp/$swept.stop" 2>/dev/null
	! has_work_folder "$swept"
}

# wait_until_kept ID waits until the supervisor has acted on the signal `keep`, and reports the kept folder.
# The supervisor removes the signal's file when it is done.
wait_until_kept() {
	tries=0
	while [ -e "/tmp/$1.keep" ] && has_work_folder "$1"; do
		[ $((tries += 1)) -lt 50 ] || return
		sleep 0.2 2>/dev/null || sleep 1
	done
	has_work_folder "$1" && fact kept "$place/$1.work"
}
