package run

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/wire"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/run/mask"
)

func TestASecretThatSpansTwoPiecesOfALineIsMasked(t *testing.T) {
	const secret = "hunter2-é"
	masker := &mask.Masker{}
	masker.Add(secret, true)
	path := filepath.Join(t.TempDir(), "log")
	r := New(&console{}, Options{Masker: masker, LogFile: path})
	if err := r.OpenLog(1); err != nil {
		t.Fatal(err)
	}
	want := ""
	// The secret moves across the end of the piece, and across the place up to which that is written at once.
	for _, near := range []int{4000, 4000 - 1024} {
		for before := near - 12; before < near+3; before++ {
			line := []rune(strings.Repeat("x", before) + secret + strings.Repeat("y", 2000) + "\n")
			for _, piece := range [][]rune{line[:4000], line[4000:]} {
				message, _ := json.Marshal(string(piece))
				r.HandleMessage(wire.Details, string(message))
			}
			want += strings.Replace(string(line), secret, mask.Replacement, 1)
		}
	}
	if content, err := os.ReadFile(path); err != nil || !strings.HasSuffix(string(content), want) {
		t.Errorf("%v: got %s", err, strings.NewReplacer("x", "", "y", "").Replace(string(content)))
	}
}
