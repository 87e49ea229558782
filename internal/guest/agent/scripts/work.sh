# shellcheck shell=sh disable=SC2154,SC2034
# The work of a salt-ssh run, under the same supervisor as that of salt-masterless.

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

# The agent may have noted a link that it made outside its folder.
undo_outside() { [ ! -f "$work/link" ] || rm -f "$(cat "$work/link")"; }

do_work() {
	find_python
	unpack_trees "$1"
	# States may save grains there. It is removed again if it stays empty.
	make_folder "$config_dir" 755 2>/dev/null
	configure
	exec "$python" -E -s "$work/python/packer_agent.py" "$inbox" "$vault" 9>&9
}
