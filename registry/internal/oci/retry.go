package oci

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

const (
	attempts   = 4
	firstPause = 100 * time.Millisecond
	maxPause   = 30 * time.Second
)

// do runs an operation until it succeeds or trying again is of no use. It repeats the whole operation,
// not one request, because neither a download that broke nor an upload can be taken up again.
func (r *repository) do(ctx context.Context, operation func(*session) error) error {
	for attempt, pause := 1, firstPause; ; attempt, pause = attempt+1, pause*3 {
		s, err := r.login(ctx)
		if err == nil {
			err = operation(s)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if busy, ok := errors.AsType[busyError](err); ok {
			pause = max(pause, busy.wait)
		}
		if attempt == attempts || pause > maxPause || !isTemporary(err) {
			return r.explain(err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// isTemporary reports whether the registry was there, and may do better next time.
func isTemporary(err error) bool {
	if refusal, ok := errors.AsType[*transport.Error](err); ok {
		return isTemporaryStatus(refusal.StatusCode)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return (op.Op == "read" || op.Op == "write") && !op.Timeout()
	}
	_, cut := errors.AsType[transferError](err)
	return cut || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}

func isTemporaryStatus(status int) bool {
	return status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}

// IsDenied reports whether a registry refused the login, or refused it this request.
func IsDenied(err error) bool {
	refusal, ok := errors.AsType[*transport.Error](err)
	return ok && (refusal.StatusCode == http.StatusUnauthorized || refusal.StatusCode == http.StatusForbidden)
}

// explain adds the way out to an error.
func (r *repository) explain(err error) error {
	r.mu.Lock()
	anonymous := r.auth == authn.Anonymous
	r.mu.Unlock()
	host := r.ref.Host
	_, refused := errors.AsType[*transport.Error](err)
	op, broken := errors.AsType[*net.OpError](err)
	busy, told := errors.AsType[busyError](err)
	stranger, unverified := errors.AsType[x509.UnknownAuthorityError](err)
	switch {
	case IsDenied(err) && anonymous:
		return fmt.Errorf("%s wants a login, or has no such repository; run `docker login %[1]s` or `oras login %[1]s` (%w)", host, err)
	case IsDenied(err):
		return fmt.Errorf("%s does not accept your credentials for this; "+
			"check the repository's name, or run `docker login %[1]s` again (%w)", host, err)
	case unverified:
		return fmt.Errorf("the certificate of %s is not trusted (%w); "+
			"add its authority to the system's, or on Linux name it in SSL_CERT_FILE", host, stranger)
	case told:
		return fmt.Errorf("%s is busy; try again in %v (%w)", host, busy.wait.Round(time.Second), busy.error)
	case refused:
		return err
	case broken && op.Op == "dial":
		return fmt.Errorf("cannot reach %s: %w", host, op.Err)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("%s has stopped answering; try again later (%w)", host, err)
	case isTemporary(err):
		return fmt.Errorf("the connection to %s broke: %w", host, err)
	}
	return err
}
