# shellcheck shell=sh disable=SC2154
# The first command of a run: it checks the guest, and makes the staging folders.
# Given: id, returning, abandoned, secret_kib, disable_sudo, has_sudo_password, over_ssh, over_docker.

check_sudo() {
	command -v sudo >/dev/null ||
		fail "the login is not root and the guest has no sudo; install sudo, log in as root, or set disable_sudo"
	refusal=$(LC_ALL=C sudo -n true 2>&1) && return
	case $refusal in
	*"must have a tty"*) fail "sudo in the guest needs a terminal (requiretty); set ssh_pty = true in the source" ;;
	esac
	[ "$has_sudo_password" ] && return
	echo "$refusal" >&2
	fail "sudo in the guest wants a password; set sudo_password, or give the login NOPASSWD"
}

make_inbox() {
	if [ "$temp_dir" ]; then
		inbox=${temp_dir%/}/$id
		(umask 022 && mkdir -p "$temp_dir") && mkdir -m 700 "$inbox" && return
		fail "temp_config_dir: the login cannot make a folder in \"$temp_dir\"; name one that it may write to"
	fi
	for place in $disk_places; do
		[ "$place" = . ] && place=$PWD
		inbox=$place/$id
		mkdir -m 700 "$inbox" && return
	done
	fail "the login cannot make a folder in /var/tmp, /tmp or its home; set temp_config_dir to one that it may write to"
}

in_memory() {
	kind=
	while read -r _ mounted type _; do
		[ "$mounted" = "$1" ] && kind=$type
	done </proc/mounts
	[ "$kind" = tmpfs ]
}

has_room() {
	df -Pk "$1" | {
		read -r _ && read -r _ _ _ free _ && [ "$free" -ge "$secret_kib" ]
	}
}

make_vault() {
	# docker cp cannot write to a tmpfs. What a container deletes is in no layer of its image.
	if [ -z "$over_docker" ] && [ -r /proc/mounts ]; then
		for place in $memory_places; do
			vault=$place/$id.secrets
			if in_memory "$place" && [ -w "$place" ] && has_room "$place" && mkdir -m 700 "$vault"; then
				fact memory 1
				return
			fi
		done
	fi
	vault=$inbox.secrets
	mkdir -m 700 "$vault" || fail "cannot make \"$vault\" in the guest"
}

# Until the main script runs, nothing else would clean up after a Packer that was killed.
start_janitor() {
	session=$PPID
	while [ "$session" -gt 1 ] && describe "$session"; do
		case $program in
		sshd* | dropbear)
			# shellcheck disable=SC2016
			(
				# Written after the parenthesis, these would leave a process of yash that holds the command's output.
				exec >/dev/null 2>&1 9>&-
				trap '' HUP
				cd / && detach sh -c 'while [ -d "$2" ] && { kill -0 "$1" || [ -d "/proc/$1" ]; }; do sleep 0.2 || sleep 1; done
					[ -d "$2" ] && rm -rf "$2" ${3:+"$3"}' janitor "$session" "$inbox" "$vault"
			) &
			return
			;;
		esac
		session=$parent
	done
}

system=$(uname -sm)
# Git for Windows puts an sh on the path.
case $system in *_NT*) exit ;; esac
fact system "$system"
fact home "$HOME"
fact cwd "$PWD"
[ -t 1 ] && fact terminal 1
tell_boot
command -v tar >/dev/null && command -v gzip >/dev/null && fact tar 1
# shellcheck disable=SC1091 # a file of the guest's
[ -r /etc/os-release ] && (. /etc/os-release && fact distribution "${ID-} ${ID_LIKE-}")
if [ "$uid" != 0 ] && [ -z "$disable_sudo" ]; then
	check_sudo
	fact sudo 1
fi
[ "$abandoned" ] && sweep "$abandoned"
if [ "$returning" ]; then
	for place in ${temp_dir:+"$temp_dir"} $disk_places $memory_places; do rm -rf "${place:?}/$id" "$place/$id.secrets"; done
	rm -f "/tmp/$id".* 2>/dev/null
fi

vault=
make_inbox
[ "$secret_kib" -gt 0 ] && make_vault
[ "$over_ssh" ] && start_janitor
fact inbox "$inbox"
fact vault "$vault"
find_salt && fact salt "$salt_call"
send end 0
