package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv/randomtree"
)

func init() { commands["random-trees"] = randomTrees }

// randomTrees is `random-trees FOLDER EXTRA SEED...`. For each seed it writes the SLS treeSEED, whose states write to /out/SEED.
// EXTRA is the YAML of one more state for a random place in each, in which SEED stands for the seed.
func randomTrees(ts *testscript.TestScript, _ bool, args []string) {
	folder := ts.MkAbs(args[0])
	ts.Check(os.MkdirAll(folder, 0o755))
	for _, word := range args[2:] {
		seed, err := strconv.ParseUint(word, 10, 64)
		ts.Check(err)
		extra := strings.ReplaceAll(args[1], "SEED", word) + "\n"
		tree := randomtree.Generate(seed, randomtree.Options{Name: "tree" + word, Folder: "/out/" + word, Extra: extra})
		ts.Logf("%s", randomtree.Show(tree))
		for name, text := range tree {
			ts.Check(os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644))
		}
	}
}
