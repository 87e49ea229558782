# shellcheck shell=sh
# Finding and stopping processes. Minimal images have /proc but no ps, and BSD the reverse.

# describe PID sets parent and program.
describe() {
	if [ -r "/proc/$1/stat" ]; then
		read -r row 2>/dev/null <"/proc/$1/stat" || return
		program=${row#*\(} row=${row##*\) }
		program=${program%\)*} row=${row#* }
		parent=${row%% *}
	else
		row=$(ps -o ppid= -o comm= -p "$1" 2>/dev/null) || return
		# shellcheck disable=SC2086
		set -- $row
		parent=$1 program=${2##*/}
	fi
}

# alive PID is true for another user's process too.
alive() { kill -0 "$1" 2>/dev/null || [ -d "/proc/$1" ]; }

# process_table prints a line "PID PARENT" for each process.
process_table() {
	if [ -r /proc/self/stat ]; then
		for entry in /proc/[0-9]*; do
			[ -r "$entry/stat" ] && describe "${entry#/proc/}" && echo "${entry#/proc/} $parent"
		done
	else
		ps -A -o pid= -o ppid=
	fi
}

# kill_family PID kills a process, its process group, and those descendants that left the group.
kill_family() {
	# Frozen, they start nothing new while we look for them.
	kill -s STOP -- "-$1" "$1" 2>/dev/null
	table=$(process_table) family=" $1 " known=
	while [ "$family" != "$known" ]; do
		known=$family
		family=$(printf '%s\n' "$table" | {
			while read -r pid parent; do
				case $family in
				*" $pid "*) ;;
				*" $parent "*) family="$family$pid " ;;
				esac
			done
			echo "$family"
		})
	done
	# shellcheck disable=SC2086
	kill -s KILL -- "-$1" $family 2>/dev/null
}

# detach COMMAND... becomes the command, in a session of its own where setsid exists.
detach() {
	command -v setsid >/dev/null && exec setsid "$@"
	exec "$@"
}
