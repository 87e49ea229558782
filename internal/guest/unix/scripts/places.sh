# shellcheck shell=sh disable=SC2154,SC2034
# Where a run may keep things. Each name that it makes there starts with its id.
# Given: temp_dir.

# /var/tmp comes first, as /tmp is often a small tmpfs.
disk_places='/var/tmp /tmp .'
uid=$(id -u)
memory_places="/dev/shm /run/shm /run/user/$uid /run /run/lock /tmp"
# Out of the way of states that empty the temporary folders. The later ones are for a /var that is noexec.
work_places='/var/lib /opt /usr/local'

# shellcheck disable=SC2088
case $temp_dir in
'' | /*) ;;
'~' | '~/'*) temp_dir=$HOME${temp_dir#?} ;;
*) temp_dir=$PWD/$temp_dir ;;
esac
