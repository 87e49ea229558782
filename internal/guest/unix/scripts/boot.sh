# shellcheck shell=sh
# Identifying the current boot, and detecting a shutdown. None of this needs root.

# boot_id sets boot to a value that changes with each reboot, or to nothing if the system has none.
boot_id() {
	read -r boot 2>/dev/null </proc/sys/kernel/random/boot_id || boot=$(PATH=$PATH:/sbin:/usr/sbin sysctl -n kern.boottime 2>/dev/null)
}

# going_down is true while the guest is shutting down.
going_down() {
	if [ -d /run/systemd/system ]; then
		[ "$(systemctl is-system-running 2>/dev/null)" = stopping ] && return
		# A program such as unattended-upgrades can hold a shutdown back for some seconds.
		[ -S /run/dbus/system_bus_socket ] && [ "$(busctl get-property org.freedesktop.login1 /org/freedesktop/login1 \
			org.freedesktop.login1.Manager PreparingForShutdown 2>/dev/null)" = 'b true' ] && return
	elif command -v runlevel >/dev/null; then
		case $(runlevel) in *' '[06]) return ;; esac
	fi
	[ -f /run/openrc/softlevel ] && grep -Eqx 'reboot|shutdown' /run/openrc/softlevel && return
	# A shutdown creates this file. It blocks all logins but root's, so for any other user it must be new.
	[ -e /var/run/nologin ] && [ "$(id -u)" != 0 ]
}

report_boot() {
	boot_id
	fact boot "$boot"
	if going_down; then fact going_down 1; fi
}
