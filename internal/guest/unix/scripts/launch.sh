# shellcheck shell=sh disable=SC2154
# Starts the uploaded script with root's rights.
# Given: inbox, vault, size, script_size, use_sudo, has_sudo_password.

give_up() {
	rm -rf "$inbox" ${vault:+"$vault"}
	fail "$1"
}

arrived=$(wc -c <"$inbox/run")
[ "${arrived:-0}" -eq "$size" ] || give_up "the upload was cut short: $((arrived)) of $size bytes arrived"
if [ "$vault" ]; then
	unpack "$vault/packed" 0 "$vault" || give_up "the secrets did not arrive whole"
	rm -f "$vault/packed"
fi

# When a terminal goes away, sudo kills its command before that can clean up. So its command only waits for ours.
# shellcheck disable=SC2016
set -- sh -c 'sh "$0" start "$1" & wait $!' "$inbox/run" "$script_size"
if [ -z "$use_sudo" ]; then
	"$@"
elif [ "$has_sudo_password" ]; then
	# At the end of its input sudo gives up, so a wrong password cannot hang.
	# shellcheck disable=SC2024 # the login opens the file
	sudo -S -p '' "$@" 9>&- <"$vault/password" || [ ! -d "$inbox" ] ||
		give_up "sudo refused to run our script; check sudo_password, and that the login may run sh as root"
else
	sudo -n "$@" 9>&- || [ ! -d "$inbox" ] ||
		give_up "sudo refused to run our script; let the login run sh as root, or set sudo_password"
fi
