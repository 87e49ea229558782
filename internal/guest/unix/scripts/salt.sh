# shellcheck shell=sh disable=SC2154,SC2034
# Finding Salt. Given: salt_bin_dir, salt_version.

# find_salt [FOLDER] sets salt_call to the path of a Salt that satisfies salt_version. If there is none, it
# returns 1, and sets other_salt to "VERSION at PATH" if it has found another version.
find_salt() {
	salt_call='' other_salt=''
	if [ "${1:-$salt_bin_dir}" ]; then
		set -- "${1:-$salt_bin_dir}/salt-call"
	else
		set -- "$(command -v salt-call)" /opt/saltstack/salt/salt-call /usr/bin/salt-call /usr/local/bin/salt-call \
			/usr/local/sbin/salt-call /opt/salt/salt-call /opt/salt/bin/salt-call /usr/pkg/bin/salt-call
	fi
	for candidate; do
		case $other_salt in *" at $candidate") continue ;; esac
		[ -f "$candidate" ] && [ -x "$candidate" ] || continue
		if [ "$salt_version" ]; then
			# It prints "salt-call 3007.8 (Chlorine)". A repackaged 3008.1-1 may call itself 3008.1.
			found=$("$candidate" --version 9>&-)
			found=${found##*salt-call } && found=${found%% *}
			case $found in
			"$salt_version" | "${salt_version%-*}" | "$salt_version"[.+-]*) ;;
			*)
				other_salt="${found:-a Salt that does not start} at $candidate"
				continue
				;;
			esac
		fi
		salt_call=$candidate
		return 0
	done
	return 1
}
