# shellcheck shell=sh disable=SC2154,SC2034
# Deciding on a reboot once the work has ended, and starting it. Given: may_reboot.
#
# The worker leaves one of these files in the work folder: `reboot` if a state has asked for
# one, `finish` if the run is over, and `finish-and-reboot` for reboot_if_required.

# reboot_required prints why the system needs a reboot, or returns false if it needs none.
reboot_required() {
	# The first is Debian's and Ubuntu's, the second SUSE's.
	for flag in /var/run/reboot-required /var/run/reboot-needed; do
		[ -e "$flag" ] && echo "$flag exists" && return
	done
	if command -v zypper >/dev/null; then
		zypper --non-interactive needs-rebooting >/dev/null 2>&1
		[ $? = 102 ] && echo 'zypper needs-rebooting says so'
	elif command -v dnf >/dev/null || command -v yum >/dev/null; then
		# Status 1 can mean a needed reboot or a failure, so read the output instead.
		if command -v needs-restarting >/dev/null; then set -- needs-restarting; else set -- dnf needs-restarting; fi
		case $(LC_ALL=C "$@" -r 2>&1) in
		*'Reboot is required'*) echo 'needs-restarting says so' ;;
		*'Reboot should not be necessary'* | *'Reboot is probably not necessary'*) false ;;
		*)
			send fail 'reboot_if_required: needs-restarting gave no answer; install yum-utils or dnf-plugins-core in a state'
			false
			;;
		esac
	else
		false
	fi
}

# choose_reboot STATUS sets reboot to one of these, or to nothing:
#   asked     a state has asked for a reboot, which was held back
#   required  reboot_if_required is set, and the system needs one
#   begun     the guest is already shutting down; this is not checked after a clean exit without max_reboots
choose_reboot() {
	reboot=
	if [ "$1" -lt 128 ] && [ -f "$work/reboot" ]; then
		reboot=asked
	elif [ "$1" -lt 128 ] && [ -f "$work/finish-and-reboot" ]; then
		why=$(reboot_required) && reboot=required && send required "$why"
	elif [ ! -f "$work/finish" ] && [ "$1$stopped$may_reboot" != 0 ] && going_down; then
		reboot=begun
		send rebooting 2>/dev/null
	fi
}

start_reboot() {
	PATH=$PATH:/sbin:/usr/sbin
	sync
	error_output=$({ shutdown -r now || reboot; } 2>&1 6<&- 7<&- 8<&- 9>&-) || going_down && return
	send fail "cannot reboot the guest: $(echo "$error_output" | tr '\n' ' ')"
	return 1
}
