package theme

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

const (
	// maxLink is the longest address that terminals take in a link.
	maxLink = 2000
	// maxLinks bounds the targets that are remembered.
	maxLinks = 4096
)

// links turns the targets of spans into addresses that a terminal may open.
type links struct {
	dir   string
	known map[string]string
}

// LinkFrom sets the folder that relative paths start from, and has the painter look again at which files exist.
func (p *Painter) LinkFrom(dir string) { p.links = links{dir: dir} }

// address returns "" for a target that is neither a web address nor a file that exists.
func (l *links) address(target string) string {
	if address, ok := l.known[target]; ok || target == "" {
		return address
	}
	if l.known == nil || len(l.known) >= maxLinks {
		l.known = map[string]string{}
	}
	address := l.resolve(target)
	if len(address) > maxLink || strings.ContainsFunc(address, func(r rune) bool { return r <= ' ' || r > '~' }) {
		address = ""
	}
	l.known[target] = address
	return address
}

func (l *links) resolve(target string) string {
	if u, err := url.Parse(target); err == nil && (u.Scheme == "http" || u.Scheme == "https") {
		return u.String()
	}
	path := withoutPosition(target)
	// On Windows, merely looking at a path that starts with two slashes contacts the host that it names.
	if path == "" || strings.HasPrefix(filepath.ToSlash(path), "//") || l.dir == "" {
		return ""
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(l.dir, path)
	}
	if _, err := os.Lstat(path); err != nil {
		return ""
	}
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// withoutPosition takes a line, a range of lines or a column off a path, as in main.go:12:3 and main.go#L12.
func withoutPosition(path string) string {
	path, _, _ = strings.Cut(path, "#L")
	for {
		i := strings.LastIndexByte(path, ':')
		if i < 0 || strings.Trim(path[i+1:], "0123456789-") != "" {
			return path
		}
		path = path[:i]
	}
}
