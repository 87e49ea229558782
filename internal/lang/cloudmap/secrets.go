package cloudmap

import (
	"regexp"
	"slices"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

// The rule for credentials, as docs/salt-cloud-map.md states it.
var (
	credentialParts = []string{
		"password", "passwd", "passphrase", "secret", "token", "credential", "apikey", "accesskey", "privatekey", "privkey",
	}
	credentialEndings = []string{"key", "pass", "pwd", "pw"}
	// A bare "key" below these is the user's own data.
	userData = []any{"grains", "tag", "tags"}

	// Over HTTP, a user name alone is usually a token.
	urlWithPassword = regexp.MustCompile(`://[^/\s:]*:[^/\s]+@|(?i:https?)://[^/\s]+@`)
)

// dropCredentials removes the credentials from a node's settings.
func dropCredentials(settings *saltyaml.Map) {
	settings.Delete("id") // the access key of ec2, aliyun and tencentcloud
	dropWithin(settings, false)
}

// dropWithin removes the credentials inside v, and reports whether v itself has to be removed.
func dropWithin(v any, inUserData bool) bool {
	switch v := v.(type) {
	case string:
		return strings.Contains(v, "PRIVATE KEY-----") || strings.Contains(v, "PRIVATE KEY BLOCK-----") ||
			strings.Contains(v, "://") && urlWithPassword.MatchString(v)
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return dropWithin(item, inUserData) })
	case *saltyaml.Map:
		v.DeleteFunc(func(key, value any) bool {
			// Check keys too: a gitfs remote that has its own settings is written as a key, and its URL may hold a password.
			if dropWithin(key, inUserData) {
				return true
			}
			name, _ := key.(string)
			if _, isFlag := value.(bool); isFlag || value == nil {
				return false
			}
			if isCredential(name) && (!inUserData || !strings.EqualFold(name, "key")) {
				return true
			}
			return dropWithin(value, inUserData || slices.Contains(userData, key))
		})
	}
	return false
}

func isCredential(name string) bool {
	letters := strings.Map(func(r rune) rune {
		if r < 'a' || r > 'z' {
			return -1
		}
		return r
	}, strings.ToLower(name))
	return slices.ContainsFunc(credentialParts, func(part string) bool { return strings.Contains(letters, part) }) ||
		slices.ContainsFunc(credentialEndings, func(end string) bool { return strings.HasSuffix(letters, end) })
}

// refuseSDB fails on an sdb:// value that salt-cloud would look up: one from a
// provider or a profile, but not one from the map.
func refuseSDB(v any, mapFile string) error {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			if err := refuseSDB(item, mapFile); err != nil {
				return err
			}
		}
	case *saltyaml.Map:
		for key, value := range v.All() {
			if isSDB(value) && v.Position(key).File != mapFile {
				return errorAt(v.Position(key), "%s is an sdb:// value, which only Salt can look up; write the value itself, or override it in the map", saltyaml.KeyText(key))
			}
			if err := refuseSDB(value, mapFile); err != nil {
				return err
			}
		}
	}
	return nil
}

func isSDB(v any) bool {
	list, _ := v.([]any)
	text, _ := v.(string)
	return strings.HasPrefix(text, "sdb://") || slices.ContainsFunc(list, isSDB)
}
