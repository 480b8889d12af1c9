package oci

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// remote speaks the distribution API over go-containerregistry's transport, which does the logging in.
// Its package remote heeds no Retry-After, does not try a broken download again, and bounds no list.
type remote struct {
	ref     Ref
	warn    func(string)
	network http.RoundTripper

	mu sync.Mutex
	// The first request sets these.
	base   *url.URL
	auth   authn.Authenticator
	client *http.Client
	pushes bool
}

type request struct {
	// url may be relative to the repository's.
	method, url  string
	push         bool
	accept, kind types.MediaType
	body         io.ReaderAt
	size         int64
}

// connect returns a client that is logged in for pulling, or for pushing too.
func (r *remote) connect(ctx context.Context, push bool) (*http.Client, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.client != nil && (r.pushes || !push) {
		return r.client, nil
	}
	repo, err := r.ref.name()
	if err != nil {
		return nil, err
	}
	if r.auth == nil {
		r.auth = r.credentials(ctx, repo)
		r.base = &url.URL{Scheme: "https", Host: repo.RegistryStr(), Path: "/v2/" + repo.RepositoryStr() + "/"}
	}
	scope := repo.Scope(transport.PullScope)
	if push {
		scope = repo.Scope(transport.PushScope)
	}
	guarded := transport.NewUserAgent(guard{next: r.network, loopback: isLoopback(r.ref.Host)}, "kcode")
	authorized, err := transport.NewWithContext(ctx, repo.Registry, r.auth, guarded, []string{scope})
	if err != nil {
		return nil, err
	}
	r.client, r.pushes = &http.Client{Transport: authorized}, push
	return r.client, nil
}

// credentials never fails, since leftover Docker settings must not keep anyone from a public repository.
func (r *remote) credentials(ctx context.Context, repo name.Repository) authn.Authenticator {
	auth, err := authn.Resolve(ctx, authn.DefaultKeychain, repo)
	if err != nil {
		r.warn(fmt.Sprintf("going on without credentials for %s: %v; mend credsStore, credHelpers or auths in %s", r.ref.Host, err, dockerConfig()))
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

// do sends a request until it succeeds or that is of no use. use, which may be nil, reads a success.
func (r *remote) do(ctx context.Context, q request, use func(*http.Response) error) error {
	return r.retry(ctx, func() error { return r.once(ctx, q, use) })
}

func (r *remote) once(ctx context.Context, q request, use func(*http.Response) error) error {
	client, err := r.connect(ctx, q.push)
	if err != nil {
		return err
	}
	target, err := r.base.Parse(q.url)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, q.method, target.String(), nil)
	if err != nil {
		return err
	}
	if q.accept != "" {
		req.Header.Set("Accept", string(q.accept))
	}
	if q.body != nil {
		req.Header.Set("Content-Type", string(q.kind))
		req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(q.body, 0, q.size)), nil }
		req.Body, _ = req.GetBody()
		req.ContentLength = q.size
	}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	err = transport.CheckError(resp, http.StatusOK, http.StatusCreated, http.StatusAccepted)
	switch wait := retryAfter(resp.Header.Get("Retry-After")); {
	case resp.StatusCode == http.StatusNotFound && (q.method == http.MethodGet || q.method == http.MethodHead):
		return ErrNotFound
	case err != nil && wait > 0:
		return busyError{err, wait}
	case err != nil || use == nil:
		return err
	}
	resp.Body = body{resp.Body}
	return use(resp)
}

// retryAfter reads the header, which is a number of seconds or a date. It is not positive for any other text.
func retryAfter(text string) time.Duration {
	if at, err := http.ParseTime(text); err == nil {
		return time.Until(at)
	}
	seconds, _ := strconv.ParseUint(text, 10, 32)
	return time.Duration(seconds) * time.Second
}

// body marks the faults of a transfer, since HTTP/2 has no exported type for a stream that was reset.
type body struct{ io.ReadCloser }

type transferError struct{ error }

func (t transferError) Unwrap() error { return t.error }

func (b body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && err != io.EOF {
		err = transferError{err}
	}
	return n, err
}

// busyError is a refusal that says when to come back.
type busyError struct {
	error
	wait time.Duration
}

func (b busyError) Unwrap() error { return b.error }

const (
	attempts   = 4
	firstPause = 100 * time.Millisecond
	maxPause   = 30 * time.Second
)

func (r *remote) retry(ctx context.Context, try func() error) error {
	for attempt, pause := 1, firstPause; ; attempt, pause = attempt+1, pause*3 {
		err := try()
		if busy, ok := errors.AsType[busyError](err); ok {
			pause = max(pause, busy.wait)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if attempt == attempts || pause > maxPause || !isPassing(err) {
			return r.explain(err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// isPassing reports whether the registry was there, and may do better next time.
func isPassing(err error) bool {
	if refusal, ok := errors.AsType[*transport.Error](err); ok {
		return refusal.StatusCode >= 500 || refusal.StatusCode == http.StatusTooManyRequests || refusal.StatusCode == http.StatusRequestTimeout
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return (op.Op == "read" || op.Op == "write") && !op.Timeout()
	}
	_, cut := errors.AsType[transferError](err)
	return cut || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}

// explain adds the way out to an error.
func (r *remote) explain(err error) error {
	r.mu.Lock()
	anonymous := r.auth == authn.Anonymous
	r.mu.Unlock()
	refusal, refused := errors.AsType[*transport.Error](err)
	op, broken := errors.AsType[*net.OpError](err)
	busy, told := errors.AsType[busyError](err)
	stranger, unverified := errors.AsType[x509.UnknownAuthorityError](err)
	switch denied := refused && (refusal.StatusCode == http.StatusUnauthorized || refusal.StatusCode == http.StatusForbidden); {
	case denied && anonymous:
		return fmt.Errorf("%s wants a login, or has no such repository; run `docker login %[1]s` or `oras login %[1]s` (%w)", r.ref.Host, err)
	case denied:
		return fmt.Errorf("%s does not accept your credentials for this; check the repository's name, or run `docker login %[1]s` again (%w)", r.ref.Host, err)
	case unverified:
		return fmt.Errorf("the certificate of %s is not trusted (%w); add its authority to the system's, or on Linux name it in SSL_CERT_FILE", r.ref.Host, stranger)
	case told:
		return fmt.Errorf("%s is busy; try again in %v (%w)", r.ref.Host, busy.wait.Round(time.Second), err)
	case refused:
	case broken && op.Op == "dial":
		return fmt.Errorf("cannot reach %s: %w", r.ref.Host, op.Err)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("%s has stopped answering; try again later (%w)", r.ref.Host, err)
	case isPassing(err):
		return fmt.Errorf("the connection to %s broke: %w", r.ref.Host, err)
	}
	return err
}
