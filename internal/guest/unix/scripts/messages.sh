# shellcheck shell=sh disable=SC2154
# Messages to the plugin; see package wire. Given: wire_token.

# Descriptor 9 still leads to the plugin where a command's output is redirected.
exec 9>&1

send() { printf '@@%s %s %s\n' "$wire_token" "$1" "${2-}" >&9; }

fact() { send fact "$1 $2"; }

note() { send note "$1"; }

fail() {
	send fail "$1"
	exit 1
}
