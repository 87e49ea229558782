package installer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/fetch"
)

const maxScriptSize = 16 << 20

var (
	shellShebang  = regexp.MustCompile(`^#!.*[/ ](ba|da)?sh\s`)
	scriptVersion = regexp.MustCompile(`(?m)^__ScriptVersion="([\d.]+)"`)
)

// needsExactReleaseOnArch reports whether a file is one of Salt's scripts from before 2026.09.28.
// On Arch Linux, those put a series such as 3007 into a download URL that exists only for exact releases.
func needsExactReleaseOnArch(file string) bool {
	script, _ := os.ReadFile(file) // The upload reports a file that cannot be read.
	match := scriptVersion.FindSubmatch(script)
	return match != nil && string(match[1]) < "2026.09.28"
}

// writeShell removes the byte order mark and the CRLF line ends that Windows editors and Git add, since sh cannot read them.
func writeShell(_ context.Context, src, dst string) error {
	script, err := readScript(src)
	if err != nil {
		return err
	}
	script = bytes.ReplaceAll(bytes.TrimPrefix(script, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
	switch {
	case bytes.HasPrefix(script, []byte("\xff\xfe")), bytes.HasPrefix(script, []byte("\xfe\xff")):
		return errors.New("the script is saved as UTF-16, which sh cannot read; save it as UTF-8")
	case !bytes.Contains(script, []byte("\n")) && bytes.Contains(script, []byte("\r")):
		return errors.New("the script's lines end in CR alone, which sh cannot read; save it with LF")
	case bytes.HasPrefix(script, []byte("<#")):
		return errors.New("this is a PowerShell script, but the guest is not Windows; use bootstrap-salt.sh")
	}
	return os.WriteFile(dst, script, 0o666)
}

func writePowerShell(_ context.Context, src, dst string) error {
	script, err := readScript(src)
	if err != nil {
		return err
	}
	if shellShebang.Match(script) {
		return errors.New("this is a shell script, but the guest is Windows; use bootstrap-salt.ps1")
	}
	return os.WriteFile(dst, script, 0o666)
}

func readScript(file string) ([]byte, error) {
	head, err := fetch.Head(file)
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(http.DetectContentType(head), "text/plain") {
		return nil, errors.New(`this is not a script; for Salt's onedir archive, set install_method = "portable"`)
	}
	if info, err := os.Stat(file); err == nil && info.Size() > maxScriptSize {
		return nil, fmt.Errorf("the script is larger than the limit of %d MiB", maxScriptSize>>20)
	}
	return os.ReadFile(file)
}
