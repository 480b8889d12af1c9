package policy

import (
	"os"
	"strings"
)

// maxSettingsSize is that of the largest file of settings which is looked into.
const maxSettingsSize = 1 << 20

// holdsLogin reports whether a tool's settings seem to hold a password or a token.
func holdsLogin(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxSettingsSize {
		return true
	}
	text, _ := os.ReadFile(path) // what cannot be read here cannot be by the command
	for line := range strings.Lines(strings.ToLower(string(text))) {
		if isLogin(strings.TrimSpace(line)) {
			return true
		}
	}
	return false
}

func isLogin(line string) bool {
	if strings.HasPrefix(line, "#") {
		return false
	}
	line = strings.ReplaceAll(line, "1password", "") // a program that signs commits
	for mark := range strings.FieldsSeq("_auth authident authorization token password passphrase secret apikey api_key") {
		if strings.Contains(line, mark) {
			return true
		}
	}
	_, address, _ := strings.Cut(line, "://")
	authority, _, _ := strings.Cut(address, "/")
	forCurl := strings.HasPrefix(strings.TrimLeft(line, "-"), "user ") || strings.HasPrefix(line, "user=") || strings.HasPrefix(line, "-u ")
	forBundler := strings.HasPrefix(line, "bundle_") && strings.Contains(line, "__") // a host's name, with its login
	return strings.Contains(authority, "@") && !strings.HasPrefix(authority, "git@") || forCurl || forBundler
}
