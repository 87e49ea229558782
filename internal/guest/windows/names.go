package windows

import (
	"context"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/tree"
)

var (
	forbidden = regexp.MustCompile(`[\x00-\x1f<>:"\\|?*]`)
	device    = regexp.MustCompile(`(?i)^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\.|$)`)
	// volume matches a drive or a share, written with forward slashes.
	volume = regexp.MustCompile(`^([A-Za-z]:|//[^/]+/[^/]+)`)
)

// nameProblem says why Windows cannot give a file this name, or nothing if it can.
func nameProblem(name string) string {
	switch {
	case !utf8.ValidString(name):
		return "is not UTF-8"
	case forbidden.MatchString(name):
		return fmt.Sprintf("holds %q", forbidden.FindString(name))
	case strings.HasSuffix(name, "."), strings.HasSuffix(name, " "):
		return "ends in a dot or a space"
	case device.MatchString(name):
		return "is that of a device"
	}
	return ""
}

// pack writes the trees as a zip, unless Windows cannot hold them.
func pack(trees *tree.Tree, ctx context.Context, out io.Writer) (string, error) {
	seen := map[string]string{}
	return trees.WriteZip(ctx, out, func(name string) error {
		if why := nameProblem(path.Base(name)); why != "" {
			return fmt.Errorf("%q cannot exist on Windows, as its name %s; rename it or list it in exclude", name, why)
		}
		folded := strings.ToUpper(name)
		if other, taken := seen[folded]; taken {
			return fmt.Errorf("%q and %q differ only in case, which Windows ignores; rename one or list it in exclude", other, name)
		}
		seen[folded] = name
		return nil
	})
}

// splitVolume returns a path's drive or share, if any, and the rest, with forward slashes.
func splitVolume(name string) (string, string) {
	name = strings.ReplaceAll(name, `\`, "/")
	start := volume.FindString(name)
	return start, name[len(start):]
}

// absolute reads a path as Windows would, and ~ as PowerShell would. The result has forward slashes, and none at its end.
func absolute(name, cwd, home string) string {
	if name == "" {
		return ""
	}
	start, rest := splitVolume(name)
	switch {
	case start != "":
	case rest == "~" || strings.HasPrefix(rest, "~/"):
		start, rest = splitVolume(home + rest[1:])
	case strings.HasPrefix(rest, "/"):
		start, _ = splitVolume(cwd)
	default:
		start, rest = splitVolume(strings.TrimRight(cwd, `\/`) + "/" + rest)
	}
	return start + strings.TrimSuffix(path.Clean("/"+rest), "/")
}

// within reports whether name is folder or lies below it.
func within(name, folder string) bool {
	return strings.HasPrefix(strings.ToUpper(name)+"/", strings.ToUpper(folder)+"/")
}
