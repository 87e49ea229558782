package installer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/fetch"
)

// A site is one of Salt's download folders, with the environment variable that names a mirror to use instead.
type site struct{ defaultURL, variable string }

var (
	bootstrapSite = site{"https://github.com/saltstack/salt-bootstrap/releases/latest/download/", "PACKER_SALT_BOOTSTRAP_MIRROR"}
	onedirSite    = site{"https://packages.broadcom.com/artifactory/saltproject-generic/onedir/", "PACKER_SALT_ONEDIR_MIRROR"}
)

var (
	listedFolder = regexp.MustCompile(`(?i)href=["']?(?:[^"'\s>]*/)?(\d{4}\.[\w-]+)/?["'\s>]`)
	digestField  = regexp.MustCompile(`^\x{feff}?\s*([0-9a-fA-F]{64})(\s|$)`)
)

func (s site) folder() (*url.URL, error) {
	address := cmp.Or(strings.TrimSpace(os.Getenv(s.variable)), s.defaultURL)
	source, err := fetch.ParseSource(address)
	if err != nil || source.URL == nil {
		return nil, fmt.Errorf("%s: %q is not an http or https URL; use install_url for a file on the host", s.variable, fetch.Display(address))
	}
	return source.URL.JoinPath("/"), nil
}

// origin is where an installer comes from.
type origin struct {
	fetch.Source
	// key is the name under which the cache remembers its digest.
	key string
	// immutable is set when the URL names an exact release, so that its content never changes.
	immutable bool
	// custom is set for install_url, which need not have a published checksum.
	custom bool
}

func locate(ctx context.Context, cache fetch.Cache, r Request, p Platform, f fileType) (origin, error) {
	if r.URL != "" {
		source, err := fetch.ParseSource(r.URL)
		immutable := r.Method == Portable && exact(r.Version) && strings.Contains(source.Name(), "-"+r.Version+"-")
		return origin{Source: source, key: r.URL, immutable: immutable, custom: true}, err
	}
	if r.Method == Bootstrap {
		folder, err := bootstrapSite.folder()
		if err != nil {
			return origin{}, err
		}
		u := folder.JoinPath("bootstrap-salt" + f.extension)
		return origin{Source: fetch.Source{URL: u}, key: u.String()}, nil
	}
	suffix, err := archiveSuffix(p)
	if err != nil {
		return origin{}, err
	}
	folder, err := onedirSite.folder()
	if err != nil {
		return origin{}, err
	}
	version := r.Version
	if !exact(version) {
		if version, err = newest(ctx, cache, folder, version); err != nil {
			return origin{}, err
		}
	}
	u := folder.JoinPath(version, "salt-"+version+"-onedir-"+suffix)
	return origin{Source: fetch.Source{URL: u}, key: u.String(), immutable: true}, nil
}

// archiveSuffix returns the end of the name of Salt's archive for a platform.
func archiveSuffix(p Platform) (string, error) {
	arch := strings.ToLower(p.Arch)
	if p.windows() {
		switch arch {
		case "amd64", "arm64": // Salt has no build for Windows on ARM, which emulates x64.
			return "windows-amd64.zip", nil
		case "x86":
			return "windows-x86.zip", nil
		}
	}
	system := map[string]string{"linux": "linux", "darwin": "macos"}[p.OS]
	arch = map[string]string{"x86_64": "x86_64", "amd64": "x86_64", "aarch64": "arm64", "arm64": "arm64"}[arch]
	if system == "" || arch == "" {
		return "", fmt.Errorf("install_method: Salt publishes no portable archive for %s on %s; give your own as install_url, or install Salt in an earlier step", p.OS, p.Arch)
	}
	return system + "-" + arch + ".tar.xz", nil
}

// newest returns the newest release of a series in the folder's listing. An empty series matches all.
func newest(ctx context.Context, cache fetch.Cache, folder *url.URL, series string) (string, error) {
	listing, err := cache.Read(ctx, folder)
	if err != nil {
		return "", fmt.Errorf("looking for Salt's newest release (an exact salt_version needs no listing): %w", err)
	}
	var best release
	var name string
	for _, match := range listedFolder.FindAllStringSubmatch(string(listing), -1) {
		if r, ok := parseRelease(match[1]); ok && r.candidate == "" && Satisfies(match[1], series) && r.newerThan(best) {
			best, name = r, match[1]
		}
	}
	if name == "" {
		return "", fmt.Errorf("salt_version: %s lists no release of %s; check the series, or give an exact release",
			fetch.Display(folder.String()), strings.TrimSpace("Salt "+series))
	}
	return name, nil
}

// publishedDigest returns the SHA-256 that the server publishes for an installer. For an Artifactory URL it
// first asks the storage API; otherwise, or if that has none, it reads the .sha256 file beside the installer.
// A missing checksum is an error, except for install_url, where it returns "".
func publishedDigest(ctx context.Context, cache fetch.Cache, o origin) (string, error) {
	beside := *o.URL
	beside.Path, beside.RawPath = o.URL.Path+".sha256", o.URL.EscapedPath()+".sha256"
	places := []*url.URL{&beside}
	if before, after, ok := strings.Cut(o.URL.Path, "/artifactory/"); ok {
		api := *o.URL
		api.Path = before + "/artifactory/api/storage/" + after
		places = []*url.URL{&api, &beside}
	}
	var cause error
	for _, place := range places {
		text, err := cache.Read(ctx, place)
		if status, ok := errors.AsType[fetch.StatusError](err); ok && !errors.As(err, new(fetch.TransientError)) {
			cause = fmt.Errorf("%s: %w", fetch.Display(place.String()), status)
			continue
		}
		if err != nil {
			return "", fmt.Errorf("looking for the checksum of %s (install_checksum saves this step): %w", o.Name(), err)
		}
		if digest := digestIn(text); digest != "" {
			return digest, nil
		}
		cause = fmt.Errorf("%s holds no checksum; an HTML page from a proxy or login may have taken its place", fetch.Display(place.String()))
	}
	if o.custom {
		return "", nil
	}
	return "", fmt.Errorf("%s has no published checksum; check that this file exists, or set install_checksum: %w", o, cause)
}

// digestIn returns the SHA-256 in the storage API's JSON or in the output of sha256sum, or "".
func digestIn(text []byte) string {
	var storage struct{ Checksums struct{ SHA256 string } }
	if json.Unmarshal(text, &storage) == nil {
		text = []byte(storage.Checksums.SHA256)
	}
	if match := digestField.FindSubmatch(text); match != nil {
		return strings.ToLower(string(match[1]))
	}
	return ""
}
