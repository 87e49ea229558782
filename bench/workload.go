package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// output is the guest's folder that the states fill.
const output = "/etc/bench"

// formulaFiles is about how many files a formula has.
const formulaFiles = 48

// workload describes a state tree and its pillar. The same values give the same bytes.
type workload struct {
	// formulas replaces all other states with those of formulas.go.
	formulas bool
	// services each have four states, with a map.jinja, a template and pillar data.
	services int
	// managed is a number of plain file.managed states, each with a salt:// source of its own.
	managed int
	// files is the number of files in the state tree. It is padded to that number with small files that no state uses.
	files int
	// flat keeps each formula in one folder instead of five.
	flat bool
	// blob is the size of one more file, which does not compress.
	blob int64
	// command is run by one more state.
	command string
	// pillarLength is the length of the inline pillar's value "big", which one more state writes to a file.
	pillarLength int
	// packages is a number of pkg.installed states, each for a real Debian package. The guest is then on a real disk.
	packages int
	// packageFiles puts a file.managed state after each of them.
	packageFiles bool
	// pinned gives each of them a version.
	pinned bool
}

// typical resembles a real tree: a few formulas, with many more files than one run uses.
var typical = workload{services: 9, files: 430}

func (w workload) key() string {
	return fmt.Sprintf("trees-%x", sha256.Sum256(fmt.Append(nil, w)))
}

const serviceStates = `{% from "NAME/map.jinja" import service with context %}
NAME-folder:
  file.directory:
    - name: {{ service.folder }}
    - makedirs: True
NAME-config:
  file.managed:
    - name: {{ service.folder }}/service.conf
    - source: salt://NAME/service.conf.jinja
    - template: jinja
    - context:
        port: {{ service.port }}
    - require:
      - file: NAME-folder
NAME-notice:
  file.managed:
    - name: {{ service.folder }}/notice
    - source: salt://NAME/notice
    - mode: "0640"
NAME-reload:
  cmd.run:
    - name: echo reloaded >{{ service.folder }}/stamp
    - onchanges:
      - file: NAME-config
`

const serviceMap = `{% set service = salt["grains.filter_by"]({
    "Debian": {"folder": "` + output + `/NAME", "port": 80},
    "RedHat": {"folder": "/opt/NAME", "port": 80},
}, merge=salt["pillar.get"]("NAME")) %}
`

const serviceTemplate = `port = {{ port }}
{% for user in pillar["users"] %}allow = {{ user }}
{% endfor %}`

// contents returns the host's files, and those that the states must leave in the guest's output folder.
func (w workload) contents() (host, guest map[string]string) {
	if w.formulas {
		return formulaContents()
	}
	host, guest = map[string]string{}, map[string]string{}
	random := rand.New(rand.NewPCG(1, 2))
	top, pillar := "base:\n  '*':\n", "users: [ann, bob]\n"

	for i := range w.services {
		name, notice := fmt.Sprintf("service%d", i), text(random)
		top += "    - " + name + "\n"
		pillar += fmt.Sprintf("%s: {port: %d}\n", name, 8000+i)
		host["salt/"+name+"/init.sls"] = strings.ReplaceAll(serviceStates, "NAME", name)
		host["salt/"+name+"/map.jinja"] = strings.ReplaceAll(serviceMap, "NAME", name)
		host["salt/"+name+"/service.conf.jinja"] = serviceTemplate
		host["salt/"+name+"/notice"] = notice
		guest[name+"/service.conf"] = fmt.Sprintf("port = %d\nallow = ann\nallow = bob\n", 8000+i)
		guest[name+"/notice"] = notice
		guest[name+"/stamp"] = "reloaded\n"
	}
	if w.managed > 0 {
		top += "    - managed\n"
	}
	for i := range w.managed {
		name := fmt.Sprintf("file%d", i)
		guest[name] = text(random)
		host["salt/managed/files/"+name] = guest[name]
		host["salt/managed/init.sls"] += fmt.Sprintf("%s/%s:\n  file.managed:\n    - source: salt://managed/files/%[2]s\n    - makedirs: True\n", output, name)
	}
	if w.command != "" {
		top += "    - command\n"
		host["salt/command.sls"] = fmt.Sprintf("command:\n  cmd.run:\n    - name: %q\n", w.command)
	}
	if w.pillarLength > 0 {
		top += "    - length\n"
		host["salt/length.sls"] = output + "/length:\n  file.managed:\n    - contents: '{{ pillar.big | length }}'\n"
		guest["length"] = fmt.Sprintln(w.pillarLength)
	}
	if w.packages > 0 {
		top += "    - packages\n"
	}
	for i := 0; w.packageFiles && i < w.packages; i++ {
		guest[fmt.Sprintf("package%d", i)] = "configured\n"
	}
	host["salt/top.sls"] = top
	folders := []string{"files/", "config/", "package/", "test/", ""}
	if w.flat {
		folders = []string{""}
	}
	formulas := (w.files + formulaFiles - 1) / formulaFiles
	for i := 0; len(host) < w.files; i++ {
		part := i / formulas
		host[fmt.Sprintf("salt/service%d/%spart%d.sls", i%formulas, folders[part%len(folders)], part)] = text(random)
	}
	host["pillar/top.sls"], host["pillar/site.sls"] = "base:\n  '*': [site]\n", pillar
	return host, guest
}

// text returns about a kilobyte of settings.
func text(random *rand.Rand) string {
	words := strings.Fields("listen user group path level timeout worker cache limit server socket backup")
	var out strings.Builder
	for range 5 + random.IntN(80) {
		fmt.Fprintf(&out, "%s_%s: %d\n", words[random.IntN(len(words))], words[random.IntN(len(words))], random.IntN(1e6))
	}
	return out.String()
}

// write makes the folders salt and pillar in dir.
func (w workload) write(dir string) error {
	host, _ := w.contents()
	packages, err := w.packageNames()
	if err != nil {
		return err
	}
	if packages != nil {
		if host["salt/packages.sls"], err = w.packageStates(packages); err != nil {
			return err
		}
	}
	for name, content := range host {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			return err
		}
	}
	if w.blob == 0 {
		return nil
	}
	file, err := os.Create(filepath.Join(dir, "salt", "blob"))
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, rand.NewChaCha8([32]byte{}), w.blob)
	// Otherwise the kernel would write it out during a timed run.
	return errors.Join(err, file.Sync(), file.Close())
}
