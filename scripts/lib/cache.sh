# shellcheck shell=bash
# Makes each item of the cache once, and downloads with a checksum.
: "${cache:?}"

say() { printf '==> %s\n' "$*" >&2; }

die() {
	printf 'error: %s\n' "$*" >&2
	exit 1
}

# once PATH RECIPE [ARG...] runs "RECIPE $cache/PATH ARG...", unless it has succeeded with the same
# text and arguments before. The recipe gets an empty folder in $work. Its output is shown if it fails.
once() {
	local out=$cache/$1 state=$cache/state/${1//\//-} recipe=$2 stamp work
	shift 2
	stamp=$({ declare -f "$recipe" && echo "$out" "$@"; } | cksum)
	mkdir -p "$cache/state" "$(dirname "$out")"
	work=$(mktemp -d)
	(
		trap 'finish $?' EXIT
		flock 9
		if [ -e "$out" ] && [ "$(cat "$state.done" 2>/dev/null)" = "$stamp" ]; then
			exit
		fi
		say "Fetching ${out#"$PWD"/}"
		rm -f "$state.done"
		remove "$out"
		"$recipe" "$out" "$@" >"$state.log" 2>&1 </dev/null
		echo "$stamp" >"$state.done"
	) 9>"$state.lock" 3>&2
}

finish() {
	remove "$work"
	if [ "$1" != 0 ]; then
		tail -n 40 "$state.log" >&3
		echo "error: could not fetch $out" >&3
	fi
}

# progress tells the user, from inside a recipe, what a long step is.
progress() { printf '    %s\n' "$*" >&3; }

# as_root runs a command as root, or else as the root of a user namespace, which owns guests' files.
as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	else
		unshare --map-auto --map-root-user "$@"
	fi
}

remove() { rm -rf "$1" 2>/dev/null || as_root rm -rf "$1"; }

download() { curl --fail --silent --show-error --location --retry 3 --output "$2" "$1"; }

# download_checked FOLDER_URL FILE SUMS saves FILE in $work, if the list SUMS beside it has its SHA-256.
download_checked() {
	local sum
	download "$1/$2" "$work/$2"
	download "$1/$3" "$work/$3"
	sum=$(sha256sum <"$work/$2")
	# PowerShell's list is UTF-16, hence the NULs.
	tr -d '\0' <"$work/$3" | grep -aF "$2" | grep -aiF "${sum%% *}" ||
		die "$1/$2 does not have the checksum that $3 lists for it"
}
