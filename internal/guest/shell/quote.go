// Package shell writes text for a POSIX shell, and reads the shell text that users write.
package shell

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Quote returns one word that a POSIX shell reads back as text, which must hold no NUL.
func Quote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Assign returns one assignment a line, sorted by name.
func Assign(variables map[string]string) string {
	var script strings.Builder
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		script.WriteString(name + "=" + Quote(variables[name]) + "\n")
	}
	return script.String()
}

// Flag spells a boolean for `[ "$name" ]`.
func Flag(on bool) string {
	if on {
		return "1"
	}
	return ""
}

// maxWord keeps each word of a command below the 1,024 bytes that the oldest csh accepts.
const maxWord = 1000

// Inline returns a command line that runs script under sh, with /dev/null as its input.
//
// The script travels as arguments of printf, in which every character that means
// something to a shell is an octal escape. So it survives any login shell and
// the chroot and lxd communicators, which expand commands on the host, and
// cmd.exe and PowerShell only report an unknown command. Packer logs the line:
// the script must hold no secret.
func Inline(script string) string {
	var line strings.Builder
	line.WriteString("printf %b '")
	wordStart := line.Len()
	// The braces make sh read the whole script before it runs any of it.
	for _, c := range []byte("{\n" + script + "\n} </dev/null\n") {
		if line.Len()-wordStart > maxWord {
			line.WriteString("' '")
			wordStart = line.Len()
		}
		switch {
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', '0' <= c && c <= '9', strings.IndexByte(" _./=-,:+{}[]", c) >= 0:
			line.WriteByte(c)
		case c == '\n':
			line.WriteString(`\n`)
		default:
			fmt.Fprintf(&line, `\0%03o`, c)
		}
	}
	line.WriteString("' | sh")
	return line.String()
}
