# shellcheck shell=sh disable=SC2154,SC2034,SC2329
# Unpacking an archive from the host. A guest that lacks tar or gzip gets archives in the
# plain format that plain.go describes, which needs only the core utilities. Given: has_tar.

# unpack FILE SKIP FOLDER [TAR_FLAGS] unpacks the archive that begins SKIP bytes into the file.
unpack() {
	if [ -z "$has_tar" ]; then
		unpack_plain "$2" "$3" <"$1"
	elif [ "$2" = 0 ]; then
		tar "${4:--xzmopf}" "$1" -C "$3"
	else
		tail -c "+$(($2 + 1))" "$1" | tar "${4:--xzmopf}" - -C "$3"
	fi
}

# unpack_plain SKIP FOLDER has to read a file, since dd may get too few bytes from a pipe.
unpack_plain() (
	append() {
		error_output=$(dd bs="$1" count=1 2>&1 >>"$2") && return
		printf '%s\n' "$error_output" >&2
		return 1
	}
	newline='
'
	umask 022
	cd "$2" && { [ "$1" = 0 ] || append "$1" /dev/null; } || exit
	while IFS= read -r command; do
		[ "$command" = end ] && exit
		eval "$command" || exit
	done
	exit 1
)
