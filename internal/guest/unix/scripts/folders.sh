# shellcheck shell=sh disable=SC2154
# Making the guest's folders, and removing ours wherever the states have put them. Given: id, inbox, vault.

# make_folder PATH MODE makes a folder and its parents, and notes which of them are new.
make_folder() {
	[ -d "$1" ] && return
	[ -z "${1%/*}" ] || make_folder "${1%/*}" 755 || return
	mkdir -m "$2" "$1" && printf '%s\n' "$1" >>"$work/made"
}

# remove_made_folders removes those that are empty, the newest first.
remove_made_folders() {
	[ -f "$work/made" ] || return 0
	set --
	while IFS= read -r made; do set -- "$made" "$@"; done <"$work/made"
	rmdir "$@" 2>/dev/null
}

# Hardening recipes copy /var to a new file system, and mount that over it or move the old one away.
# On Linux, descriptors 7 and 8 still lead to the folders that we started in.
hold_folders() {
	mounts_before=
	[ -r /proc/mounts ] || return 0
	mounts_before=$(cat /proc/mounts)
	printf '%s\n' "$mounts_before" >"$work/mounts"
	{ command exec 7<"${work%/*}/" 8<"${inbox%/*}/"; } 2>/dev/null
}

# remove_copies removes our folders from below new mounts, and the copies that states made on those mounts.
remove_copies() {
	[ "$mounts_before" ] && [ -r /proc/mounts ] || return 0
	set -- "/proc/self/fd/7/$id.work" "/proc/self/fd/8/$id" "/proc/self/fd/8/$id.secrets"
	while read -r _ mounted _; do
		case $mounts_before in *" $mounted "*) continue ;; esac
		mounted=$(printf %b "$mounted")
		for rest in "$work" "$inbox" "$inbox.secrets"; do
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
