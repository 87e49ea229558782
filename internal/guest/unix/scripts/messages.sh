# shellcheck shell=sh disable=SC2154
# Messages to the plugin; see package wire. Given: wire_token.

# Messages go to descriptor 9, so that they reach the plugin even where stdout is redirected.
# The Korn shells pass it on only to a program that is started with 9>&9.
exec 9>&1

send() { printf '@@%s %s %s\n' "$wire_token" "$1" "${2-}" >&9; }

# beat fails once Packer is gone. It uses echo, because the printf of ksh93 ignores a failed write.
beat() { echo "@@$wire_token beat" >&9; }

fact() { send fact "$1 $2"; }

note() { send note "$1"; }

fail() {
	send fail "$1"
	exit 1
}
