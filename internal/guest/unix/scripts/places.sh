# shellcheck shell=sh disable=SC2154,SC2034
# The folders in which a run may create its own. The name of all that it creates there starts with the run's id.
# Given: temp_dir.

# /var/tmp comes first, as /tmp is often a small tmpfs.
disk_places='/var/tmp /tmp .'
uid=$(id -u)
memory_places="/dev/shm /run/shm /run/user/$uid /run /run/lock /tmp"
# The work folder goes where states that empty /tmp and /var/tmp leave it alone. /opt and /usr/local are for a noexec /var.
work_places='/var/lib /opt /usr/local'

# shellcheck disable=SC2088
case $temp_dir in
'' | /*) ;;
'~' | '~/'*) temp_dir=$HOME${temp_dir#?} ;;
*) temp_dir=$PWD/$temp_dir ;;
esac
