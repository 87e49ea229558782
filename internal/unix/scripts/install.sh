# shellcheck shell=sh
install_salt() { fail "installing Salt is not supported yet"; }
tidy_minion() { :; }
