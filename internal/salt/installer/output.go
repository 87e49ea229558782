package installer

import (
	"fmt"
	"regexp"
	"strings"
)

// cause is a reason for which the bootstrap script fails, with the output that shows it.
type cause struct {
	output *regexp.Regexp
	text   string
	// portableCannotHelp is set for causes that install_method = "portable" is no remedy for, so it is not suggested.
	portableCannotHelp bool
}

// causes has the most certain first. If the output matches several, only the first is reported.
// The patterns match messages of Salt's scripts, apt, dnf and zypper.
var causes = []cause{
	{output: regexp.MustCompile(`Option does not exist|Too many arguments\.|options are only allowed before install arguments|Installation type ".*" is not known|Don't pass a |pip based installations were not allowed|(directory|archive) .* does not exist\.`),
		text: "The script refused its arguments; correct bootstrap_args.", portableCannotHelp: true},
	{output: regexp.MustCompile(`Unknown (stable|onedir) version`),
		text: "The script does not know that version; set salt_version to 3006 or newer, or use a newer script.", portableCannotHelp: true},
	{output: regexp.MustCompile(`Salt requires root privileges`),
		text: "The script needs root's rights; remove disable_sudo, or log in as root."},
	{output: regexp.MustCompile(`End of life distributions are not supported|No (dependencies )?installation function found|ERROR: (\S+|Versions lower than .*) not supported\.|You can try git installation mode`),
		text: "The script does not support this system; start from a newer image, or install Salt in an earlier provisioner."},
	{output: regexp.MustCompile(`No space left on device|You don't have enough free space|more space needed on the`),
		text: "The guest's disk is full; make it larger.", portableCannotHelp: true},
	{output: regexp.MustCompile(`Neither curl nor wget is installed|(curl|wget): (command )?not found`),
		text: "The script needs curl or wget in the guest; install one in an earlier provisioner."},
	{output: regexp.MustCompile(`dpkg process is taking too long|System management is locked`),
		text: "Another program kept the package manager's lock; wait for it in an earlier provisioner.", portableCannotHelp: true},
	{output: regexp.MustCompile(`failed to download to|Temporary failure resolving|Could not resolve|Could not connect to|Unable to connect to|Failed to fetch|Failed to download metadata|Curl error|Network is unreachable`),
		text: "The guest could not reach Salt's site or a package repository; give it a network, or a proxy in environment_vars."},
	{output: regexp.MustCompile(`salt\.repo already exists, ignoring salt version`),
		text: `The guest has a salt.repo that may not offer this version; bootstrap_args = "-F" replaces it.`},
	{output: regexp.MustCompile(`Unable to locate package|has no installation candidate|Unable to find a match|No matching Packages`),
		text: "The guest's repositories lack a package that the script installs; add a repository that has it, or change salt_version."},
}

const offerPortable = `install_method = "portable" needs no network or packages in the guest, and leaves no Salt in the image.`

// waitingForApt is part of a line that the script prints every second.
const waitingForApt = "Aware of the lock. Patiently waiting"

// Output follows what a bootstrap script prints, in order to explain its failure.
type Output struct {
	seen map[*regexp.Regexp]bool
	// waiting is whether the last line shown was waitingForApt. The script repeats that line and the one
	// before it, beforeWait, for as long as it waits, and we show them only once.
	waiting    bool
	beforeWait string
}

// Add takes a line of the script's output, and returns what to show of it, which may be nothing.
func (o *Output) Add(line string) string {
	if o.seen == nil {
		o.seen = map[*regexp.Regexp]bool{}
	}
	for _, c := range causes {
		o.seen[c.output] = o.seen[c.output] || c.output.MatchString(line)
	}
	// A progress bar rewrites its line after each carriage return.
	line = strings.TrimRight(line, " \t\r")
	line = line[strings.LastIndex(line, "\r")+1:]
	waits := strings.Contains(line, waitingForApt)
	if line == "" || o.waiting && (waits || line == o.beforeWait) {
		return ""
	}
	if o.waiting = waits; !waits {
		o.beforeWait = line
	}
	return line
}

// Explain adds the likely cause to a failed installation's error, and offers portable Salt where that would work.
func (o *Output) Explain(failure error, p Platform) error {
	if o.seen == nil {
		return failure
	}
	for _, c := range causes {
		if !o.seen[c.output] {
			continue
		}
		if failure = fmt.Errorf("%w\n%s", failure, c.text); c.portableCannotHelp {
			return failure
		}
		break
	}
	// Salt's archives need glibc, which Alpine lacks.
	if _, err := archiveSuffix(p); err != nil || p.like("alpine") {
		return failure
	}
	return fmt.Errorf("%w\n%s", failure, offerPortable)
}
