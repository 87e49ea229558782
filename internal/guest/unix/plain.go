package unix

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/shell"
)

// pieceSize is the most bytes that one dd in the guest has to hold in memory.
const pieceSize = 8 << 20

// putArchive uploads one file: the text prefix, followed by a .tar.gz archive. A guest without tar or gzip
// gets the archive in the format of writePlain instead. It returns the size of the uploaded file.
func (s *Stage) putArchive(ctx context.Context, remote, prefix string, archive *io.SectionReader) (int64, error) {
	var content io.Reader = archive
	size := archive.Size()
	if !s.hasTar {
		// Communicators need the size first, so the archive is converted twice.
		var counted byteCounter
		if err := writePlain(&counted, io.NewSectionReader(archive, 0, size)); err != nil {
			return 0, err
		}
		reader, writer := io.Pipe()
		defer func() { _ = reader.Close() }()
		go func() { writer.CloseWithError(writePlain(writer, archive)) }()
		content, size = reader, int64(counted)
	}
	size += int64(len(prefix))
	return size, s.Put(ctx, remote, io.MultiReader(strings.NewReader(prefix), content), size)
}

type byteCounter int64

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}

// writePlain converts a .tar.gz archive to the plain format, which unpack.sh unpacks with only
// the core utilities. That format has one shell command on each line, and the line "end" last.
// The command `append SIZE FILE` is followed by that many bytes of the file.
func writePlain(to io.Writer, archive io.Reader) error {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	out := plainWriter{Writer: bufio.NewWriterSize(to, 256<<10), folders: map[string]bool{".": true}}
	for entries := tar.NewReader(unzipped); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			out.line("end")
			return out.Flush()
		}
		if err != nil {
			return err
		}
		if err := out.entry(header, entries); err != nil {
			return err
		}
	}
}

type plainWriter struct {
	*bufio.Writer
	// folders are those that the commands so far have made.
	folders map[string]bool
}

// line writes one command. Flush reports any error.
func (w plainWriter) line(format string, args ...any) { _, _ = fmt.Fprintf(w, format+"\n", args...) }

func (w plainWriter) entry(header *tar.Header, content io.Reader) error {
	name, mode := path.Clean(header.Name), header.FileInfo().Mode().Perm()
	w.folder(path.Dir(name), 0o755)
	switch header.Typeflag {
	case tar.TypeDir:
		w.folder(name, mode)
	case tar.TypeSymlink:
		w.line("ln -s -- %s %s", oneLineWord(header.Linkname), oneLineWord("./"+name))
	case tar.TypeLink:
		w.line("ln %s %s", oneLineWord("./"+header.Linkname), oneLineWord("./"+name))
	case tar.TypeReg:
		file := oneLineWord("./" + name)
		w.line("true >%s", file)
		for left := header.Size; left > 0; left -= pieceSize {
			w.line("append %d %s", min(left, pieceSize), file)
			if _, err := io.CopyN(w, content, min(left, pieceSize)); err != nil {
				return err
			}
		}
		if mode != 0o644 {
			w.line("chmod %o %s", mode, file)
		}
	}
	return nil
}

func (w plainWriter) folder(name string, mode fs.FileMode) {
	if !w.folders[name] {
		w.folders[name] = true
		w.line("mkdir -p -m %o %s", mode, oneLineWord("./"+name))
	}
}

// oneLineWord quotes text so that the command stays on one line.
func oneLineWord(text string) string {
	return strings.ReplaceAll(shell.Quote(text), "\n", `'"$newline"'`)
}
