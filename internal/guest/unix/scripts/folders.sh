# shellcheck shell=sh disable=SC2154
# Creating folders in the guest, and removing our own even if a state has moved, copied or hidden them.
# Given: id, upload_dir, secrets_dir.

# make_folder PATH MODE creates a folder and its parents, and lists the new ones in $work/lasting/made.
make_folder() {
	[ -d "$1" ] && return
	[ -z "${1%/*}" ] || make_folder "${1%/*}" 755 || return
	mkdir -m "$2" "$1" && printf '%s\n' "$1" >>"$work/lasting/made"
}

# remove_made_folders removes the folders that make_folder created, newest first, if they are empty.
remove_made_folders() {
	[ -f "$work/lasting/made" ] || return 0
	set --
	while IFS= read -r made; do set -- "$made" "$@"; done <"$work/lasting/made"
	rmdir "$@" 2>/dev/null
}

# Hardening states copy /var to a new file system, and then mount that over /var or move the old one away.
# On Linux, open_parent_folders opens the parents of our folders as descriptors 7 and 8, so that
# remove_copies can still reach the originals. It also saves the list of mounts.
open_parent_folders() {
	mounts_before=
	[ -r /proc/mounts ] || return 0
	mounts_before=$(cat /proc/mounts)
	printf '%s\n' "$mounts_before" >"$work/mounts"
	{ command exec 7<"${work%/*}/" 8<"${upload_dir%/*}/"; } 2>/dev/null
}

# remove_copies removes our folders where a new mount hides them, and any copies of them on the new mounts.
remove_copies() {
	[ "$mounts_before" ] && [ -r /proc/mounts ] || return 0
	set -- "/proc/self/fd/7/$id.work" "/proc/self/fd/8/$id" "/proc/self/fd/8/$id.secrets"
	while read -r _ mounted _; do
		case $mounts_before in *" $mounted "*) continue ;; esac
		mounted=$(printf %b "$mounted")
		for rest in "$work" "$upload_dir" "$upload_dir.secrets"; do
			# A copy of /var/lib/ID is at MOUNT/var/lib/ID, MOUNT/lib/ID or MOUNT/ID.
			while :; do
				[ -d "$mounted$rest" ] && set -- "$@" "$mounted$rest"
				case $rest in /*/*) rest=/${rest#/*/} ;; *) break ;; esac
			done
		done
	done </proc/mounts
	# The Korn shells pass on only the descriptors that a command names. The second rm is for when they are not open.
	rm -rf "$@" 2>/dev/null 7<&7 8<&8 || rm -rf "$@"
}
