# shellcheck shell=sh
# Runs on the host. When its input ends, as it does when the plugin is killed, it
# ends the process group that the last line named and removes the folder $1.
trap '' HUP INT TERM

group=
while read -r line; do
	group=$line
done
[ -z "$group" ] || kill -s KILL -- "-$group"
# gpg has started an agent, which holds the keys of gpg_keydir in its memory.
if [ -d "$1/gpg" ]; then
	GNUPGHOME=$1/gpg gpgconf --kill all
	GNUPGHOME=$1/gpg gpgconf --remove-socketdir
fi >/dev/null 2>&1
# A process that is dying can still add a file.
rm -rf "$1" || { sleep 1 && rm -rf "$1"; }
