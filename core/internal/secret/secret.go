// Package secret is the one table of the files that hold keys and passwords. The file tools, plugins and
// the sandbox all go by it, through package permission.
package secret

import (
	"bytes"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"kcode.invalid/kcode.git/core/internal/gitconfig"
	"kcode.invalid/kcode.git/core/support/textfile"
)

// names are patterns for a file's name, in lower case.
var names = []string{
	// Settings for a process
	".env*", "*.env", ".dev.vars", ".flaskenv", "*.tfvars", "*.tfvars.json", "*.tfstate", "*.tfstate.backup",
	// Private keys and key stores
	"id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx",
	// Logins of common programs
	".netrc", "_netrc", ".npmrc", ".pypirc", ".git-credentials", ".pgpass", ".my.cnf", ".htpasswd", ".s3cfg", ".boto",
	".dockercfg", ".vault-token", ".vault_pass*", ".terraformrc", "kubeconfig", "*.kubeconfig",
	// What a kill has left of an edit, which may have been to any of these
	".kcode-draft-*",
	// What projects call their own
	"credentials", ".credentials", "*credentials.json", "credentials.toml", "credentials.yml", "credentials.yaml", "credentials.csv",
	"credentials.ini", "credentials.txt", "credentials.tfrc.json", "client_secret*.json", "service-account*.json", "serviceaccount*.json",
	"service_account*.json", ".secrets", "secrets*.json", "secrets*.toml", "secrets*.yml", "secrets*.yaml", "secrets*.ini", "secrets*.txt",
	"secrets*.properties", "credentials*.json", "auth.json", ".auth.json", "auth.toml", "token.json",
}

// backups are what editors and people add to a file's name when they copy it.
var backups = []string{"~", ".bak", ".backup", ".old", ".orig", ".save", ".swp", ".tmp"}

// endings are the ends of paths, for files whose name alone says nothing.
var endings = []string{
	"/.docker/config.json", "/.kube/config", "/gh/hosts.yml",
	"/.gemini/oauth_creds.json", "/.claude.json", "/rclone/rclone.conf",
}

// folders hold nothing but secrets, apart from public keys.
var folders = []string{"/.ssh/", "/.gnupg/", "/.password-store/", "/.aws/sso/", "/.aws/cli/", "/.azure/msal", "/.config/gcloud/"}

// harmless are the words in a name that mark a template or a public key, as in .env.example and id_rsa.pub.
var harmless = []string{"example", "examples", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema", "pub"}

// code are the extensions of source and documentation, as in .env.d.ts and id_rsa_test.go.
var code = []string{".ts", ".go", ".rs", ".c", ".h", ".java", ".md"}

// mayHoldKey are the extensions of the files whose content is looked at. A key can have any name, but
// opening every file of a tree twice would slow each search down.
var mayHoldKey = []string{"", ".json", ".asc", ".txt", ".priv", ".private", ".pk", ".pk8", ".pkcs8", ".rsa", ".openssh", ".age"}

// armored are the extensions of the files that may hold a key after certificates, and so are read whole.
var armored = []string{".pem", ".crt", ".cer", ".cert"}

// installed are folders of other people's packages, whose keys are there for their tests.
var installed = []string{"/node_modules/", "/site-packages/"}

// Is reports whether the file at an absolute path holds a secret, going by its name and, for a few kinds
// of name, by its start. A folder is none, though a virtual environment is often called .env.
func Is(file string) bool {
	lower := withoutBackup(strings.ToLower(filepath.ToSlash(file)))
	name := path.Base(lower)
	has := func(part string) bool { return strings.Contains(lower, part) }
	switch {
	case isHarmless(name) || slices.ContainsFunc(installed, has):
		return false
	case slices.ContainsFunc(folders, has) || byName(lower, name):
		info, err := os.Stat(file)
		return err != nil || !info.IsDir()
	case slices.Contains(armored, path.Ext(name)):
		const bundle = 1 << 20 // the list of all certificate authorities fits
		text, isFile := start(file, bundle)
		isUnknown := path.Ext(name) == ".pem" && !bytes.Contains(text, []byte("-----BEGIN "))
		return isFile && (isUnknown || bytes.Contains(text, []byte("PRIVATE KEY")))
	case gitconfig.IsLocal(lower):
		text, _ := start(file, gitconfig.MaxSize)
		return gitconfig.HoldsLogin(string(text))
	case gitconfig.MayBeDotfile(lower) && holdsGitLogin(file):
		return true
	case couldBeKey(name) && !has("/.git/"):
		text, _ := start(file, 1024)
		return startsKey(text)
	}
	return false
}

func holdsGitLogin(file string) bool {
	text, _ := start(file, gitconfig.MaxSize)
	return gitconfig.OpensSection(string(text)) && gitconfig.HoldsLogin(string(text))
}

// withoutBackup returns the path of the file that another is a copy of, going by its name.
func withoutBackup(file string) string {
	for _, suffix := range backups {
		if original, ok := strings.CutSuffix(file, suffix); ok && !strings.HasSuffix(original, "/") {
			return withoutBackup(original)
		}
	}
	return file
}

// couldBeKey reports whether a name is worth a look at the file's start. Keys are often named after the
// host that they are for.
func couldBeKey(name string) bool {
	ext := path.Ext(strings.TrimPrefix(name, "."))
	return slices.Contains(mayHoldKey, ext) || strings.Contains(name, "key") ||
		slices.Contains([]string{".com", ".org", ".net", ".io", ".dev", ".local"}, ext)
}

func isHarmless(name string) bool {
	// The .local beside a template is the copy that has been filled in.
	if strings.HasSuffix(name, ".local") {
		return false
	}
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '.' || r == '-' || r == '_' }) {
		// In example.com.key and .ssh/id_example, the word is part of what the key is for.
		if slices.Contains(harmless, word) && (strings.HasSuffix(name, "."+word) || strings.Contains(name, ".env")) {
			return true
		}
	}
	return slices.Contains(code, path.Ext(name)) || strings.Contains(name, ".example.") && path.Ext(name) != ".key" && path.Ext(name) != ".pem"
}

func byName(file, name string) bool {
	return slices.ContainsFunc(names, func(pattern string) bool { return matches(pattern, name) }) ||
		slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(file, ending) })
}

// matches is path.Match for a pattern with one star at most, and much quicker.
func matches(pattern, name string) bool {
	before, after, starred := strings.Cut(pattern, "*")
	if !starred {
		return pattern == name
	}
	return len(name) >= len(before)+len(after) && strings.HasPrefix(name, before) && strings.HasSuffix(name, after)
}

// startsKey reports whether data is the start of a private key, or of a cloud account's file with one in it.
// Prose that quotes a key is neither.
func startsKey(data []byte) bool {
	text := strings.TrimSpace(textfile.Lossy(data))
	switch {
	case strings.HasPrefix(text, "{"):
		return strings.Contains(text, `"private_key"`) && strings.Contains(text, "PRIVATE KEY-----")
	case strings.HasPrefix(text, "-----BEGIN "), strings.HasPrefix(text, "Bag Attributes"): // OpenSSL may put other blocks first
		return strings.Contains(text, "PRIVATE KEY")
	case strings.HasPrefix(text, "# created: "): // as age-keygen writes it
		return strings.Contains(text, "\nAGE-SECRET-KEY-1")
	}
	return strings.HasPrefix(text, "AGE-SECRET-KEY-1") || strings.HasPrefix(text, "PuTTY-User-Key-File-")
}

// start returns the first bytes of a regular file. It opens nothing else, as that can block or set a device going.
func start(file string, limit int64) (text []byte, isFile bool) {
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() {
		return nil, false
	}
	opened, err := os.OpenFile(file, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, true
	}
	defer opened.Close()
	text = make([]byte, min(limit, info.Size()))
	n, _ := io.ReadFull(opened, text) // what could be read is all there is to go by
	return text[:n], true
}
