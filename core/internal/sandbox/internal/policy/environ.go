package policy

import (
	"path"
	"slices"
	"strings"
)

// WithoutSecrets returns an environment without the variables that seem to hold a secret, apart from those
// whose names match a pattern of keep.
func WithoutSecrets(environ, keep []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		kept := slices.ContainsFunc(keep, func(pattern string) bool {
			matched, _ := path.Match(pattern, name) // a malformed pattern keeps nothing
			return matched
		})
		return !kept && (marksSecret(name) || holdsPassword(value))
	})
}

func marksSecret(name string) bool {
	const endings = "TOKEN SECRET SECRETS PASSWORD PASSWD PASSPHRASE CREDENTIAL CREDENTIALS APIKEY ACCESSKEY PRIVATEKEY"
	name = strings.ToUpper(name)
	if hasWord("PWD SSH_AUTH_SOCK", name) || strings.HasPrefix(name, "GIT_CONFIG_KEY_") {
		return false
	}
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r < 'A' || r > 'Z' }) {
		if hasWord("KEY KEYS PASS PWD PAT AUTH CREDS COOKIE DSN WEBHOOK JWT BEARER", word) {
			return true
		}
		for ending := range strings.FieldsSeq(endings) {
			if strings.HasSuffix(word, ending) {
				return true
			}
		}
	}
	return false
}

// holdsPassword recognises a URL with a login, as DATABASE_URL often is. It does not parse, as a value may list several
// URLs or hosts, and many programs take a password whose signs are not escaped.
func holdsPassword(value string) bool {
	for _, address := range strings.Split(value, "://")[1:] {
		user, rest, _ := strings.Cut(address, ":")
		password, _, hasHost := strings.Cut(rest, "@")
		port, _, hasPath := strings.Cut(password, "/")
		isPort := hasPath && strings.Trim(port, "0123456789") == "" // as in localhost:4873/@scope
		if hasHost && !isPort && !strings.ContainsAny(user, "/[") || strings.Contains(strings.ToLower(address), "password=") {
			return true
		}
	}
	return false
}
