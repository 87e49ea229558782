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

// converter writes a .tar.gz archive in the format that writePlain describes.
type converter func(to io.Writer, archive *io.SectionReader) error

// putArchive uploads one file: the text prefix, followed by a .tar.gz archive. A guest without tar or gzip
// gets the converted archive instead. It returns the size of the uploaded file.
func (s *Stage) putArchive(ctx context.Context, remote, prefix string, archive *io.SectionReader, convert converter) (int64, error) {
	var content io.Reader = archive
	size := archive.Size()
	if !s.hasTar {
		// Communicators need the size first, so the archive is converted twice.
		var counted byteCounter
		if err := convert(&counted, archive); err != nil {
			return 0, err
		}
		reader, writer := io.Pipe()
		defer func() { _ = reader.Close() }()
		go func() { writer.CloseWithError(convert(writer, archive)) }()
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
func writePlain(to io.Writer, archive *io.SectionReader) error {
	out := newPlainWriter(to)
	if err := eachEntry(archive, out.entry); err != nil {
		return err
	}
	out.line("end")
	return out.Flush()
}

// eachEntry visits the entries of a .tar.gz archive, from its start.
func eachEntry(archive *io.SectionReader, visit func(header *tar.Header, content io.Reader) error) error {
	unzipped, err := gzip.NewReader(io.NewSectionReader(archive, 0, archive.Size()))
	if err != nil {
		return err
	}
	for entries := tar.NewReader(unzipped); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := visit(header, entries); err != nil {
			return err
		}
	}
}

type plainWriter struct {
	*bufio.Writer
	// folders are those that the commands so far have made.
	folders map[string]bool
}

func newPlainWriter(to io.Writer) plainWriter {
	return plainWriter{Writer: bufio.NewWriterSize(to, 256<<10), folders: map[string]bool{".": true}}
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
