//go:build unix

package laws

import (
	"slices"
	"strings"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

// In the trees below, LOG(word) is a command that adds the word to the file log, and FLAKY is one that fails once.
var shorthands = strings.NewReplacer("LOG(", "echo >>OUT/log $(echo ", "FLAKY", "'test -e OUT/.tried || ! touch OUT/.tried'")

// The random trees compare two runs. These cases state the right value, and cover what those trees lack.
var cases = map[string]struct {
	block
	disturbance
	main, inner string
	// log is the content of that file. says is a part of the output, and red whether the build fails.
	log, says string
	red       bool
}{
	"an accumulator outlasts a reboot": {
		block: block{Reboots: 1}, disturbance: disturbance{1, rebootsAfterwards}, log: "one two",
		main: `
one: {file.accumulated: [name: all, filename: OUT/log, text: one, require_in: [file: OUT/log]]}
two: {file.accumulated: [name: all, filename: OUT/log, text: two, require_in: [file: OUT/log]]}
OUT/log: {file.managed: [source: "salt://inner.sls", template: jinja]}`,
		inner: `{{ accumulator.all | join(" ") }}`,
	},
	"a command that is cut off triggers others, though its creates skips it afterwards": {
		block: block{Reboots: 1}, disturbance: disturbance{1, isCutOff}, log: "triggered",
		main: `
touch OUT/did: {cmd.run: [creates: OUT/did]}
LOG(triggered): {cmd.run: [onchanges: [touch OUT/did]]}`,
	},
	"a listener runs although Jinja leaves its trigger out after the reboot": {
		block: block{Reboots: 1}, disturbance: disturbance{1, rebootsAfterwards}, log: "heard",
		main: `
{% if not salt['file.file_exists']('OUT/conf') %}
OUT/conf: {file.managed: [contents: x, listen_in: [cmd: hears]]}
{% endif %}
hears: {cmd.wait: [name: LOG(heard)]}`,
	},
	"a state that Jinja renames after the reboot runs under its new name alone": {
		block: block{Reboots: 1}, disturbance: disturbance{1, rebootsAfterwards}, log: "new",
		says: "After the reboot, Jinja has added or changed: headers-new",
		main: `
{% set kernel = "new" if salt['file.file_exists']('OUT/kernel') else "old" %}
OUT/kernel: {file.managed: [contents: x]}
headers-{{ kernel }}: {cmd.run: [name: LOG({{ kernel }})]}`,
	},
	"a watcher that has failed runs again in the next pass, and then no more": {
		block: block{Passes: 4}, log: "reloaded", says: "Settled: pass 3",
		main: `
OUT/conf: {file.managed: [contents: x]}
reload: {cmd.wait: [name: 'test -e OUT/.tried || ! touch OUT/.tried && LOG(reloaded)', watch: [OUT/conf]]}`,
	},
	"a watcher that keeps failing keeps the build red": {
		block: block{Passes: 2, Retries: 1}, log: "tried tried tried tried", red: true,
		main: `
OUT/conf: {file.managed: [contents: x]}
reload: {cmd.wait: [name: LOG(tried); false, watch: [OUT/conf]]}`,
	},
	"a listener that has succeeded does not run again because another has failed": {
		block: block{Retries: 1}, log: "good",
		main: `
OUT/conf: {file.managed: [contents: x]}
good: {cmd.wait: [name: LOG(good), listen: [OUT/conf]]}
bad: {cmd.wait: [name: FLAKY, listen: [OUT/conf]]}`,
	},
	"a triggered state of a nested run is tried again": {
		block: block{Passes: 3}, log: "inner",
		main: `nested: {module.run: [state.sls: [mods: inner]]}`,
		inner: `
OUT/conf: {file.managed: [contents: x]}
migrate: {cmd.run: [name: 'test -e OUT/.tried || ! touch OUT/.tried && LOG(inner)', onchanges: [OUT/conf]]}`,
	},
	"changes that came with a failure trigger others once the state succeeds": {
		block: block{Passes: 3}, log: "triggered",
		main: `
OUT/conf: {file.append: [text: x, makedirs: true, check_cmd: [FLAKY]]}
LOG(triggered): {cmd.run: [onchanges: [OUT/conf]]}`,
	},
	"a state that Jinja adds in the second pass is triggered by a change of the first": {
		block: block{Passes: 3}, log: "triggered", says: "Settled: pass 3",
		main: `
OUT/user: {file.managed: [contents: x]}
{% if salt['file.file_exists']('OUT/user') %}
LOG(triggered): {cmd.run: [onchanges: [OUT/user]]}
{% endif %}`,
	},
	"a failed state that Jinja then leaves out is tried again": {
		block: block{Retries: 1}, log: "second", says: "they run as first rendered: second",
		main: `
{% if not salt['file.file_exists']('OUT/first') %}
OUT/first: {file.managed: [contents: x]}
second: {cmd.run: [name: 'test -e OUT/.tried || ! touch OUT/.tried && LOG(second)']}
{% endif %}`,
	},
	"a failed state that satisfies its own creates stays red": {
		block: block{Passes: 2}, log: "half", red: true, says: "its work may be half done",
		main: `LOG(half); false: {cmd.run: [creates: OUT/log]}`,
	},
	"a failed state whose guard another state satisfies has nothing left to do": {
		block: block{Passes: 3}, log: "tried",
		main: `
LOG(tried); false: {cmd.run: [creates: OUT/done]}
OUT/done: {file.managed: [contents: x]}`,
	},
	"a nested run that its guard skips after a failure stays red": {
		block: block{Passes: 2}, log: "first", red: true, says: "Failed: nested",
		main: `nested: {module.run: [state.sls: [mods: inner], creates: OUT/log]}`,
		inner: `
LOG(first): cmd.run
second: {cmd.run: [name: FLAKY]}`,
	},
	"verify_idempotent sees the variables that the states have set": {
		block: block{Verify: true, Reboots: 1}, disturbance: disturbance{1, rebootsAfterwards}, log: "set", says: "A second run would change nothing",
		main: `
WORD: {environ.setenv: [value: set]}
LOG($WORD): {cmd.run: [creates: OUT/log]}`,
	},
}

func TestCases(t *testing.T) {
	t.Parallel()
	for _, series := range testenv.SaltVersions {
		t.Run(series, func(t *testing.T) {
			t.Parallel()
			g := startGuest(t, series)
			for name, c := range cases {
				g.load(map[string]string{"main.sls": shorthands.Replace(c.main), "inner.sls": shorthands.Replace(c.inner)})
				got := g.build(c.block, c.disturbance)
				if got.green == c.red || !slices.Contains(got.files, "log: "+c.log) || !strings.Contains(got.output, c.says) {
					t.Errorf("%s: want the log %q, red: %v, and the words %q; got:\n%s", name, c.log, c.red, c.says, got)
				}
			}
		})
	}
}
