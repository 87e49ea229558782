package installer

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/hashicorp/go-getter/v2"
	"github.com/klauspost/compress/gzip"
	"github.com/ulikunitz/xz"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/fetch"
)

// maxUnpackedSize is about ten times what Salt's archives hold.
const maxUnpackedSize = 4 << 30

// writeTarGz checks a onedir archive and writes it as .tar.gz, since minimal guests have no xz.
func writeTarGz(ctx context.Context, src, dst string) error {
	head, err := fetch.Head(src)
	if err != nil {
		return err
	}
	return rewrite(src, dst, func(in *os.File, out io.Writer) error {
		switch source := interruptible(ctx, in); {
		case bytes.HasPrefix(head, []byte("\x1f\x8b")):
			plain, err := gzip.NewReader(io.TeeReader(source, out))
			if err != nil {
				return damaged(err)
			}
			return checkTar(plain)
		case bytes.HasPrefix(head, []byte("\xfd7zXZ\x00")):
			plain, err := xz.NewReader(bufio.NewReader(source))
			if err != nil {
				return damaged(err)
			}
			packed := gzip.NewWriter(out)
			return errors.Join(checkTar(io.TeeReader(plain, packed)), packed.Close())
		}
		return errors.New(`this is not a .tar.xz or .tar.gz archive, which install_method = "portable" needs for this guest`)
	})
}

// checkTar checks that a tar stream is a onedir archive. It reads the whole stream, so a caller can copy it as it goes.
func checkTar(stream io.Reader) error {
	var found contents
	for archive := tar.NewReader(stream); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return damaged(err)
		}
		if header.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		if err := found.add(header.Name, header.Size); err != nil {
			return err
		}
	}
	// The compression's own checksum follows the last entry.
	if _, err := io.Copy(io.Discard, stream); err != nil {
		return damaged(err)
	}
	return found.complete()
}

func writeZip(ctx context.Context, src, dst string) error {
	return rewrite(src, dst, func(in *os.File, out io.Writer) error {
		size, err := getter.Copy(ctx, out, in)
		if err != nil {
			return err
		}
		archive, err := zip.NewReader(in, size)
		if err != nil {
			return fmt.Errorf(`this is not a whole .zip archive, which install_method = "portable" needs for Windows: %w`, err)
		}
		var found contents
		for _, file := range archive.File {
			if err := found.add(strings.ReplaceAll(file.Name, `\`, "/"), file.FileInfo().Size()); err != nil {
				return err
			}
		}
		return found.complete()
	})
}

// contents checks an archive's entries: all are in the folder salt/, one is salt-call, and together they are not too large.
type contents struct {
	size     int64
	saltCall bool
}

func (c *contents) add(name string, size int64) error {
	clean := path.Clean(name)
	// tar on macOS adds a ._ file for each entry.
	if top, _, _ := strings.Cut(clean, "/"); top != "salt" && top != "." && top != "._salt" {
		return fmt.Errorf("the archive holds %q, but a onedir archive has everything in the folder salt/", name)
	}
	if c.size += size; size < 0 || size > maxUnpackedSize || c.size > maxUnpackedSize {
		return fmt.Errorf("the archive unpacks to more than the limit of %d GiB", maxUnpackedSize>>30)
	}
	c.saltCall = c.saltCall || strings.TrimSuffix(clean, path.Ext(clean)) == "salt/salt-call"
	return nil
}

func (c *contents) complete() error {
	if !c.saltCall {
		return errors.New("the archive has no salt/salt-call, so it is not a onedir archive")
	}
	return nil
}

// damaged reports an error as a damaged archive, unless it comes from the host's file system or from an interrupt.
func damaged(err error) error {
	if errors.As(err, new(*fs.PathError)) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return fmt.Errorf("the archive is cut off or damaged: %w", err)
}

func rewrite(src, dst string, write func(in *os.File, out io.Writer) error) error {
	in, err := os.Open(src)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	out, err := os.Create(dst)
	if err != nil {
		return err
	}
	return errors.Join(write(in, out), out.Close())
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func interruptible(ctx context.Context, r io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		return r.Read(p)
	})
}
