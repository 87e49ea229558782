package saltcloudmap

import (
	"strings"
	"testing"
)

func TestConfigure(t *testing.T) {
	for _, c := range []struct {
		configDir, mapFile string
		want               []string
	}{
		{"", "", []string{"config_dir is required", "map_file is required"}},
		{"config.go", ".", []string{`config_dir: "config.go" is not a folder`, `map_file: "." is not a file`}},
		{"{{ nope }}", "salt://a.map", []string{`config_dir: "{{ nope }}" does not exist`, "give a local path"}},
		{"<unknown>", "maps/<unknown>.map", nil},
	} {
		err := new(Datasource).Configure(map[string]any{"config_dir": c.configDir, "map_file": c.mapFile})
		if (err == nil) != (c.want == nil) {
			t.Fatalf("%+v gave %v", c, err)
		}
		for _, want := range c.want {
			if !strings.Contains(err.Error(), want) {
				t.Errorf("%+v gave %v", c, err)
			}
		}
	}
}
