//go:build unix

package laws

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/engine"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/job"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/wire"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/python"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/run"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/minion"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/result"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/roots"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

// disturbance is what happens to one call of a state function. At counts from 1, over all passes and attempts.
type disturbance struct {
	At  int
	How string
}

// The ways to disturb a call. testdata/guest.py has the same words.
const (
	rebootsAfterwards = "reboots afterwards"
	fails             = "fails"
	failsAfterItsWork = "fails after its work"
	// isCutOff kills Salt once the state has changed something, as a reboot or a lost connection would.
	isCutOff = "is cut off"
)

// folderGuest is an engine.Applier whose guest is a folder of the host, and the program testdata/guest.py.
type folderGuest struct {
	t      *testing.T
	top    string
	input  io.Writer
	lines  *bufio.Reader
	output *run.Output
	disturbance
	boot int
}

func startGuest(t *testing.T, series string) *folderGuest {
	g := &folderGuest{t: t, top: t.TempDir()}
	g.write("work", python.Files())
	cmd := exec.CommandContext(t.Context(), filepath.Join(testenv.Salt(t, series), "bin", "python3"), "testdata/guest.py", g.path("work"), g.path("tree"), g.path("calls"))
	input, err := cmd.StdinPipe()
	g.must(err)
	output, err := cmd.StdoutPipe()
	g.must(err)
	cmd.Stderr = cmd.Stdout
	g.must(cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	g.input, g.lines = input, bufio.NewReader(output)
	return g
}

func (g *folderGuest) must(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

func (g *folderGuest) path(name string) string { return filepath.Join(g.top, name) }

func (g *folderGuest) write(folder string, files map[string][]byte) {
	for name, content := range files {
		path := filepath.Join(g.path(folder), name)
		g.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)))
	}
}

func (g *folderGuest) empty(folders ...string) {
	for _, folder := range folders {
		g.must(errors.Join(os.RemoveAll(g.path(folder)), os.MkdirAll(g.path(folder), 0o700)))
	}
}

func (g *folderGuest) Close() error { return nil }

// Reach leaves as little of the visit before as a reboot does.
func (g *folderGuest) Reach(_ context.Context, opts engine.VisitOptions) (engine.Visit, error) {
	g.empty("secrets", "work/cache")
	g.must(os.RemoveAll(g.path("work/reboot-held-back")))
	g.write("secrets", opts.SecretFiles())
	settings := minion.Settings{
		SecretsDir: g.path("secrets"), WatchReboots: opts.WatchReboots, Token: opts.Needs.Token, Channel: 1,
		Environments: []roots.Environment{{Name: "base", Roots: []string{g.path("tree")}}},
		HasJournal:   opts.HasJournal(),
	}
	g.write("work/"+minion.Conf, map[string][]byte{"run.json": settings.Files()[minion.Conf+"/run.json"], "boot.sh": []byte("going_down() { false; }")})
	return &folderVisit{folderGuest: g, opts: opts, bootID: strconv.Itoa(g.boot)}, nil
}

type folderVisit struct {
	*folderGuest
	opts   engine.VisitOptions
	bootID string
}

func (v *folderVisit) Boot() job.Boot              { return job.Boot{ID: v.bootID} }
func (v *folderVisit) Keep(context.Context) string { return "" }
func (v *folderVisit) Sweep(context.Context) error { return nil }
func (v *folderVisit) Close()                      {}

func (v *folderVisit) AskBoot(context.Context) (job.Boot, error) {
	return job.Boot{ID: strconv.Itoa(v.boot)}, nil
}

func (v *folderVisit) Do(_ context.Context, step engine.Step) (reply engine.Reply, err error) {
	if step != engine.Apply && step != engine.Verify {
		return reply, nil
	}
	v.write("work", map[string][]byte{"step": []byte(step)})
	v.must(json.NewEncoder(v.input).Encode(v.disturbance))

	other, end := "", ""
	messages := wire.NewDecoder(v.opts.Needs.Token, func(kind, text string) {
		reply.HandleMessage(kind, text)
		v.output.HandleMessage(kind, text)
		if kind == wire.Result {
			reply.Result, err = result.Parse([]byte(text))
		}
	}, func(line string) { other, end = other+line+"\n", line })
	for end != "ended" && end != "killed" {
		line, broken := v.lines.ReadBytes('\n')
		if broken != nil {
			v.t.Fatalf("%v\n%s", broken, other)
		}
		_, _ = messages.Write(line)
	}
	switch {
	case end == "killed":
		v.boot++
		return reply, guest.ErrDisconnected
	case reply.Rebooting:
		v.boot++
	case reply.Result == nil && err == nil:
		return reply, fmt.Errorf("no result came back:\n%s", other)
	}
	return reply, err
}
