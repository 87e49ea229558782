# shellcheck shell=sh disable=SC2154
# Messages to the plugin; see package wire. Given: wire_token.

# Descriptor 9 still leads to the plugin where a command's output is redirected.
# The Korn shells pass it on only to a program that is started with 9>&9.
exec 9>&1

send() { printf '@@%s %s %s\n' "$wire_token" "$1" "${2-}" >&9; }

# beat is false once Packer is gone. Unlike its echo, the printf of ksh93 ignores a write that fails.
beat() { echo "@@$wire_token beat" >&9; }

fact() { send fact "$1 $2"; }

note() { send note "$1"; }

fail() {
	send fail "$1"
	exit 1
}
