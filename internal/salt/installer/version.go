package installer

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// Salt's versions look like 3008, 3008.2, 3008.0rc1 and 3008.1-1, a repackage of 3008.1.
const releasePattern = `(\d{4})(?:\.(\d{1,4})(rc\d{1,3})?(?:-(\d{1,3}))?)?`

var (
	wholeRelease   = regexp.MustCompile(`^` + releasePattern + `$`)
	leadingRelease = regexp.MustCompile(`^` + releasePattern + `(?:$|[^\w])`)
)

type release struct {
	series, minor, repackage int
	candidate                string
	// exact is false for a series without a minor number, such as 3008.
	exact bool
}

func parseRelease(text string) (release, bool) { return matchRelease(wholeRelease, text) }

func matchRelease(pattern *regexp.Regexp, text string) (release, bool) {
	match := pattern.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return release{}, false
	}
	r := release{exact: match[2] != "", candidate: match[3]}
	r.series, _ = strconv.Atoi(match[1])
	r.minor, _ = strconv.Atoi(match[2])
	r.repackage, _ = strconv.Atoi(match[4])
	return r, true
}

func exact(version string) bool {
	r, _ := parseRelease(version)
	return r.exact
}

func (r release) newerThan(other release) bool {
	return cmp.Or(r.series-other.series, r.minor-other.minor, r.repackage-other.repackage) > 0
}

// Satisfies reports whether the version that salt-call prints, have, matches the value of salt_version, want.
// Any version matches an empty want.
func Satisfies(have, want string) bool {
	if strings.TrimSpace(want) == "" {
		return true
	}
	h, haveOK := matchRelease(leadingRelease, have)
	w, wantOK := parseRelease(want)
	if !haveOK || !wantOK || h.series != w.series {
		return false
	}
	// A repackaged Salt such as 3008.1-1 may print its version without the suffix.
	samePackage := h.repackage == w.repackage || h.repackage == 0 || w.repackage == 0
	return !w.exact || h.minor == w.minor && h.candidate == w.candidate && samePackage
}
