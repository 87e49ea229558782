# shellcheck shell=sh disable=SC2154,SC2030,SC2031
# Placing the trees and configuration files, and taking them away again.
#
# A tree's root holds .packer-placed-KIND.v1: the paths that we put there, each
# starting with ./ and ending in NUL, a folder after what it holds. Whatever stood
# in their way is kept under .packer-placed-KIND.aside. The record is no older than
# the files in it. Images outlive releases, so every later release has to read both.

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

exists() { [ -e "$1" ] || [ -L "$1" ]; }

# in_batches ACTION TEST FOLDER calls ACTION FOLDER PATH... for the entries of
# FOLDER, below the current one, for which TEST is true. TEST may change $path.
in_batches() (
	action=$1 test=$2 folder=$3
	set --
	for path in "$folder"/* "$folder"/.[!.]* "$folder"/..?*; do
		exists "$path" || continue
		$test || continue
		set -- "$@" "$path"
		[ $# -lt 200 ] && continue
		$action "$folder" "$@" || exit
		set --
	done
	[ $# = 0 ] || $action "$folder" "$@"
)

is_free() { ! exists "$root/$path"; }
is_shared_folder() { [ -d "$path" ] && [ ! -L "$path" ] && [ -d "$root/$path" ] && [ ! -L "$root/$path" ]; }
is_blocked() { ! is_free && ! is_shared_folder; }
# Salt would prefer the guest's x.sls to our x/init.sls.
is_shadowed() { [ -f "$path/init.sls" ] && [ ! -e "$path.sls" ] && path=$path.sls && ! is_free; }

set_aside() (
	folder=$1
	shift
	cd "$root" && (umask 077 && mkdir -p "$aside/$folder") && mv -f "$@" "$aside/$folder/" && true >"$work/set-aside"
)

move_in() (
	folder=$1
	shift
	# The record comes first, so that it also covers a move that was interrupted.
	find "$@" -depth -print0 >>"$record" && mv "$@" "$root/$folder/"
)

merge_each() (
	shift
	for shared; do $merge "$shared" || exit; done
)

merge_placing() {
	if [ "$occupied" ]; then
		in_batches set_aside is_shadowed "$1" && in_batches set_aside is_blocked "$1" || return
	fi
	in_batches move_in is_free "$1" && in_batches merge_each is_shared_folder "$1"
}

merge_restoring() { in_batches move_in is_free "$1" && in_batches merge_each is_shared_folder "$1"; }

choose_tree() { root=$2 record=$2/.packer-placed-$1.v1 aside=$2/.packer-placed-$1.aside; }

# recorded KIND lists, like the record, its files (f) or folders (d) that are still ours: no file
# that was written after the record, and nothing that is now a link or lies behind one.
recorded() {
	# shellcheck disable=SC2016,SC2094
	xargs -0 sh -c 'record=$1; shift; for path; do
		case $path in */../* | */..) continue ;; ./*) folder=$path ;; *) continue ;; esac
		while [ "$folder" != . ]; do [ -L "$folder" ] && continue 2; folder=${folder%/*}; done
		test "-$0" "$path" && { [ "$0" = d ] || [ ! "$path" -nt "$record" ]; } && printf "%s\0" "$path"
	done' "$1" "$record" <"$record"
}

# remove_upload removes the last upload, and puts back what stood in its way.
remove_upload() (
	[ -f "$record" ] || exit 0
	cd "$root" || exit
	recorded f | xargs -0 rm -f || exit
	# rmdir spares a folder that holds somebody else's file.
	recorded d | xargs -0 rmdir 2>/dev/null
	rm -f "$record" || exit
	[ -d "$aside" ] || exit 0
	(cd "$aside" && record=/dev/null merge=merge_restoring && $merge .) || exit
	find "$aside" -depth -type d -exec rmdir {} + 2>/dev/null
	exit 0
)

# place_tree KIND ROOT MODE moves $work/KIND into ROOT, in place of the last upload of its kind.
place_tree() {
	[ -d "$work/$1" ] || return 0
	choose_tree "$1" "$2"
	occupied=
	[ -d "$root" ] && occupied=1
	{
		make_folder "$root" "$3" && remove_upload && true >"$work/placed-$1" && (umask 077 && true >"$record")
	} || fail "cannot place the $1 in \"$root\""
	if ! (cd "$work/$1" && merge=merge_placing && $merge .); then
		# A file that was copied in part is newer than the record.
		touch "$record"
		fail "cannot place the $1 in \"$root\""
	fi
	# Under SELinux, what is moved keeps the label of the place where it was unpacked.
	command -v restorecon >/dev/null && (cd "$root" && xargs -0 restorecon <"$record") >/dev/null 2>&1
	if [ -f "$work/set-aside" ]; then
		rm -f "$work/set-aside"
		[ "$clean" ] || note "Files that stood in the way are kept in $aside"
	fi
}

# remove_tree KIND ROOT undoes place_tree.
remove_tree() {
	[ -f "$work/placed-$1" ] || return 0
	choose_tree "$1" "$2"
	remove_upload
}

# place_config NAME installs $work/config/NAME, through a link if the guest has one there.
place_config() {
	[ -f "$work/config/$1" ] || return 0
	if [ -f "$config_dir/$1" ]; then
		cp "$config_dir/$1" "$work/config/$1.before" || fail "cannot read \"$config_dir/$1\""
	fi
	cp "$work/config/$1" "$config_dir/$1" || fail "cannot write \"$config_dir/$1\""
	true >"$work/placed-$1"
}

# remove_config NAME undoes place_config, unless a state has changed the file since.
remove_config() {
	[ -f "$work/placed-$1" ] && [ -f "$config_dir/$1" ] || return 0
	if [ "$(cksum <"$config_dir/$1")" != "$(cksum <"$work/config/$1")" ]; then
		note "Keeping $config_dir/$1, which the states changed"
	elif [ -f "$work/config/$1.before" ]; then
		cp "$work/config/$1.before" "$config_dir/$1"
	else
		rm -f "$config_dir/$1"
	fi
}

remove_placed() {
	remove_config minion && remove_config grains && remove_tree pillar "$pillar_tree" && remove_tree states "$state_tree"
}
