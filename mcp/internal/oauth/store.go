// Package oauth signs a user in to a remote server, and keeps the tokens fresh.
package oauth

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"kcode.invalid/kcode.git/core/support/record"
)

const (
	formatVersion = 1
	// A token this close to its expiry is refreshed before use.
	expiryMargin = 30 * time.Second
	// requestTimeout bounds each request to an authorisation server.
	requestTimeout = 30 * time.Second
)

// grant is the stored form of a login.
type grant struct {
	Version      int       `json:"version"`
	Resource     string    `json:"resource,omitempty"`
	TokenURL     string    `json:"token_url,omitempty"`
	ClientID     string    `json:"client_id,omitempty"`
	ClientSecret string    `json:"client_secret,omitempty"`
	AuthStyle    int       `json:"auth_style,omitempty"`
	AccessToken  string    `json:"access_token,omitempty"`
	RefreshToken string    `json:"refresh_token,omitempty"`
	Expiry       time.Time `json:"expiry,omitzero"`
	// Scopes are those asked for at login, and those that the server has demanded since.
	Scopes []string `json:"scopes,omitempty"`
}

func (g *grant) stale() bool { return !g.Expiry.IsZero() && time.Until(g.Expiry) < expiryMargin }

func (g *grant) adopt(token *oauth2.Token) {
	g.AccessToken, g.Expiry = token.AccessToken, token.Expiry
	if token.RefreshToken != "" {
		g.RefreshToken = token.RefreshToken
	}
}

// Store holds the login for one URL. Goroutines and processes may share it.
type Store struct {
	path   string
	cached atomic.Pointer[grant]
}

// NewStore returns the store for a server's URL, or nil if dir is empty. The file goes by the URL,
// not the server's name, so that no project can draw a token to a URL of its own by reusing a name.
func NewStore(dir, serverURL string) *Store {
	if dir == "" {
		return nil
	}
	sum := sha256.Sum256([]byte(serverURL))
	return &Store{path: filepath.Join(dir, fmt.Sprintf("%x.json", sum[:16]))}
}

func (s *Store) read() (*grant, error) {
	g := &grant{}
	err := record.Read(s.path, formatVersion, g)
	if errors.Is(err, record.ErrDamaged) {
		return &grant{}, nil // A damaged login is no login, and the next one replaces it.
	}
	if err != nil {
		return nil, err
	}
	return g, nil
}

// update changes the stored login under a lock. A refresh token may be good for one use only, so
// two processes must not both spend it.
func (s *Store) update(ctx context.Context, change func(*grant) error) (*grant, error) {
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(s.path + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	defer lock.Close()
	g, err := s.read()
	if err != nil {
		return nil, err
	}
	if err := change(g); err != nil {
		return nil, err
	}
	g.Version = formatVersion
	s.cached.Store(g)
	return g, record.Write(s.path, g)
}

// token returns an access token, or "" if there is none. rejected is one that the server has just
// turned down, or "".
func (s *Store) token(ctx context.Context, rejected string, reread bool) (_ string, err error) {
	if s == nil {
		return "", nil
	}
	g := s.cached.Load()
	if _, gone := os.Stat(s.path); g == nil || reread || gone != nil { // A logout counts at once.
		if g, err = s.read(); err != nil {
			return "", err
		}
		s.cached.Store(g)
	}
	if spent := g.AccessToken; g.RefreshToken != "" && (g.stale() || spent == rejected) {
		g, err = s.update(ctx, func(g *grant) error {
			if g.AccessToken != spent || g.RefreshToken == "" {
				return nil // Someone else got there first.
			}
			return g.refresh(ctx)
		})
		if err != nil {
			return "", fmt.Errorf("refreshing its token: %w", err)
		}
	}
	return g.AccessToken, nil
}

// refresh is not cut short by ctx, since the answer may hold the only copy of the next refresh token.
func (g *grant) refresh(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	// Of the library's flows, only this one can add the "resource" parameter that MCP requires.
	flow := clientcredentials.Config{
		ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL, AuthStyle: oauth2.AuthStyle(g.AuthStyle),
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.RefreshToken}},
	}
	if g.Resource != "" {
		flow.EndpointParams.Set("resource", g.Resource)
	}
	token, err := flow.Token(ctx)
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok &&
		(refusal.ErrorCode == "invalid_grant" || refusal.ErrorCode == "invalid_client") {
		g.AccessToken, g.RefreshToken = "", ""
		return nil
	}
	if err != nil {
		return err
	}
	g.adopt(token)
	return nil
}

// Forget removes the login, and reports whether there was one.
func (s *Store) Forget() (bool, error) {
	err := os.Remove(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}
