# shellcheck shell=sh disable=SC2154,SC2034
# The worker of a salt-ssh run, which starts packer_agent.py. It replaces some functions of the unix package's
# work.sh, and runs under the same supervisor, main.sh.

# These are the names that salt-ssh tries, in its order.
find_python() {
	remedy='install Python 3.8 or newer as python3 in an earlier provisioner, or use salt-masterless with install_method = "portable"'
	for python in python3 python2 python /usr/libexec/platform-python; do
		command -v "$python" >/dev/null || continue
		"$python" -c 'import sys; sys.exit(sys.version_info < (3, 8))' && return
		fail "the guest's $python is $("$python" -V 2>&1), on which Salt does not run; $remedy"
	done
	fail "the guest has no Python, which salt-ssh needs; $remedy"
}

# If the agent has made a symbolic link outside the work folder, the file `link` holds its path.
undo_side_effects() { [ ! -f "$work/link" ] || rm -f "$(cat "$work/link")"; }

do_work() {
	find_python
	unpack_trees "$1"
	# States may save grains there. It is removed again if it stays empty.
	make_folder "$config_dir" 755 2>/dev/null
	configure
	exec "$python" -E -s "$work/lasting/python/packer_agent.py" "$upload_dir" "$secrets_dir" 9>&9
}
