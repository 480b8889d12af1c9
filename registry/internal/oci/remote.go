package oci

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// These bound a list of tags, which a registry could go on with for ever.
const (
	maxPages = 1000
	maxTags  = 100_000
)

// repository is the [Store] in a registry. Package remote speaks the protocol, over [guard].
type repository struct {
	ref Ref
	// access is what the login asks for: [transport.PullScope] or [transport.PushScope].
	access  string
	warn    func(string)
	network http.RoundTripper

	mu sync.Mutex
	// The first request sets these.
	auth    authn.Authenticator
	session *session
}

// session is a login to one repository.
type session struct {
	name   name.Repository
	puller *remote.Puller
	pusher *remote.Pusher
}

// login returns the session, and makes it if need be. Reads and writes share one token, because some
// registries make a repository when they grant a push token, and let nobody read it before.
func (r *repository) login(ctx context.Context) (*session, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.session != nil {
		return r.session, nil
	}
	repo, err := r.ref.name()
	if err != nil {
		return nil, err
	}
	if r.auth == nil {
		r.auth = r.credentials(ctx, repo)
	}
	guarded := transport.NewUserAgent(guard{next: r.network, loopback: isLoopback(r.ref.Host)}, "kcode")
	authorized, err := transport.NewWithContext(ctx, repo.Registry, r.auth, guarded, []string{repo.Scope(r.access)})
	if err != nil {
		return nil, err
	}
	// One step turns the library's retries off, in favour of [repository.do].
	options := []remote.Option{remote.WithTransport(authorized), remote.WithRetryBackoff(remote.Backoff{Steps: 1})}
	puller, err := remote.NewPuller(options...)
	if err != nil {
		return nil, err
	}
	pusher, err := remote.NewPusher(options...)
	if err != nil {
		return nil, err
	}
	r.session = &session{repo, puller, pusher}
	return r.session, nil
}

// credentials never fails, since leftover Docker settings must not keep anyone from a public repository.
func (r *repository) credentials(ctx context.Context, repo name.Repository) authn.Authenticator {
	auth, err := authn.Resolve(ctx, authn.DefaultKeychain, repo)
	if err != nil {
		r.warn(fmt.Sprintf("going on without credentials for %s: %v; mend credsStore, credHelpers or auths in %s",
			r.ref.Host, err, dockerConfig()))
		return authn.Anonymous
	}
	return auth
}

func dockerConfig() string {
	dir := os.Getenv("DOCKER_CONFIG")
	if dir == "" {
		home, _ := os.UserHomeDir() // it is only for a message
		dir = filepath.Join(home, ".docker")
	}
	return filepath.Join(dir, "config.json")
}

// reference names a tag or a digest.
func (s *session) reference(version string) name.Reference {
	if isTag(version) {
		return s.name.Tag(version)
	}
	return s.name.Digest(version)
}

// notFound turns the 404 of a read into [ErrNotFound].
func notFound(err error) error {
	if refusal, ok := errors.AsType[*transport.Error](err); ok && refusal.StatusCode == http.StatusNotFound {
		return ErrNotFound
	}
	return err
}

func (r *repository) Manifest(ctx context.Context, version string) (data []byte, err error) {
	err = r.do(ctx, func(s *session) error {
		found, err := s.puller.Get(ctx, s.reference(version))
		if err != nil {
			return notFound(err)
		}
		data = found.Manifest
		// For one legacy media type, the library takes the registry's word for the digest.
		return checkManifest(version, data)
	})
	return data, err
}

func (r *repository) Read(ctx context.Context, blob v1.Descriptor, use func(io.Reader) error) error {
	return r.do(ctx, func(s *session) error {
		layer, err := s.puller.Layer(ctx, s.name.Digest(blob.Digest.String()))
		if err != nil {
			return err
		}
		content, err := layer.Compressed()
		if err != nil {
			return notFound(err)
		}
		defer content.Close()
		return verified(content, blob, use)
	})
}

func (r *repository) Tags(ctx context.Context) (tags []string, err error) {
	err = r.do(ctx, func(s *session) error {
		tags = nil
		lister, err := s.puller.Lister(ctx, s.name)
		if err != nil {
			return notFound(err)
		}
		for pages := 0; lister.HasNext(); pages++ {
			if pages == maxPages || len(tags) > maxTags {
				return fmt.Errorf("the registry's list does not end within %d pages and %d tags", maxPages, maxTags)
			}
			page, err := lister.Next(ctx)
			if err != nil {
				return err
			}
			tags = append(tags, slices.DeleteFunc(page.Tags, func(tag string) bool { return !isTag(tag) })...)
		}
		return nil
	})
	return tags, err
}

func (r *repository) Referrers(ctx context.Context, subject v1.Hash) (found []v1.Descriptor, err error) {
	err = r.do(ctx, func(s *session) error {
		index, err := remote.Referrers(s.name.Digest(subject.String()), remote.WithContext(ctx), remote.Reuse(s.puller))
		if err != nil {
			return err
		}
		list, err := index.IndexManifest()
		if err != nil {
			return err
		}
		found = list.Manifests
		return nil
	})
	return found, err
}

func (r *repository) PutBlob(ctx context.Context, blob v1.Descriptor, content io.ReaderAt) error {
	layer, err := partial.CompressedToLayer(upload{blob, content})
	if err != nil {
		return err
	}
	return r.do(ctx, func(s *session) error { return s.pusher.Upload(ctx, s.name, layer) })
}

func (r *repository) PutManifest(ctx context.Context, tag string, data []byte) error {
	described, _, err := entry(data)
	if err != nil {
		return err
	}
	if tag == "" {
		tag = described.Digest.String()
	}
	return r.do(ctx, func(s *session) error {
		return s.pusher.Put(ctx, s.reference(tag), rawManifest{data, described.MediaType})
	})
}

// upload is a blob as a [partial.CompressedLayer].
type upload struct {
	blob    v1.Descriptor
	content io.ReaderAt
}

func (u upload) Digest() (v1.Hash, error)            { return u.blob.Digest, nil }
func (u upload) Size() (int64, error)                { return u.blob.Size, nil }
func (u upload) MediaType() (types.MediaType, error) { return u.blob.MediaType, nil }

func (u upload) Compressed() (io.ReadCloser, error) {
	return io.NopCloser(io.NewSectionReader(u.content, 0, u.blob.Size)), nil
}

// rawManifest is a manifest as a [remote.Taggable].
type rawManifest struct {
	data []byte
	kind types.MediaType
}

func (m rawManifest) RawManifest() ([]byte, error)        { return m.data, nil }
func (m rawManifest) MediaType() (types.MediaType, error) { return m.kind, nil }
