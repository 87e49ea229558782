# shellcheck shell=sh disable=SC2154
# Removes what a failed run has kept with -on-error=ask or abort. The user runs this script, or else the next run does.

send() { echo "$2" >&2; }

work=$(cd "$(dirname "$0")" && pwd) || exit
cd / && exec 9>/dev/null
remove_secrets
end_work
rm -rf "$work"
