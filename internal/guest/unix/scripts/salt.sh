# shellcheck shell=sh disable=SC2154,SC2034
# Finding Salt. Given: salt_bin_dir, version_prefixes.

# satisfies VERSION is true if salt_version accepts it; see installer.VersionPrefixes.
satisfies() {
	for version_prefix in $version_prefixes; do
		case $1+ in "$version_prefix"*) return 0 ;; esac
	done
	return 1
}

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
		if [ "$version_prefixes" ]; then
			# It prints "salt-call 3007.8 (Chlorine)".
			found=$("$candidate" --version 9>&-)
			found=${found##*salt-call } && found=${found%% *}
			if ! satisfies "$found"; then
				other_salt="${found:-a Salt that does not start} at $candidate"
				continue
			fi
		fi
		salt_call=$candidate
		return 0
	done
	return 1
}
