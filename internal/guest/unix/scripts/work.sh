# shellcheck shell=sh disable=SC2154
# The work itself: unpack, get Salt, place the trees, run salt-call. It may be
# killed at any point, so all that cleaning up must know is in files under $work.
# Given: inbox, vault, salt_call, install_method, config_dir, state_tree,
# pillar_tree, copy_modules, arguments, and the function write_files.

load_environment() {
	# shellcheck disable=SC1091
	[ -z "$vault" ] || . "$vault/environment"
}

# unpack OFFSET unpacks the archive that follows this script into $work.
unpack() {
	tail -c "+$1" "$0" | tar -xzmof - -C "$work" || fail "cannot unpack the trees in \"$work\""
	# Shells hold this file open, so removing it would not free its space.
	true >"$0"
}

get_salt() {
	# The probe looked as the login, and root may see more.
	[ "$salt_call" ] || find_salt && return
	if [ "$install_method" ]; then
		send phase install
		true >"$work/installing"
		(install_salt) >&2 || exit
		rm -f "$work/installing"
		if [ "$install_method" = portable ]; then find_salt "$work/salt"; else find_salt; fi && return
		[ "$other_salt" ] || fail "the installer ended well, but left no salt-call in ${salt_bin_dir:-the usual folders}; set salt_bin_dir to where it is"
		fail "salt_version is $salt_version, but the installer gave $other_salt; make install_url, bootstrap_args and salt_version agree"
	fi
	[ "$other_salt" ] || fail "skip_bootstrap is set, but there is no salt-call in ${salt_bin_dir:-PATH or the usual folders}; set salt_bin_dir, or remove skip_bootstrap"
	fail "salt_version is $salt_version, but the guest has $other_salt; change salt_version, or remove skip_bootstrap"
}

# yaml_path NAME PATH. The plugin has made sure that our paths hold no quotes.
yaml_path() { printf "%s: '%s'\n" "$1" "$2"; }

configure() {
	mkdir -m 700 "$work/conf" "$work/cache" "$work/extmods" "$work/extmods/executors" "$work/extmods/pillar" || return
	if [ "$copy_modules" ]; then
		for modules in "$state_tree"/_*; do
			[ -d "$modules" ] || continue
			cp -RL "$modules/." "$work/extmods/${modules##*/_}" || return
		done
	fi
	write_files || return
	{
		yaml_path cachedir "$work/cache"
		yaml_path extension_modules "$work/extmods"
		yaml_path log_file /dev/null
		yaml_path root_dir /
		# Salt would switch to a configured user, who cannot read our folders.
		if [ "$uid" = 0 ]; then yaml_path user root; else yaml_path user "$(id -un)"; fi
		# Without caching Salt also ignores the id that the guest has.
		if [ -s "$config_dir/minion_id" ]; then echo 'minion_id_caching: true'; else echo 'minion_id_caching: false'; fi
	} >"$work/conf/paths.conf" || return
	# These would put the rendered states and their results, secrets included, on the disk.
	ln -s /dev/null "$work/cache/sls.p" && ln -s /dev/null "$work/cache/highstate.cache.p" || return
	# Salt saves grains and schedules beside its configuration.
	if [ -d "$config_dir/minion.d" ]; then
		ln -s "$config_dir/grains" "$config_dir/minion.d" "$work/conf/"
	else
		ln -s "$config_dir/grains" "$work/conf/"
	fi
}

do_work() {
	unpack "$1"
	get_salt
	rm -rf "$inbox"

	send phase place
	place_tree states "$state_tree" 755
	place_tree pillar "$pillar_tree" 700
	[ "$clean" ] || rm -f "$work/made"
	# A login without root's rights can do without it.
	make_folder "$config_dir" 755 2>/dev/null
	place_config minion
	place_config grains
	configure || fail "cannot write Salt's configuration in \"$work\""

	# For runas, Salt starts its own Python as that user. All else in $work is private by itself.
	[ "$install_method" = portable ] && chmod 711 "$work"

	send phase states
	# The user's variables may have the same names as ours.
	set -- "$salt_call" "$work/conf" "$arguments"
	load_environment
	eval "\"\$1\" --local -c \"\$2\" $3"
}
