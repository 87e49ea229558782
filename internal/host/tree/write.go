package tree

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"
)

// WriteTarGz writes the tree as an archive whose entries belong to root, and returns the digest.
func (t *Tree) WriteTarGz(ctx context.Context, out io.Writer) (string, error) {
	buffered := bufio.NewWriterSize(out, 256<<10)
	// Unlike compress/gzip, this encoder quickly skips data that is already compressed, at its default level.
	compressed := gzip.NewWriter(buffered)
	archive := tar.NewWriter(compressed)
	digest, err := t.Walk(ctx, func(entry Entry) (io.Writer, error) {
		// GNU headers carry long names as plain bytes, whatever the guest's locale, and BusyBox reads them.
		header := tar.Header{Format: tar.FormatGNU, Typeflag: tar.TypeReg, Name: entry.Name, Mode: int64(entry.Mode.Perm()), Size: entry.Size}
		switch {
		case entry.Mode.IsDir():
			header.Typeflag = tar.TypeDir
		case entry.Link != "":
			header.Typeflag, header.Linkname = tar.TypeSymlink, entry.Link
		}
		return struct{ io.Writer }{archive}, archive.WriteHeader(&header)
	})
	if err != nil {
		return "", err
	}
	return digest, errors.Join(archive.Close(), compressed.Close(), buffered.Flush())
}

// CopyTo writes the tree into an empty folder of the host, and returns the digest.
func (t *Tree) CopyTo(ctx context.Context, folder string) (string, error) {
	return t.Walk(ctx, func(entry Entry) (io.Writer, error) {
		target := filepath.Join(folder, filepath.FromSlash(entry.Name))
		switch {
		case entry.Mode.IsDir():
			return nil, os.Mkdir(target, entry.Mode.Perm())
		case entry.Link != "":
			return nil, os.Symlink(entry.Link, target)
		}
		file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, entry.Mode.Perm())
		if err != nil {
			return nil, err
		}
		// The host's umask must not change what `mode: keep` gives a file in the guest.
		return file, file.Chmod(entry.Mode.Perm())
	})
}
