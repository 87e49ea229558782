package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// check fails unless the guest has every package and file that the states describe, with the right content.
func (w workload) check(ctx context.Context, t *trial) error {
	if w.packages > 0 {
		if err := t.checkPackages(ctx); err != nil || w.checksums() == "" {
			return err
		}
	}
	cmd := t.guest.Command(ctx, `cd "$1"; sha256sum --check --quiet --strict`, output)
	cmd.Stdin = strings.NewReader(w.checksums())
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("the run ended well, but its states were not applied: %w\n%s", err, out)
	}
	return nil
}

func (w workload) checksums() string {
	_, guest := w.contents()
	var sums strings.Builder
	for name, content := range guest {
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256([]byte(content)), name)
	}
	return sums.String()
}

// checkTree fails unless the whole state tree is in the guest, the files that no state uses included.
func (t *trial) checkTree(ctx context.Context) error {
	const digest = `cd "$1"; find . -type f ! -name '.packer-placed-*' -exec cksum {} + | LC_ALL=C sort | cksum`
	want, err := exec.CommandContext(ctx, "sh", "-ec", digest, "sh", filepath.Join(t.trees, "salt")).Output()
	if err != nil {
		return fmt.Errorf("reading the host's tree: %w", err)
	}
	got, err := t.guest.Command(ctx, digest, "/srv/salt").Output()
	if err != nil {
		return fmt.Errorf("reading the guest's tree: %w", err)
	}
	if string(got) != string(want) {
		return fmt.Errorf("the guest's /srv/salt has the checksum %q, and the host's tree %q", got, want)
	}
	return nil
}
