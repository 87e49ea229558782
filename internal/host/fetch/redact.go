package fetch

import (
	"net/url"
	"regexp"
	"strings"
)

var (
	userInfo = regexp.MustCompile(`://[^/?#\s]*@`)
	// In an address that does not parse, the password may hold any character.
	brokenUserInfo = regexp.MustCompile(`(?s)://.*@`)
	forcedGetter   = regexp.MustCompile(`^[A-Za-z0-9]+::`)
	urlInText      = regexp.MustCompile(`[a-z+]+://\S*[^\s'":.,)]`)
)

// Display returns an address without anything that may be a credential. It removes the user and password, and hides the
// values of all parameters except ref, depth, archive and checksum.
func Display(address string) string {
	pattern := userInfo
	if _, err := url.Parse(forcedGetter.ReplaceAllString(address, "")); err != nil {
		pattern = brokenUserInfo
	}
	address, query, found := strings.Cut(pattern.ReplaceAllString(address, "://"), "?")
	if !found {
		return address
	}
	parameters := strings.Split(query, "&")
	for i, parameter := range parameters {
		switch name, _, hasValue := strings.Cut(parameter, "="); {
		case !hasValue:
			parameters[i] = "***"
		case name != "ref" && name != "depth" && name != "archive" && name != "checksum":
			parameters[i] = name + "=***"
		}
	}
	return address + "?" + strings.Join(parameters, "&")
}

// Redact applies Display to each URL in another program's message.
func Redact(text string) string {
	return urlInText.ReplaceAllStringFunc(text, Display)
}
