# shellcheck shell=sh disable=SC2154
# Removing the secrets. Given: secrets_dir.

remove_secrets() {
	[ "$secrets_dir" ] || return 0
	# gpg has started an agent, which holds the keys of gpg_keydir in its memory.
	if [ -d "$secrets_dir/gpg" ]; then
		GNUPGHOME=$secrets_dir/gpg gpgconf --kill all
		GNUPGHOME=$secrets_dir/gpg gpgconf --remove-socketdir
	fi >/dev/null 2>&1
	rm -rf "$secrets_dir"
}
