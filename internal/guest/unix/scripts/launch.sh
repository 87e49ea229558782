# shellcheck shell=sh disable=SC2154
# The launcher: checks that the upload is complete, unpacks the secrets, and starts the uploaded script as root.
# Given: upload_dir, secrets_dir, size, script_size, use_sudo, has_sudo_password.

give_up() {
	rm -rf "$upload_dir" ${secrets_dir:+"$secrets_dir"}
	fail "$1"
}

arrived=$(wc -c <"$upload_dir/run")
[ "${arrived:-0}" -eq "$size" ] || give_up "the upload was cut short: $((arrived)) of $size bytes arrived"
if [ "$secrets_dir" ]; then
	unpack "$secrets_dir/packed" 0 "$secrets_dir" || give_up "the secrets did not arrive whole"
	rm -f "$secrets_dir/packed"
fi

# When the terminal closes, sudo kills its command before that can clean up. So give sudo a shell that
# only waits, and run our script as that shell's child.
# shellcheck disable=SC2016
set -- sh -c 'sh "$0" start "$1" & wait $!' "$upload_dir/run" "$script_size"
if [ -z "$use_sudo" ]; then
	"$@"
elif [ "$has_sudo_password" ]; then
	# sudo gives up at the end of its input, so a wrong password cannot make it hang.
	# shellcheck disable=SC2024 # the login opens the file
	sudo -S -p '' "$@" 9>&- <"$secrets_dir/password" || [ ! -d "$upload_dir" ] ||
		give_up "sudo refused to run our script; check sudo_password, and that the login may run sh as root"
else
	sudo -n "$@" 9>&- || [ ! -d "$upload_dir" ] ||
		give_up "sudo refused to run our script; let the login run sh as root, or set sudo_password"
fi
