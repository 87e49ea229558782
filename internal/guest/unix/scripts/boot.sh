# shellcheck shell=sh
# Telling one boot from the next, and noticing a shutdown. It needs no root.

# boot_id sets boot, to nothing on a system that cannot say.
boot_id() {
	read -r boot 2>/dev/null </proc/sys/kernel/random/boot_id || boot=$(PATH=$PATH:/sbin:/usr/sbin sysctl -n kern.boottime 2>/dev/null)
}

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
	# A shutdown makes this file. Only root could have logged in while it was there already.
	[ -e /var/run/nologin ] && [ "$(id -u)" != 0 ]
}

tell_boot() {
	boot_id
	fact boot "$boot"
	if going_down; then fact going_down 1; fi
}
