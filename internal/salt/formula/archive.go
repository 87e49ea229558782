package formula

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/hashicorp/go-getter/v2"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/fetch"
)

const (
	maxArchiveFiles = 100_000
	maxArchiveSize  = 2 << 30
)

var decompressors = getter.LimitedDecompressors(maxArchiveFiles, maxArchiveSize)

// archive is a packed repository, on the web or on the host.
type archive struct {
	source         fetch.Source
	format, digest string
}

// archiveFormat returns go-getter's name for the format of the archive at location, or "".
func archiveFormat(location string, query url.Values) string {
	for _, format := range []string{"tar.gz", "tgz", "tar.xz", "txz", "tar.bz2", "tbz2", "tar.zst", "tzst", "tar", "zip"} {
		if query.Get("archive") == format || !query.Has("archive") && strings.HasSuffix(strings.ToLower(location), "."+format) {
			return format
		}
	}
	return ""
}

func parseArchive(location string, query url.Values, format string) (origin, error) {
	a := archive{format: format}
	var err error
	if query.Has("checksum") {
		if a.digest, err = fetch.ParseChecksum(query.Get("checksum")); err != nil {
			return nil, fmt.Errorf("checksum: %w", err)
		}
	}
	if a.source, err = fetch.ParseSource(location); err != nil {
		return nil, err
	}
	if a.source.URL == nil {
		a.source.Path, err = existing(a.source.Path)
		return a, err
	}
	query.Del("archive")
	query.Del("checksum")
	a.source.URL.RawQuery = query.Encode()
	return a, nil
}

func (a archive) get(ctx context.Context, cache fetch.Cache) (fetched, error) {
	root, digest, err := cache.Get(ctx, fetch.File{
		Source:     a.source,
		Digest:     a.digest,
		DigestFrom: "the address's checksum",
		Folder:     "formulas/archive",
		Prepare: func(file, dir string) error {
			if err := decompressors[a.format].Decompress(dir, file, true, 0); err != nil {
				return fmt.Errorf("unpacking it as %s: %w", a.format, err)
			}
			return nil
		},
	})
	return fetched{root: root, digest: "sha256:" + digest}, err
}
