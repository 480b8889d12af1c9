package oci

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"kcode.invalid/kcode.git/core/support/loopback"
)

// LayoutPrefix starts the reference of a folder.
const LayoutPrefix = "oci-layout:"

// ErrReference is wrapped by the errors of [ParseRef].
var ErrReference = errors.New("not a reference")

// Ref names a repository, and perhaps one artifact in it. With both a tag and a digest, the digest decides.
type Ref struct {
	// Host and Repo are set for a registry, and Dir for a folder.
	Host, Repo, Dir string
	Tag             string
	Digest          v1.Hash
}

var grammar = sync.OnceValue(func() (g struct{ host, repo, tag *regexp.Regexp }) {
	const part = `[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*`
	g.host = regexp.MustCompile(`^([a-z0-9]([a-z0-9._-]*[a-z0-9])?|\[[0-9a-f:.]+\])(:[0-9]{1,5})?$`)
	g.repo = regexp.MustCompile(`^` + part + `(/` + part + `)*$`)
	g.tag = regexp.MustCompile(`^\w[\w.-]*$`)
	return g
})

// VersionTag returns the tag of a version, which cannot hold its "+".
func VersionTag(version string) string { return strings.ReplaceAll(version, "+", "_") }

func isTag(text string) bool { return len(text) <= 128 && grammar().tag.MatchString(text) }

// ParseRef reads HOST/REPO[:TAG][@DIGEST] or oci-layout:DIR[:TAG][@DIGEST]. Unlike Docker, it assumes
// no host and no tag.
func ParseRef(text string) (Ref, error) {
	ref, err := parseRef(strings.TrimSpace(text))
	if err != nil {
		return Ref{}, fmt.Errorf("%.300q is %w: %w", text, ErrReference, err)
	}
	return ref, nil
}

func parseRef(text string) (ref Ref, err error) {
	if at := strings.LastIndex(text, "@sha256:"); at >= 0 {
		if ref.Digest, err = ParseDigest(text[at+1:]); err != nil {
			return ref, err
		}
		text = text[:at]
	}
	text, isLayout := strings.CutPrefix(text, LayoutPrefix)
	if colon := strings.LastIndexByte(text, ':'); colon > strings.LastIndexAny(text, `/\`) && (isLayout || strings.Contains(text, "/")) {
		text, ref.Tag = text[:colon], VersionTag(text[colon+1:])
		if !isTag(ref.Tag) {
			return ref, errors.New("a tag has up to 128 letters, digits, dots, dashes and underscores")
		}
	}
	if isLayout {
		ref.Dir = text
		if text == "" {
			return ref, errors.New("name a folder, as in oci-layout:dist/notes")
		}
		return ref, nil
	}
	host, repo, _ := strings.Cut(text, "/")
	ref.Host, ref.Repo = strings.ToLower(host), repo
	switch {
	case strings.Contains(text, "://"):
		return ref, errors.New("leave out the scheme, as in registry.example.com/team/notes")
	case !grammar().host.MatchString(ref.Host) || repo == "" || ref.Host != "localhost" && !strings.ContainsAny(host, ".:"):
		return ref, errors.New("write HOST/REPO[:TAG], as in registry.example.com/team/notes, or oci-layout:DIR[:TAG]")
	case strings.Contains(repo, "@"):
		return ref, errors.New("write REPO:VERSION, or REPO@sha256:DIGEST")
	case len(repo) > 255 || !grammar().repo.MatchString(repo):
		return ref, errors.New("a repository's name has up to 255 lower-case letters and digits, joined by . _ - or /")
	}
	return ref, nil
}

// ParseDigest reads a SHA-256 digest, in any letter case.
func ParseDigest(text string) (v1.Hash, error) {
	digest, err := v1.NewHash(strings.ToLower(text))
	if err != nil || digest.Algorithm != "sha256" {
		return v1.Hash{}, fmt.Errorf("%.80q is not a digest, which is sha256: and 64 hexadecimal digits", text)
	}
	return digest, nil
}

// Repository returns the reference with no tag or digest.
func (r Ref) Repository() string {
	if r.Dir != "" {
		return LayoutPrefix + filepath.ToSlash(r.Dir)
	}
	return r.Host + "/" + r.Repo
}

// Below returns the repository of that name within this one's path.
func (r Ref) Below(name string) Ref {
	if r.Dir != "" {
		return Ref{Dir: filepath.Join(r.Dir, name)}
	}
	return Ref{Host: r.Host, Repo: r.Repo + "/" + name}
}

// Pinned reports whether it has a digest.
func (r Ref) Pinned() bool { return r.Digest.Hex != "" }

// Version returns the digest, or else the tag.
func (r Ref) Version() string {
	if r.Pinned() {
		return r.Digest.String()
	}
	return r.Tag
}

func (r Ref) String() string {
	text := r.Repository()
	if r.Tag != "" {
		text += ":" + r.Tag
	}
	if r.Pinned() {
		text += "@" + r.Digest.String()
	}
	return text
}

func (r Ref) name() (name.Repository, error) {
	if isLoopback(r.Host) {
		return name.NewRepository(r.Repository(), name.Insecure)
	}
	return name.NewRepository(r.Repository())
}

func isLoopback(hostPort string) bool {
	return loopback.Is((&url.URL{Host: hostPort}).Hostname())
}
