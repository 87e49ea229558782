package formula

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hashicorp/go-getter/v2"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/host/fetch"
)

const (
	example     = "git::https://example.com/x-formula.git//x?ref=v1.2.3"
	maxFormulas = 500
)

var (
	forcedKind = regexp.MustCompile(`^([A-Za-z0-9]+)::(.*)$`)
	// shorthand is matched here because go-getter asks Bitbucket's API about its addresses.
	shorthand = regexp.MustCompile(`^(github\.com|gitlab\.com|bitbucket\.org)/[^/]+/[^/]`)
	scpLike   = regexp.MustCompile(`^[\w.-]+@[\w.-]+:`)
)

// An origin is where a formula comes from: a repository, an archive or a local folder. get makes it a folder on the host.
type origin interface {
	get(ctx context.Context, cache fetch.Cache) (fetched, error)
}

type fetched struct {
	root string
	// remark is shown after the address, and says which commit was fetched.
	remark         string
	commit, digest string
}

// address is a parsed entry of the option formulas.
type address struct {
	display string
	origin  origin
	// folder follows the double slash. All but its last element may be a pattern.
	folder string
}

func (a address) name() string { return path.Base(a.folder) }

func parseAll(texts []string) ([]address, []error) {
	if len(texts) > maxFormulas {
		return nil, []error{fmt.Errorf("formulas: %d addresses are more than the limit of %d", len(texts), maxFormulas)}
	}
	var addresses []address
	var errs []error
	byName := map[string]string{}
	for _, text := range texts {
		text = strings.TrimSpace(text)
		a, err := parse(text)
		// Several repositories may each bring their _modules.
		if other, taken := byName[a.name()]; err == nil && taken && other != text && !strings.HasPrefix(a.name(), "_") {
			err = fmt.Errorf("the name %q is taken by %q; remove one of the two", a.name(), fetch.Display(other))
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("formulas: %q: %w", fetch.Display(text), err))
			continue
		}
		byName[a.name()] = text
		addresses = append(addresses, a)
	}
	return addresses, errs
}

func parse(text string) (address, error) {
	source, folder := getter.SourceDirSubdir(text)
	a := address{display: fetch.Display(text), folder: path.Clean(strings.TrimLeft(folder, "/"))}
	if a.folder == "." || strings.ContainsAny(a.name(), `*[\`) {
		return a, fmt.Errorf("it must name the formula's folder after a double slash, as in %s", example)
	}
	if !fs.ValidPath(a.folder) {
		return a, errors.New("the folder after the double slash must lie inside the repository")
	}
	var kind string
	if match := forcedKind.FindStringSubmatch(source); match != nil {
		kind, source = match[1], match[2]
	}
	location, rawQuery, _ := strings.Cut(source, "?")
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return a, errors.New("its parameters are not valid; percent-encode any special characters")
	}
	scheme, _, hasScheme := strings.Cut(location, "://")
	web := scheme == "http" || scheme == "https"
	switch format := archiveFormat(location, query); {
	case kind == "git", kind == "ssh", hasScheme && (scheme == "git" || scheme == "ssh"), scpLike.MatchString(location):
		a.origin, err = parseRepository(location, query)
	case kind != "" && kind != "file" && kind != "http" && kind != "https":
		err = fmt.Errorf("%s:: is not supported; use a Git repository, an archive or a folder", kind)
	case format != "":
		a.origin, err = parseArchive(location, query, format)
	case web, shorthand.MatchString(location), query.Has("ref"):
		a.origin, err = parseRepository(location, query)
	default:
		a.origin, err = parseFolder(location)
	}
	return a, err
}

func parseRepository(location string, query url.Values) (origin, error) {
	repo := repository{ref: query.Get("ref"), url: location}
	if strings.HasPrefix(repo.ref, "-") {
		return nil, fmt.Errorf("ref %q is not a branch, tag or commit", repo.ref)
	}
	var err error
	// A plus sign that was not percent-encoded has become a space.
	if repo.sshKey, err = base64.StdEncoding.DecodeString(strings.ReplaceAll(query.Get("sshkey"), " ", "+")); err != nil {
		return nil, errors.New("sshkey must be a private key in base64")
	}
	switch {
	case shorthand.MatchString(location):
		repo.url = "https://" + strings.TrimSuffix(location, ".git") + ".git"
	case scpLike.MatchString(location):
	case strings.Contains(location, "://"):
		if _, err := url.Parse(location); err != nil {
			return nil, errors.New("it is not a valid URL; percent-encode any special characters, and write user@host:path without ssh://")
		}
	default:
		if repo.url, err = existing(location); err != nil {
			return nil, err
		}
	}
	// depth is accepted and ignored, since only one commit is fetched anyway.
	for _, name := range []string{"ref", "sshkey", "depth"} {
		query.Del(name)
	}
	for name := range query {
		return nil, fmt.Errorf("a Git address takes the parameters ref, sshkey and depth, not %q", name)
	}
	return repo, nil
}

// localFolder is a formula's repository on the host, which is used in place.
type localFolder string

func (f localFolder) get(context.Context, fetch.Cache) (fetched, error) {
	return fetched{root: string(f)}, nil
}

func parseFolder(location string) (origin, error) {
	source, err := fetch.ParseSource(location)
	if err != nil {
		return nil, err
	}
	dir, err := existing(source.Path)
	return localFolder(dir), err
}

// existing returns the absolute form of a path on the host.
func existing(path string) (string, error) {
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("it is not a URL, and there is no such path on the host; a repository's address looks like %s", example)
	}
	return filepath.Abs(path)
}
