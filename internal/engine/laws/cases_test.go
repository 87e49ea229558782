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
		block: block{Reboots: 1}, disturbance: disturbance{1, rebootsAfterwards}, log: "6.12 compat",
		says: "After the reboot, Jinja has added or changed: headers-6.12",
		main: `
{% set kernel = "6.12" if salt['file.file_exists']('OUT/kernel') else "6.1" %}
OUT/kernel: {file.managed: [contents: x]}
headers-{{ kernel }}: {cmd.run: [name: LOG({{ kernel }})]}
{% if kernel == "6.1" %}
LOG(compat): {cmd.run: [require: [headers-{{ kernel }}]]}
{% endif %}`,
	},
	"the other branch of an if is no new name": {
		block: block{Reboots: 1}, disturbance: disturbance{1, rebootsAfterwards}, log: "init upgrade",
		main: `
{% if not salt['file.file_exists']('OUT/app') %}
OUT/app: {file.managed: [contents: x]}
init-db: {cmd.run: [name: LOG(init)]}
{% else %}
upgrade-db: {cmd.run: [name: LOG(upgrade)]}
{% endif %}`,
	},
	"a finished state does not run again under its old name": {
		block: block{Retries: 1}, log: "changed-1 watched-1 changed-2 watched-2",
		main: `
{% set v = 2 if salt['file.file_exists']('OUT/conf') else 1 %}
OUT/conf: {file.managed: [contents: v{{ v }}]}
changed: {cmd.run: [name: LOG(changed-{{ v }}), onchanges: [OUT/conf]]}
watched: {cmd.wait: [name: LOG(watched-{{ v }}), watch: [OUT/conf]]}
other: {cmd.run: [name: FLAKY]}`,
	},
	"a new name in each pass does not trigger a state again": {
		block: block{Passes: 3}, log: "watch id listen", says: "Settled: pass 2",
		main: `
{% set now = None | strftime("%s%f") %}
OUT/conf: {file.managed: [contents: x]}
watches: {cmd.wait: [name: 'LOG(watch) # {{ now }}', watch: [OUT/conf]]}
listens: {cmd.wait: [name: 'LOG(listen) # {{ now }}', listen: [OUT/conf]]}
'LOG(id) # {{ now }}': {cmd.run: [onchanges: [OUT/conf]]}`,
	},
	"the changes of a state stay pending under its new name": {
		block: block{Passes: 4}, log: "reloaded", says: "Settled: pass 3",
		main: `
conf: {cmd.run: [name: 'touch OUT/conf # {{ None | strftime("%s%f") }}', creates: OUT/conf]}
reload: {cmd.run: [name: 'test -e OUT/.tried || ! touch OUT/.tried && LOG(reloaded)', onchanges: [conf]]}`,
	},
	"a reboot does not report the changes of a failed try a second time": {
		block: block{Passes: 4, Reboots: 1}, disturbance: disturbance{4, rebootsAfterwards}, log: "triggered",
		main: `
OUT/conf: {file.append: [text: x, makedirs: true, check_cmd: [FLAKY]]}
LOG(triggered): {cmd.run: [onchanges: [OUT/conf], require: [OUT/conf]]}
last: test.succeed_without_changes`,
	},
	"a check that fails until Jinja can see the first pass's work does not keep the build red": {
		block: block{Passes: 3}, log: "configured",
		main: `
OUT/tool: {file.managed: [contents: x]}
{% if salt['file.file_exists']('OUT/tool') %}
LOG(configured): {cmd.run: [creates: OUT/log]}
{% else %}
tool-missing: {test.fail_without_changes: [failhard: true]}
{% endif %}`,
	},
	"work that keeps failing keeps the build red, though Jinja leaves it out": {
		block: block{Passes: 2}, log: "tried tried", red: true, says: "its work was still to be done",
		main: `
{% if not salt['file.file_exists']('OUT/log') %}
LOG(tried); false: cmd.run
{% endif %}`,
	},
	"an iterator from a Python SLS file reaches its state unread": {
		log: "A B",
		main: `#!py
def run():
    arguments = {"source": "salt://inner.sls", "template": "jinja", "context": {"users": map(str.upper, "ab")}}
    return {"OUT/log": {"file.managed": [{name: value} for name, value in arguments.items()]}}`,
		inner: `{{ users | join(" ") }}`,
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

func TestCasesOnEachSalt(t *testing.T) {
	t.Parallel()
	testenv.EachSalt(t, func(t *testing.T, _ int, series string) {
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
