// Package installer gets, on the host, what a guest needs to install Salt:
// the bootstrap script with its arguments, or the portable onedir archive.
package installer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/fetch"
)

// Platform is the guest's system.
type Platform struct {
	// OS is the lower-case output of uname -s, or "windows".
	OS string
	// Arch is the output of uname -m, or PROCESSOR_ARCHITECTURE.
	Arch string
	// Distribution has the words of ID and ID_LIKE in /etc/os-release, such as "rocky rhel centos fedora".
	Distribution string
}

func (p Platform) windows() bool { return p.OS == "windows" }

func (p Platform) like(distribution string) bool {
	return slices.Contains(strings.Fields(p.Distribution), distribution)
}

// Package is an installer that is ready to upload.
type Package struct {
	// Method is Bootstrap or Portable.
	Method string
	// Path is a file in the cache: a .sh or .ps1 script, or a .tar.gz or .zip
	// archive that has the one top folder salt/.
	Path string
	// Args is the script's arguments, as shell or PowerShell text.
	Args string
	// KeepService is set when bootstrap_args ask for a working minion.
	KeepService bool
	// Source tells the user where the file is from. It holds no credentials.
	Source string
}

// fileType is the type of installer that a guest needs: .sh, .ps1, .tar.gz or .zip.
type fileType struct {
	extension string
	// write checks the file src, converts it if the guest needs that, and writes it to dst.
	write func(ctx context.Context, src, dst string) error
}

func (f fileType) cacheFolder() string { return "installers/" + f.extension[1:] }

// Fetch returns the installer for a guest, from the cache if it can.
func Fetch(ctx context.Context, cache fetch.Cache, r Request, p Platform) (Package, error) {
	if err := errors.Join(r.Validate()...); err != nil {
		return Package{}, err
	}
	r = r.normalized()
	pkg := Package{Method: r.Method}
	var f fileType
	var err error
	switch {
	case r.Method == Portable && p.windows():
		f = fileType{".zip", writeZip}
	case r.Method == Portable:
		f = fileType{".tar.gz", writeTarGz}
	case p.windows():
		f = fileType{".ps1", writePowerShell}
		pkg.Args, pkg.KeepService = powerShellArguments(r.BootstrapArgs, r.Version)
	default:
		f = fileType{".sh", writeShell}
		var call shellCall
		if pkg.Args, call, err = shellArguments(r.BootstrapArgs, r.Version); err != nil {
			return Package{}, err
		}
		pkg.KeepService = call.minion
	}
	if pkg.Path, pkg.Source, err = obtain(ctx, cache, r, p, f); err != nil {
		return Package{}, err
	}
	if r.Method == Bootstrap && p.like("arch") && r.Version != "" && !exact(r.Version) && needsExactReleaseOnArch(pkg.Path) {
		pkg.Args, err = argumentsForNewestRelease(ctx, cache, r)
	}
	return pkg, err
}

// argumentsForNewestRelease returns the script's arguments with the series replaced by its newest release.
func argumentsForNewestRelease(ctx context.Context, cache fetch.Cache, r Request) (string, error) {
	folder, err := onedirSite.folder()
	if err != nil {
		return "", err
	}
	release, err := newest(ctx, cache, folder, r.Version)
	if err != nil {
		return "", err
	}
	args, _, err := shellArguments(r.BootstrapArgs, release)
	return args, err
}

// obtain returns the installer's path in the cache and a description of its source.
func obtain(ctx context.Context, cache fetch.Cache, r Request, p Platform, f fileType) (path, description string, err error) {
	file := fetch.File{Folder: f.cacheFolder(), DigestFrom: "install_checksum"}
	file.Digest, _ = fetch.ParseChecksum(r.Checksum)
	// install_checksum is enough to find the file in the cache, without any request to a server.
	if r.URL == "" {
		if path := cachedFile(ctx, cache, f, file.Digest); path != "" {
			return path, "the cache (sha256:" + file.Digest + ")", nil
		}
	}
	o, err := locate(ctx, cache, r, p, f)
	if err != nil {
		return "", "", err
	}
	file.Source, description = o.Source, o.String()
	file.Prepare = func(src, dir string) error {
		if err := store(ctx, f, src, dir); err != nil {
			return fmt.Errorf("%s: %w", o, err)
		}
		return nil
	}

	if file.Digest == "" && o.URL != nil {
		last := cache.Recall(o.key)
		if o.immutable {
			if path := cachedFile(ctx, cache, f, last); path != "" {
				return path, description + " (cached)", nil
			}
		}
		file.Digest, err = publishedDigest(ctx, cache, o)
		file.DigestFrom = "the published checksum"
		if errors.As(err, new(fetch.TransientError)) && r.Method == Portable && exact(r.Version) {
			if path := cachedFile(ctx, cache, f, last); path != "" {
				return path, description + " (cached; the server cannot be reached)", nil
			}
		}
		if err != nil {
			return "", "", err
		}
		if file.Digest == "" {
			description += " (not verified: no checksum is published or set in install_checksum)"
		}
	}

	// Try twice: if the cached file is damaged, the first round discards it and the second fetches it again.
	for range 2 {
		_, digest, err := cache.Get(ctx, file)
		if err != nil {
			return "", "", err
		}
		if path = cachedFile(ctx, cache, f, digest); path != "" {
			if o.URL != nil {
				err = cache.Remember(o.key, digest)
			}
			return path, description, err
		}
	}
	return "", "", errors.Join(ctx.Err(), fmt.Errorf("the copy of %s in %s is damaged; delete that folder", o, cache.Path(f.cacheFolder())))
}

// store fills a cache entry with one file, which is named after its own digest.
func store(ctx context.Context, f fileType, src, dir string) error {
	file := filepath.Join(dir, "new")
	if err := f.write(ctx, src, file); err != nil {
		return err
	}
	digest, err := fetch.Digest(ctx, file)
	if err != nil {
		return err
	}
	return os.Rename(file, filepath.Join(dir, digest+f.extension))
}

// cachedFile returns the path of the cached installer that was made from the download with that digest, or "".
// It discards a damaged file, which is one whose own digest no longer matches its name.
func cachedFile(ctx context.Context, cache fetch.Cache, f fileType, digest string) string {
	name := f.cacheFolder() + "/" + digest
	if digest == "" || !cache.Has(name) {
		return ""
	}
	entries, err := os.ReadDir(cache.Path(name))
	if err != nil {
		return ""
	}
	for _, entry := range entries {
		if want, ok := strings.CutSuffix(entry.Name(), f.extension); ok {
			path := filepath.Join(cache.Path(name), entry.Name())
			got, err := fetch.Digest(ctx, path)
			if err != nil {
				return ""
			}
			if got == want {
				return path
			}
		}
	}
	_ = cache.Discard(name)
	return ""
}
