package oauth

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// ErrLogin matches the error of a request that only a new login can mend.
var ErrLogin = errors.New("it needs a login")

// Challenge is a server's demand for a login.
type Challenge struct {
	header []string
	scope  string
}

func (c *Challenge) Error() string {
	if c.scope != "" {
		return fmt.Sprintf("%v that grants %q", ErrLogin, c.scope)
	}
	return ErrLogin.Error()
}

func (*Challenge) Unwrap() error { return ErrLogin }

// Send makes a request with the store's token, and may change its headers. A request that is turned
// down has not run, so it is repeated once with a fresh token. If that does not help, the error is
// a [*Challenge]. The store may be nil.
func Send(s *Store, transport http.RoundTripper, req *http.Request) (*http.Response, error) {
	token, err := s.token(req.Context(), "", false)
	if err != nil {
		return nil, err
	}
	resp, challenge, err := try(transport, req, token)
	if challenge == nil {
		return resp, err
	}
	rejected := token
	if challenge.scope != "" {
		rejected = "" // A refresh cannot widen it, but a login in another process may have.
	}
	fresh, err := s.token(req.Context(), rejected, true)
	if err != nil {
		return nil, err
	}
	if fresh != "" && fresh != token {
		if req = req.Clone(req.Context()); req.GetBody != nil {
			if req.Body, err = req.GetBody(); err != nil {
				return nil, err
			}
		}
		if resp, challenge, err = try(transport, req, fresh); challenge == nil {
			return resp, err
		}
	}
	if challenge.scope != "" && s != nil {
		_, err = s.update(req.Context(), func(g *grant) error {
			g.Scopes = union(g.Scopes, strings.Fields(challenge.scope))
			return nil
		})
	}
	return nil, errors.Join(challenge, err)
}

func try(transport http.RoundTripper, req *http.Request, token string) (*http.Response, *Challenge, error) {
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := transport.RoundTrip(req)
	if err != nil || resp.StatusCode != http.StatusUnauthorized && resp.StatusCode != http.StatusForbidden {
		return resp, nil, err
	}
	challenge := &Challenge{header: resp.Header.Values("WWW-Authenticate")}
	parsed, _ := oauthex.ParseWWWAuthenticate(challenge.header)
	for _, c := range parsed {
		if c.Params["error"] == "insufficient_scope" {
			challenge.scope = c.Params["scope"]
		}
	}
	if resp.StatusCode == http.StatusForbidden && challenge.scope == "" {
		return resp, nil, nil
	}
	_ = resp.Body.Close()
	return nil, challenge, nil
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
