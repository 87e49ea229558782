package saltssh

import (
	"fmt"
	"slices"
	"strings"
)

// ownFlags are the flags that extra_arguments refuses. They would send salt-ssh to another machine or login, or hide
// its result from us.
var ownFlags = []struct {
	flags  []string
	reason string
}{
	{[]string{"-c", "--config-dir", "--saltfile"}, "salt-ssh runs on a private configuration; put settings in master_options"},
	{[]string{"--out", "--output", "--out-file", "--output-file", "--out-file-append", "--output-file-append"}, "the provisioner reads the result itself; report_file keeps a copy"},
	{[]string{"--sudo"}, "sudo is used unless the login is root or disable_sudo is set"},
	{[]string{"--relenv"}, "for a guest without Python, use salt-masterless with install_method = \"portable\""},
	{[]string{"-r", "--raw", "--raw-shell", "-H", "--hosts", "-h", "--help", "-V", "--version", "--versions-report"}, "no state would run"},
	{[]string{
		"--roster", "--roster-file", "--update-roster", "--user", "--passwd", "--askpass", "--priv", "--priv-passwd", "--key-deploy",
		"--ssh-option", "--remote-port-forwards", "-E", "--pcre", "-L", "--list", "-G", "--grain", "-P", "--grain-pcre", "-N", "--nodegroup", "-R", "--range",
	}, "the guest is reached through Packer's own connection"},
}

// CheckArgument fails for an extra argument that cannot have its usual effect.
func CheckArgument(argument string) error {
	flag, _, _ := strings.Cut(argument, "=")
	for _, group := range ownFlags {
		if slices.ContainsFunc(group.flags, func(own string) bool { return spells(flag, own) }) {
			return fmt.Errorf("%q is not supported: %s", flag, group.reason)
		}
	}
	return nil
}

// spells reports whether flag is a way to write own. A long flag may be shortened, and a short one may have its value attached.
func spells(flag, own string) bool {
	if strings.HasPrefix(own, "--") {
		return len(flag) > 2 && strings.HasPrefix(own, flag)
	}
	return strings.HasPrefix(flag, own)
}
