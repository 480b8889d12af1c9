package gitconfig

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"kcode.invalid/kcode.git/core/support/textfile"
)

// MaxSize is how much of a file is looked through for logins.
const MaxSize = 16 << 20

// IsLocal reports whether the file at an absolute path has the name and the place of a repository's own settings,
// or of a file beside them that they include.
func IsLocal(path string) bool {
	name, path := filepath.Base(path), filepath.ToSlash(path)
	isIncluded := strings.HasPrefix(name, "config.") || strings.HasSuffix(name, "config") || strings.HasSuffix(name, ".inc")
	isRef := strings.Contains(path, "/refs/") // a branch may have any name
	return strings.Contains(path, "/.git/") && (name == "config" || name == "config.worktree" || isIncluded && !isRef)
}

// MayBeDotfile reports whether a file is named as people name git's settings outside a repository's own folder, as in
// .gitconfig.local and git/config. A script that writes those may be named so too, which [OpensSection] tells.
func MayBeDotfile(path string) bool {
	name, folder := filepath.Base(path), filepath.Base(filepath.Dir(path))
	inGitFolder := folder == "git" || strings.HasSuffix(folder, ".git")
	return strings.Contains(name, "gitconfig") || inGitFolder && (strings.HasPrefix(name, "config") || strings.HasSuffix(name, ".inc"))
}

// OpensSection reports whether a text, after its comments, starts with a section as all of git's settings do.
func OpensSection(text string) bool {
	for line := range strings.Lines(textfile.TrimBOM(text)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && line[0] != ';' {
			return len(line) > 1 && line[0] == '[' && unicode.IsLetter(rune(line[1]))
		}
	}
	return false
}

// HoldsLogin reports whether a file's text has a password or a token. CI systems put theirs there as they check a project out.
func HoldsLogin(text string) bool { return WithoutLogins(text) != text }

// WithoutLogins returns a file's text less the settings that are a login, and with none in any URL.
func WithoutLogins(text string) string {
	var out strings.Builder
	dropping := false
	for line := range strings.Lines(text) {
		setting := line
		if header, opens := strings.CutPrefix(strings.TrimSpace(line), "["); opens {
			_, setting = cutHeader(header)
		}
		switch {
		case dropping:
		case isLogin(setting):
			dropping = true
			out.WriteString(withPlainURLs(line[:strings.LastIndex(line, setting)]) + "\n")
		default:
			out.WriteString(withPlainURLs(line))
		}
		dropping = dropping && strings.HasSuffix(strings.TrimRight(line, "\r\n"), `\`) // the value goes on
	}
	return out.String()
}

// isLogin judges a setting that is written as NAME = VALUE.
func isLogin(setting string) bool {
	name, value, _ := strings.Cut(strings.ToLower(setting), "=")
	name = strings.Trim(name, " \t#;") // one that is commented out may still be valid
	if unquote(value) == "" {
		return false
	}
	endsName := func(word string) bool { return strings.HasSuffix(name, word) }
	return name == "pass" || name == "helper" && strings.Contains(value, "password=") ||
		slices.ContainsFunc([]string{"extraheader", "token", "password", "secret", "smtppass", "apikey", "api-key"}, endsName)
}

// withPlainURLs takes out of each URL a password, and a user's name that is long enough to be a token.
func withPlainURLs(line string) string {
	const shortestToken = 20
	parts := strings.Split(line, "://")
	for i := 1; i < len(parts); i++ {
		authority, _, _ := strings.Cut(parts[i], "/")
		at := strings.LastIndexByte(authority, '@')
		isWeb := !strings.HasSuffix(parts[i-1], "ssh")
		if isWeb && at >= shortestToken || at > 0 && strings.Contains(authority[:at], ":") {
			parts[i] = parts[i][at+1:]
		}
	}
	return strings.Join(parts, "://")
}
