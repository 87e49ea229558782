package unix

import (
	"embed"
	"regexp"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/shell"
)

//go:embed scripts/*.sh
var scripts embed.FS

var comment = regexp.MustCompile(`(?m)^\t*(#( .*)?)?\n`)

// Script returns a shell script that sets the variables, and then has the named files of the scripts
// folder without their comments. Each file's header lists the variables that it needs after "Given:".
func Script(variables map[string]string, names ...string) string {
	var script strings.Builder
	script.WriteString(shell.Assign(variables))
	for _, name := range names {
		source, err := scripts.ReadFile("scripts/" + name + ".sh")
		if err != nil {
			panic(err)
		}
		script.Write(comment.ReplaceAll(source, nil))
	}
	return script.String()
}
