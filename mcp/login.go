package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"kcode.invalid/kcode.git/mcp/internal/browser"
	"kcode.invalid/kcode.git/mcp/internal/link"
	"kcode.invalid/kcode.git/mcp/internal/oauth"
)

// loginWait is how long a user has to finish in the browser.
const loginWait = 10 * time.Minute

// errLogin matches the error of a server, or of a call, that needs [Login].
var errLogin = oauth.ErrLogin

// Login signs the user in to a remote server by OAuth, and stores the tokens in [Options.TokenDir].
// Pools with that folder, in any process, then use and refresh them.
//
// Login opens the user's browser, and calls show with the page's address in case that fails.
// If the browser is on another machine, show may return the address at which it ended; otherwise it
// returns "". Its context ends when the login does. It is for kcode's own modules, and may change in any release.
func Login(ctx context.Context, s Server, show func(ctx context.Context, page string) (landed string, err error), opts *Options) error {
	c := newClient(nil, s, opts.withDefaults())
	defer c.log.Close()
	if c.source.Status == Disabled {
		return c.source.Err
	}
	c.ctx = ctx
	store, err := tokensOf(s, c.opts)
	if err != nil {
		return err
	}
	challenge, probeErr := c.challenge()
	if challenge == nil && probeErr != nil {
		return c.nameServer(probeErr)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, loginWait, fmt.Errorf("it was not finished within %s", loginWait))
	defer cancel()
	identity := oauth.Client{
		ID: s.OAuth.ClientID, Secret: s.OAuth.ClientSecret, MetadataURL: s.OAuth.ClientMetadataURL, Scopes: s.OAuth.Scopes,
		Port: s.OAuth.CallbackPort, Lenient: s.OAuth.Lenient, OmitResource: s.OAuth.OmitResource,
	}
	err = store.Login(ctx, s.URL, challenge, identity, func(ctx context.Context, page string) (string, error) {
		browser.Open(page)
		return show(ctx, page)
	})
	if err != nil && s.bundled != nil && strings.Contains(err.Error(), `"oauth"`) {
		err = fmt.Errorf("%w. It comes with a plugin, so first give it an entry of your own: `kcode mcp add %s %s`", err, s.Name, s)
	}
	if err != nil && challenge == nil {
		return fmt.Errorf("MCP server %q answers without a login, and logging in failed: %w", s.Name, err)
	}
	if err != nil {
		return fmt.Errorf("logging in to MCP server %q: %w", s.Name, err)
	}
	return nil
}

// challenge connects with no token, since the server's refusal says where to log in and for what.
func (c *client) challenge() (*oauth.Challenge, error) {
	endpoint := c.server.endpoint(c.opts, c.log)
	endpoint.Tokens = nil
	l, err := link.Dial(c.ctx, c.sdkClient(), endpoint)
	if err == nil {
		defer l.Close()
		_, err = c.list(l)
	}
	challenge, _ := errors.AsType[*oauth.Challenge](err)
	return challenge, err
}

// Logout removes a server's stored tokens, and reports whether there were any.
// It is for kcode's own modules, and may change in any release.
func Logout(s Server, opts *Options) (bool, error) {
	store, err := tokensOf(s, opts.withDefaults())
	if err != nil {
		return false, err
	}
	return store.Forget()
}

func tokensOf(s Server, opts *Options) (*oauth.Store, error) {
	if s.URL == "" {
		return nil, fmt.Errorf(`MCP server %q is a local program, which has no login; give it its keys under "env"`, s.Name)
	}
	if opts.TokenDir == "" {
		return nil, errors.New("a login needs Options.TokenDir")
	}
	return oauth.NewStore(opts.TokenDir, s.URL), nil
}
