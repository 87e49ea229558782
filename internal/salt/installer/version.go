package installer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Salt's versions look like 3008, 3008.2, 3008.0rc1 and 3008.1-1, a repackage of 3008.1.
var releaseSyntax = regexp.MustCompile(`^(\d{4})(?:\.(\d{1,4})(rc\d{1,3})?(?:-(\d{1,3}))?)?$`)

type release struct {
	series, minor, repackage int
	candidate                string
	// exact is false for a series without a minor number, such as 3008.
	exact bool
}

func parseRelease(text string) (release, bool) {
	match := releaseSyntax.FindStringSubmatch(strings.TrimSpace(text))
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

// VersionPrefixes says which versions satisfy the value of salt_version, want: those that start with one of the
// prefixes, once a + is added at their end. It returns none if want is empty, since any version will do then.
//
// The guests' scripts get these prefixes. They are no pattern, since a guest need not have grep.
func VersionPrefixes(want string) []string {
	if strings.TrimSpace(want) == "" {
		return nil
	}
	// A build from Git calls itself 3007.1+12.gabcdef, and a repackage 3008.1-1.
	family := func(version string) []string { return []string{version + "+", version + ".", version + "-"} }
	w, _ := parseRelease(want) // Request.Validate refuses any other text.
	series := strconv.Itoa(w.series)
	version := fmt.Sprintf("%s.%d%s", series, w.minor, w.candidate)
	switch {
	case !w.exact:
		return family(series)
	case w.repackage > 0:
		// A repackaged Salt may print its version without the suffix.
		return append(family(fmt.Sprintf("%s-%d", version, w.repackage)), version+"+")
	case w.minor == 0 && w.candidate == "":
		// Up to 3005, the first release of a series had no minor number.
		return append(family(version), series+"+")
	}
	return family(version)
}

// Satisfies reports whether the version that salt-call prints, have, matches the value of salt_version, want.
func Satisfies(have, want string) bool {
	prefixes := VersionPrefixes(want)
	return prefixes == nil || slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(strings.TrimSpace(have)+"+", prefix) })
}
