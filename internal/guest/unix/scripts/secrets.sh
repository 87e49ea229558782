# shellcheck shell=sh disable=SC2154
# Removing the secrets. Given: vault.

remove_secrets() {
	[ "$vault" ] || return 0
	# gpg has started an agent, which holds the keys of gpg_keydir in its memory.
	if [ -d "$vault/gpg" ]; then
		GNUPGHOME=$vault/gpg gpgconf --kill all
		GNUPGHOME=$vault/gpg gpgconf --remove-socketdir
	fi >/dev/null 2>&1
	rm -rf "$vault"
}
