package tree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
)

// Entry is a file or folder of a tree.
type Entry struct {
	// Name is slash-separated.
	Name string
	Mode fs.FileMode
	Size int64
}

// Sink is called for each entry of a tree, with each folder before its contents. For a file, it returns the writer to
// which Walk copies the content. Walk closes that writer if it is an io.Closer.
type Sink func(Entry) (io.Writer, error)

// Walk feeds the tree to sink in a fixed order and returns its digest, which
// covers the names, contents and executable bits of the files from the host.
// It fails if one of them has changed since it was added.
func (t *Tree) Walk(ctx context.Context, sink Sink) (string, error) {
	w := walker{sink: sink, digest: sha256.New(), buffer: make([]byte, 256<<10)}
	if err := w.folder(ctx, "", &t.root); err != nil {
		return "", err
	}
	return fmt.Sprintf("sha256:%x", w.digest.Sum(nil)), nil
}

type walker struct {
	sink   Sink
	digest hash.Hash
	buffer []byte
}

func (w *walker) folder(ctx context.Context, at string, folder *node) error {
	for _, name := range slices.Sorted(maps.Keys(folder.children)) {
		child := folder.children[name]
		entry := Entry{Name: path.Join(at, name), Mode: child.mode, Size: child.size}
		out, err := w.sink(entry)
		switch {
		case err != nil:
		case child.mode.IsDir():
			err = w.folder(ctx, entry.Name, child)
		case child.source == "":
			_, err = out.Write(child.data)
		default:
			_, _ = fmt.Fprintf(w.digest, "%s\x00%t %d\x00", entry.Name, child.mode&0o100 != 0, child.size)
			err = w.file(ctx, child, io.MultiWriter(out, w.digest))
		}
		if closer, ok := out.(io.Closer); ok {
			err = errors.Join(err, closer.Close())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) file(ctx context.Context, n *node, out io.Writer) error {
	// Use O_NONBLOCK: the file may have been replaced by a pipe, and opening that would hang.
	file, err := os.OpenFile(n.source, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return unreadable(n.source, err)
	}
	defer func() { _ = file.Close() }()

	changed := fmt.Errorf("%q changed while it was being read; stop what writes to it or list it in exclude", n.source)
	for left := n.size; left > 0; {
		if err := ctx.Err(); err != nil {
			return err
		}
		count, err := file.Read(w.buffer[:min(left, int64(len(w.buffer)))])
		if errors.Is(err, io.EOF) {
			return changed
		} else if err != nil {
			return unreadable(n.source, err)
		}
		if _, err := out.Write(w.buffer[:count]); err != nil {
			return err
		}
		left -= int64(count)
	}
	info, err := file.Stat()
	if err != nil {
		return unreadable(n.source, err)
	}
	if info.Size() != n.size || !info.ModTime().Equal(n.modified) {
		return changed
	}
	return nil
}

// Files returns the host's file for each slash-separated path below a folder of the tree.
func (t *Tree) Files(at string) map[string]string {
	folder := &t.root
	for name := range strings.SplitSeq(at, "/") {
		if folder = folder.children[name]; folder == nil {
			return nil
		}
	}
	files := map[string]string{}
	folder.list("", files)
	return files
}

func (n *node) list(at string, files map[string]string) {
	if n.source != "" {
		files[at] = n.source
	}
	for name, child := range n.children {
		child.list(path.Join(at, name), files)
	}
}
