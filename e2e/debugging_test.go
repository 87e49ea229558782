package e2e

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

func TestDebuggingPageQuotesRealMessages(t *testing.T) {
	var source strings.Builder
	shipped := regexp.MustCompile(`\.(go|sh|ps1|py)$`)
	for _, folder := range []string{"internal", "provisioner", "datasource"} {
		err := filepath.WalkDir(filepath.Join(testenv.Root(), folder), func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !shipped.MatchString(path) || strings.HasSuffix(path, "_test.go") {
				return err
			}
			content, err := os.ReadFile(path)
			source.Write(content)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "debugging.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, messages, _ := bytes.Cut(page, []byte("\n## Messages\n"))
	rows := regexp.MustCompile("(?m)^\\| `([^`]+)` \\|").FindAllSubmatch(messages, -1)
	if len(rows) == 0 {
		t.Fatal("the page quotes no message")
	}
	for _, row := range rows {
		if !strings.Contains(source.String(), string(row[1])) {
			t.Errorf("nothing says %q", row[1])
		}
	}
}
