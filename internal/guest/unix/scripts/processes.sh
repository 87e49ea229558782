# shellcheck shell=sh
# Finding and stopping processes. Minimal images have /proc but no ps, and BSD the reverse.

# read_process PID sets parent to the process's parent id, and program to its name.
read_process() {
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

# alive PID is true if the process exists, even if it belongs to another user.
alive() { kill -0 "$1" 2>/dev/null || [ -d "/proc/$1" ]; }

# process_table prints a line "PID PARENT" for each process.
process_table() {
	if [ -r /proc/self/stat ]; then
		for entry in /proc/[0-9]*; do
			[ -r "$entry/stat" ] && read_process "${entry#/proc/}" && echo "${entry#/proc/} $parent"
		done
	else
		ps -A -o pid= -o ppid=
	fi
}

# kill_tree PID kills a process, its process group, and those descendants that left the group.
kill_tree() {
	# Stop them first, so that they start no new processes while we list them.
	kill -s STOP -- "-$1" "$1" 2>/dev/null
	table=$(process_table) members=" $1 " known=
	while [ "$members" != "$known" ]; do
		known=$members
		members=$(printf '%s\n' "$table" | {
			while read -r pid parent; do
				case $members in
				*" $pid "*) ;;
				*" $parent "*) members="$members$pid " ;;
				esac
			done
			echo "$members"
		})
	done
	# shellcheck disable=SC2086
	kill -s KILL -- "-$1" $members 2>/dev/null
}

# detach COMMAND... replaces this shell with the command, in a new session if the guest has setsid.
detach() {
	command -v setsid >/dev/null && exec setsid "$@"
	exec "$@"
}
