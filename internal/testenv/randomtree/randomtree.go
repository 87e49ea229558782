// Package randomtree makes small state trees from a seed, for the tests of reboots, passes and retries.
//
// Each state writes at most one file, named after its id, and each command also adds its id to the file log. A command
// writes the same each time that it runs, and copies the files that trigger it. So the files show work that was missed
// or came too early, and the log shows work that was done twice.
package randomtree

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
)

// Handler starts the id of each state that has an onfail requisite. No other state depends on such a state.
const Handler = "handler"

// Options say where a tree goes, and what it may hold.
type Options struct {
	// Name is the tree's SLS name, and a part of each id. Folder is where its states write.
	Name, Folder string
	// MayFail allows states that always fail.
	MayFail bool
	// Extra is the YAML of one more state, which goes to a random place.
	Extra string
}

type kind int

const (
	file kind = iota
	quiet
	command
	waiter
	setenv
	accumulator
	nested
	failing
)

// link is a requisite, written in the state that has it.
type link struct {
	keyword string
	to      *state
}

type state struct {
	id    string
	kind  kind
	links []link
	// copies are the files that trigger a command, and variables are the environment variables that it requires.
	copies, variables []string
	triggered         bool
	failhard          bool
	// once is whether Jinja leaves the state out as soon as the first of these states has run.
	once bool
}

type generator struct {
	*rand.Rand
	Options
	files map[string]string
}

// Generate returns the files of a tree by their names.
func Generate(seed uint64, options Options) map[string]string {
	g := generator{Rand: rand.New(rand.NewPCG(seed, 0)), Options: options, files: map[string]string{}}
	kinds := []kind{file, file, file, quiet, command, command, command, waiter, waiter, setenv, accumulator, accumulator}
	if seed%4 == 0 {
		// Salt loads all its modules again for a nested run, which is slow.
		kinds = append(kinds, nested, nested)
	}
	if g.MayFail {
		kinds = append(kinds, failing)
	}
	g.sls(g.Name, 5+g.IntN(4), kinds, g.Extra)
	return g.files
}

// Show returns a tree as text, for the message of a test that fails.
func Show(files map[string]string) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(&text, "-- %s --\n%s", name, files[name])
	}
	return text.String()
}

func pick[T any](g generator, items ...T) T { return items[g.IntN(len(items))] }

func (g generator) sls(name string, size int, kinds []kind, extra string) {
	var states []*state
	for i := range size {
		s := &state{id: fmt.Sprintf("%s_%d", name, i), kind: pick(g, kinds...), failhard: g.IntN(8) == 0}
		if i == 0 {
			s.kind = file
		}
		g.connect(s, slices.DeleteFunc(slices.Clone(states), func(s *state) bool { return strings.HasPrefix(s.id, Handler) }))
		states = append(states, s)
	}

	var parts []string
	if first := g.IntN(size); states[first].kind == file {
		parts = append(parts, fmt.Sprintf("{%% set first_time = not salt['file.file_exists'](%q) %%}\n", g.path(states[first].id)))
		for _, s := range states[first:min(size, first+1+g.IntN(4))] {
			s.once = true
		}
	}
	for _, s := range states {
		parts = append(parts, g.yaml(s, name))
	}
	parts = slices.Insert(parts, g.IntN(len(parts)+1), extra)
	if slices.ContainsFunc(states, func(s *state) bool { return s.kind == accumulator }) {
		g.files[name+".jinja"] = "{{ accumulator | default({}) | dictsort }}\n"
		parts = append(parts, fmt.Sprintf("%s_sum:\n  file.managed:\n    - name: %s\n    - source: salt://%[1]s.jinja\n    - template: jinja\n", name, g.path(name+"_sum")))
	}
	g.files[name+".sls"] = strings.Join(parts, "")
}

// connect gives a state requisites on some of the earlier ones.
func (g generator) connect(s *state, earlier []*state) {
	if len(earlier) == 0 || s.kind == accumulator {
		return
	}
	trigger := ""
	switch s.kind {
	case waiter:
		trigger = pick(g, "watch", "watch_any", "listen")
	case command:
		trigger = pick(g, "", "", "onchanges", "onchanges", "onchanges_any", "onfail", "onfail_any", "onfail_all")
	case quiet, nested, file:
		trigger = pick(g, "", "", "", "onchanges", "watch")
	}
	if strings.HasPrefix(trigger, "onfail") {
		s.id = Handler + s.id
	}
	s.triggered = trigger != ""
	for _, source := range g.some(earlier, 1+g.IntN(2)) {
		if s.triggered {
			g.link(s, trigger, source)
		}
		if s.triggered && source.kind == file {
			s.copies = append(s.copies, g.path(source.id))
		}
	}
	keyword := pick(g, "require", "require", "require_any")
	for _, source := range g.some(earlier, g.IntN(3)) {
		g.link(s, keyword, source)
	}
	for _, source := range earlier {
		if source.kind == setenv {
			g.link(s, "require", source)
			s.variables = append(s.variables, source.id)
		}
	}

	last := earlier[len(earlier)-1]
	isLinked := slices.ContainsFunc(s.links, func(l link) bool { return l.to == last }) || len(last.links) > 0
	switch {
	case s.kind != file || isLinked:
	case last.kind == file:
		g.link(s, "use", last)
	case last.kind == command && !last.triggered:
		last.triggered = true
		g.link(last, "prereq", s)
	}
}

func (g generator) some(states []*state, count int) []*state {
	var chosen []*state
	for _, at := range g.Perm(len(states))[:min(count, len(states))] {
		chosen = append(chosen, states[at])
	}
	return chosen
}

// link writes a requisite in the state itself or, in its _in form, in the other one.
func (g generator) link(s *state, keyword string, to *state) {
	if strings.Contains(keyword, "_") || g.IntN(5) < 3 {
		s.links = append(s.links, link{keyword, to})
	} else {
		to.links = append(to.links, link{keyword + "_in", s})
	}
}

func (g generator) path(id string) string { return path.Join(g.Folder, id) }

var functions = map[kind]string{
	file: "file.managed", quiet: "test.succeed_without_changes", command: "cmd.run", waiter: "cmd.wait", setenv: "environ.setenv",
	accumulator: "file.accumulated", nested: "module.run", failing: "test.configurable_test_state",
}

func (g generator) yaml(s *state, sls string) string {
	text := fmt.Sprintf("%s:\n  %s:\n", s.id, functions[s.kind])
	for _, argument := range g.arguments(s, sls) {
		text += "    - " + argument + "\n"
	}
	var fixed []string
	if s.kind == accumulator {
		fixed = []string{"file: " + sls + "_sum"}
	}
	always := slices.DeleteFunc(slices.Clone(s.links), func(l link) bool { return l.to.once })
	switch {
	case s.once:
		return "{% if first_time %}\n" + text + requisites(s.links, fixed) + "{% endif %}\n"
	case len(always) < len(s.links):
		return text + "{% if first_time %}\n" + requisites(s.links, fixed) + "{% else %}\n" + requisites(always, fixed) + "{% endif %}\n"
	}
	return text + requisites(s.links, fixed)
}

func (g generator) arguments(s *state, sls string) []string {
	arguments := []string{"name: " + s.id}
	switch s.kind {
	case file:
		arguments = []string{"name: " + g.path(s.id), "contents: " + s.id}
	case command, waiter:
		words := append([]string{s.id}, s.variables...)
		arguments = []string{fmt.Sprintf("name: (echo %s; cat /dev/null %s) >%s 2>&1; echo %s >>%s", strings.Join(words, " $"), strings.Join(s.copies, " "), g.path(s.id), s.id, g.path("log"))}
		if !s.triggered {
			arguments = append(arguments, "creates: "+g.path(s.id))
		}
	case setenv:
		arguments = append(arguments, "value: set")
	case accumulator:
		arguments = []string{"name: lines", "filename: " + g.path(sls+"_sum"), "text: " + s.id}
	case nested:
		inner := strings.TrimPrefix(s.id, Handler) + "in"
		g.sls(inner, 3, []kind{file, command, waiter}, "")
		arguments = append(arguments, "state.sls: [mods: "+inner+"]")
	case failing:
		arguments = append(arguments, "result: false", fmt.Sprint("changes: ", g.IntN(2) == 0))
	}
	if s.failhard {
		arguments = append(arguments, "failhard: true")
	}
	return arguments
}

// requisites returns the links as arguments. requiredIn are further items for require_in.
func requisites(links []link, requiredIn []string) string {
	items := map[string][]string{"require_in": requiredIn}
	for _, l := range links {
		module, _, _ := strings.Cut(functions[l.to.kind], ".")
		items[l.keyword] = append(items[l.keyword], module+": "+l.to.id)
	}
	text := ""
	for _, keyword := range slices.Sorted(maps.Keys(items)) {
		if len(items[keyword]) > 0 {
			text += fmt.Sprintf("    - %s: [%s]\n", keyword, strings.Join(items[keyword], ", "))
		}
	}
	return text
}
