package e2e

import (
	"context"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/shell"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

func init() { commands["docker"] = cmdDocker }

const dockerSources = `source "docker" "linux" {
  image     = "guest"
  pull      = false
  discard   = true
  exec_user = var.login

  # This is documented as the default, but an HCL template does not get it.
  fix_upload_owner = true
}

source "docker" "windows" {
  image             = "guest"
  pull              = false
  discard           = true
  windows_container = true
  container_dir     = "/C:/packer-files"
}
`

// cmdDocker puts a docker program on PATH whose one container is the guest, and writes the sources
// docker.linux and docker.windows. They need packer-1.9.5, which has the docker builder built in.
func cmdDocker(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 1 || args[0] != "start" {
		ts.Fatalf("usage, after guest start: docker start")
	}
	state := ts.MkAbs(".docker")
	ts.Check(os.MkdirAll(state, 0o700))
	enter := "#!/bin/sh\nexec"
	for _, word := range guestNamed(ts, "guest").Command(context.Background(), `exec "$@"`).Args {
		enter += " " + shell.Quote(word)
	}
	enter += ` "$@"` + "\n"
	ts.Check(os.WriteFile(filepath.Join(state, "enter"), []byte(enter), 0o700))
	ts.Setenv("DOCKER_STATE", state)
	ts.Setenv("PATH", filepath.Join(testenv.Root(), "e2e", "testdata", "docker", "fixtures")+":"+ts.Getenv("PATH"))
	for _, dir := range templateFolders(ts.Getenv("WORK")) {
		ts.Check(os.WriteFile(filepath.Join(dir, "guest-docker.pkr.hcl"), []byte(dockerSources), 0o644))
	}
}
