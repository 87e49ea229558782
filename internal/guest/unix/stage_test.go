package unix

import (
	"fmt"
	"strings"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/job"
)

func TestWhereAFolderWithASpaceIsRefused(t *testing.T) {
	for _, c := range []struct {
		connType, tempDir string
		terminal          bool
		want              string
	}{
		{"ssh", "/a b", true, "<nil>"},
		{"docker", "/a b", false, "<nil>"},
		{"", "", false, "<nil>"},
		{"docker", "/a b", true, `temp_config_dir: with a terminal, this builder cannot upload to "/a b"`},
		{"docker", "", false, `docker cannot upload to its working folder "/a b"`},
	} {
		s := Stage{conn: &guest.Conn{Type: c.connType}, needs: job.Needs{TempDir: c.tempDir}, terminal: c.terminal}
		if got := fmt.Sprint(s.checkUploadsTo("/a b")); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
		if err := s.checkUploadsTo("/a"); err != nil {
			t.Errorf("%+v: without a space, got %v", c, err)
		}
	}
}
