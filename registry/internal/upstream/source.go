// Package upstream reads files that are not yet a bundle: a folder, or a commit of a git repository.
// It checks nothing out, and runs nothing that they hold.
package upstream

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"kcode.invalid/kcode.git/core/support/loopback"
	"kcode.invalid/kcode.git/registry/internal/archive"
)

// FolderPrefix starts the name of a folder in a lock and in a policy.
const FolderPrefix = "folder:"

// Source is where files come from. The zero value is none.
type Source struct {
	// URL is set for a git repository, and Dir for a folder.
	URL string `json:"url,omitempty"`
	Dir string `json:"dir,omitempty"`
	// Path is the slash path of what is wanted in there. It is empty for all of it.
	Path string `json:"path,omitempty"`
	// Ref is a branch or a tag, and empty for the default branch. Commit, if set, decides in its place.
	Ref    string `json:"ref,omitempty"`
	Commit string `json:"commit,omitempty"`
}

// IsZero reports whether it is no source.
func (s Source) IsZero() bool { return s.URL == "" && s.Dir == "" }

// Repository names the repository or the folder, as a lock and a policy do.
func (s Source) Repository() string {
	if s.Dir != "" {
		return FolderPrefix + filepath.ToSlash(s.Dir)
	}
	return s.URL
}

// String returns what a user would type for it.
func (s Source) String() string {
	if s.Dir != "" {
		return filepath.Join(s.Dir, s.Path)
	}
	revision := s.Ref
	if s.Commit != "" {
		revision = s.Commit
	}
	return strings.TrimSuffix(strings.TrimSuffix(s.URL+"#"+revision+":"+s.Path, ":"), "#")
}

// IsLocal reports whether it is on this machine.
func (s Source) IsLocal() bool { return s.Dir != "" || strings.HasPrefix(s.URL, "file:") }

// IsURL reports whether text is written as a git URL: with a scheme, or as USER@HOST:PATH.
func IsURL(text string) bool {
	login, _, hasPath := strings.Cut(text, ":")
	return strings.Contains(text, "://") || hasPath && strings.Contains(login, "@") && !strings.Contains(login, "/")
}

// IsGitHub reports whether text is OWNER/REPO, perhaps with a # and more. An owner has no dot, as a host does.
func IsGitHub(text string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyz0123456789-_"
	text, _, _ = strings.Cut(strings.ToLower(text), "#")
	owner, repo, _ := strings.Cut(text, "/")
	return owner != "" && owner != "localhost" && owner[0] != '-' && strings.Trim(owner, letters) == "" &&
		strings.Trim(repo, ".") != "" && strings.Trim(repo, letters+".") == ""
}

// ParseGit reads URL[#REF[:PATH]], where URL may be OWNER/REPO, or the address of a folder's page at GitHub.
func ParseGit(text string) (Source, error) {
	var s Source
	address, fragment, _ := strings.Cut(text, "#")
	s.Ref, s.Path, _ = strings.Cut(fragment, ":")
	if repository, page, ok := strings.Cut(address, "/tree/"); ok && strings.HasPrefix(address, "https://github.com/") && fragment == "" {
		address = repository
		s.Ref, s.Path, _ = strings.Cut(page, "/")
	}
	s.URL = address
	if isCommit(strings.ToLower(s.Ref)) {
		s.Commit, s.Ref = s.Ref, ""
	}
	return s.Checked()
}

// Checked returns the source in its usual spelling, or says why git may not be given it.
func (s Source) Checked() (_ Source, err error) {
	given := s.Path
	s.Path = path.Clean(strings.ReplaceAll(s.Path, `\`, "/"))
	if !fs.ValidPath(s.Path) || !filepath.IsLocal(s.Path) {
		return s, fmt.Errorf("the path %.200q leaves its folder or repository", given)
	}
	if s.Path == "." {
		s.Path = ""
	}
	if s.Dir != "" {
		return s, nil
	}
	if s.Commit = strings.ToLower(s.Commit); s.Commit != "" && !isCommit(s.Commit) {
		return s, fmt.Errorf("%.80q is not a commit, which has 40 hexadecimal digits", s.Commit)
	}
	if strings.HasPrefix(s.Ref, "-") || strings.HasPrefix(s.Ref, "+") || strings.Contains(s.Ref, "..") ||
		strings.ContainsAny(s.Ref, `:*?[\^~{`) || strings.ContainsFunc(s.Ref, isUnfit) {
		return s, fmt.Errorf("%.80q is not the name of a branch or a tag", s.Ref)
	}
	s.URL, err = checkURL(s.URL)
	return s, err
}

func isCommit(text string) bool {
	return len(text) == 40 && strings.Trim(text, "0123456789abcdef") == ""
}

func isUnfit(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }

func checkURL(text string) (string, error) {
	if IsGitHub(text) {
		text = "https://github.com/" + text
	}
	full := text
	if !strings.Contains(text, "://") {
		login, repository, _ := strings.Cut(text, ":")
		full = "ssh://" + login + "/" + repository
	}
	address, err := url.Parse(full)
	if err != nil || !IsURL(text) {
		return "", fmt.Errorf("%.200q is not a git URL; write https://HOST/PATH, git@HOST:PATH or OWNER/REPO", text)
	}
	_, hasPassword := address.User.Password()
	startsOption := func(part string) bool { return strings.HasPrefix(strings.TrimPrefix(part, "/"), "-") }
	switch {
	case hasPassword || address.User != nil && address.Scheme != "ssh":
		return "", fmt.Errorf("the URL of %s holds a login, which would go into the lock; use git's credential helper", address.Host)
	case slices.ContainsFunc([]string{text, address.Host, address.User.Username(), address.Path}, startsOption):
		return "", fmt.Errorf("%.200q has a part that git would take for an option", text)
	case slices.Contains(strings.Split(address.Path, "/"), "..") || strings.ContainsAny(text, "?#"),
		address.Scheme != "file" && (address.Host == "" || strings.ContainsFunc(text, isUnfit)):
		return "", fmt.Errorf("%.200q is not the plain URL of a repository", text)
	case !slices.Contains([]string{"https", "ssh", "file"}, address.Scheme) && (address.Scheme != "http" || !loopback.Is(address.Hostname())):
		return "", fmt.Errorf("%.200q must use https or ssh", text)
	}
	if address.Scheme != "ssh" || full == text {
		text = address.Scheme + text[len(address.Scheme):] // in lower case
	}
	if strings.HasPrefix(text, "https://github.com/") { // which takes both spellings, and a policy should need one
		return strings.TrimSuffix(strings.TrimSuffix(text, "/"), ".git"), nil
	}
	return strings.TrimSuffix(text, "/"), nil
}

// Files is an open [Source].
type Files struct {
	archive.Tree
	// Commit is the one that was read, and Tag says that the ref was a tag. A folder has neither.
	Commit string
	Tag    bool
	close  func()
}

// Close lets others read the repository.
func (f *Files) Close() {
	if f.close != nil {
		f.close()
	}
}

// Open returns a source's files. cacheDir keeps what git fetches, so a commit that is there costs no request.
func Open(ctx context.Context, cacheDir string, s Source) (*Files, error) {
	if s.Dir == "" {
		return openGit(ctx, cacheDir, s, maxRepository)
	}
	info, err := os.Stat(s.Dir)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil, fmt.Errorf("there is no folder %s", s.Dir)
	}
	return &Files{Tree: archive.Folder(s.Dir)}, err
}
