//go:build unix

package laws

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/engine"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/run"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/run/mask"
)

// block has the options of a provisioner block.
type block struct {
	Passes, Reboots, Retries int
	Verify, KeepOnFailure    bool
}

// outcome is what a build has left.
type outcome struct {
	green bool
	// files has NAME: CONTENT for each file that the states have written, and states has each one's status in the report.
	files, states []string
	output        string
	// calls is how many state functions have run.
	calls int
}

type console struct{ strings.Builder }

func (c *console) Say(text string)   { c.WriteString(text + "\n") }
func (c *console) Error(text string) { c.WriteString(text + "\n") }

// load replaces the state tree. In its files, OUT stands for the folder that the states write to.
func (g *folderGuest) load(tree map[string]string) {
	g.empty("tree")
	for name, text := range tree {
		g.write("tree", map[string][]byte{name: []byte(strings.ReplaceAll(text, "OUT", g.path("out")))})
	}
}

// build applies the tree in a fresh guest, and tries again as Packer does for max_retries.
func (g *folderGuest) build(b block, d disturbance) outcome {
	g.empty("out")
	g.write("", map[string][]byte{"calls": nil})
	g.disturbance = d
	plan := engine.Plan{
		MaxPasses: max(b.Passes, 1), MaxReboots: b.Reboots, VerifyIdempotent: b.Verify, KeepOnFailure: b.KeepOnFailure,
		CanReboot: true, StartRetryTimeout: time.Minute,
	}
	var (
		e     engine.Engine
		shown console
		got   outcome
	)
	for attempt := 0; attempt <= b.Retries && !got.green; attempt++ {
		g.output = run.New(&shown, run.Options{Masker: &mask.Masker{}, ReportFile: g.path("report.json")})
		verdict := e.Run(g.t.Context(), plan, g, g.output)
		got.green = verdict == nil
		shown.Say(fmt.Sprint("Verdict: ", verdict))
	}
	got.output, got.calls = shown.String(), len(g.read("calls"))

	var report struct {
		States []struct{ ID, Function, Status string }
	}
	g.must(json.Unmarshal([]byte(g.read("report.json")), &report))
	for _, state := range report.States {
		got.states = append(got.states, state.ID+" "+state.Function+" "+state.Status)
	}
	entries, err := os.ReadDir(g.path("out"))
	g.must(err)
	for _, entry := range entries {
		got.files = append(got.files, entry.Name()+": "+strings.Join(strings.Fields(g.read("out/"+entry.Name())), " "))
	}
	return got
}

func (g *folderGuest) read(name string) string {
	content, err := os.ReadFile(g.path(name))
	g.must(err)
	return string(content)
}

// filesWithout returns the files whose names start with none of the prefixes.
func (o outcome) filesWithout(prefixes ...string) []string {
	return slices.DeleteFunc(slices.Clone(o.files), func(file string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(file, prefix) })
	})
}

func (o outcome) String() string {
	return o.output + "Files:\n  " + strings.Join(o.files, "\n  ")
}
