package tree

import (
	"archive/zip"
	"bufio"
	"context"
	"errors"
	"io"

	"github.com/klauspost/compress/flate"
)

// WriteZip writes the tree as a zip, and returns the digest. It stops at the first name that check refuses.
//
// The zip is for Windows, so it has copies in place of links, and no modes. Instead, its last file, "private",
// has a line with the name of each private entry.
func (t *Tree) WriteZip(ctx context.Context, out io.Writer, check func(name string) error) (string, error) {
	buffered := bufio.NewWriterSize(out, 256<<10)
	archive := zip.NewWriter(buffered)
	// Unlike compress/flate, this encoder quickly skips data that is already compressed, at its default level.
	encoder, err := flate.NewWriter(nil, flate.DefaultCompression)
	if err != nil {
		return "", err
	}
	archive.RegisterCompressor(zip.Deflate, func(file io.Writer) (io.WriteCloser, error) {
		encoder.Reset(file)
		return encoder, nil
	})
	var private []byte
	digest, err := t.walk(ctx, walker{copyLinks: true, sink: func(entry Entry) (io.Writer, error) {
		if err := check(entry.Name); err != nil {
			return nil, err
		}
		if entry.Mode.IsDir() {
			entry.Name += "/"
		}
		if entry.Private {
			private = append(private, entry.Name+"\n"...)
		}
		return archive.Create(entry.Name)
	}})
	if err != nil {
		return "", err
	}
	list, err := archive.Create("private")
	if err == nil {
		_, err = list.Write(private)
	}
	return digest, errors.Join(err, archive.Close(), buffered.Flush())
}
