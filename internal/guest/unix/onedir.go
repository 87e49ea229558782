package unix

import (
	"archive/tar"
	_ "embed"
	"io"
	"path"
	"regexp"
)

//go:embed scripts/unpack_packages.py
var unpackPackages string

// inPackages matches the names of Python's packages in a onedir archive. Python starts without them.
var inPackages = regexp.MustCompile(`^salt/lib/python[0-9.]+/site-packages/`)

// writePlainOnedir is writePlain for portable Salt. The shell starts a program for each file, so it unpacks
// only Python. Five in six files are Python's packages, which that Python then takes from the .tar.gz archive.
// The archive follows the command `unpack_packages`, which stands in place of "end".
func writePlainOnedir(to io.Writer, archive *io.SectionReader) error {
	out, hasPackages := newPlainWriter(to), false
	err := eachEntry(archive, func(header *tar.Header, content io.Reader) error {
		linksToPackage := header.Typeflag == tar.TypeLink && inPackages.MatchString(path.Clean(header.Linkname))
		if linksToPackage || inPackages.MatchString(path.Clean(header.Name)) {
			hasPackages = true
			return nil
		}
		return out.entry(header, content)
	})
	if err != nil {
		return err
	}
	if !hasPackages {
		out.line("end")
		return out.Flush()
	}
	out.line("unpack_packages %s %s", oneLineWord(unpackPackages), oneLineWord(inPackages.String()))
	if _, err := io.Copy(out, io.NewSectionReader(archive, 0, archive.Size())); err != nil {
		return err
	}
	return out.Flush()
}
