package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"kcode.invalid/kcode.git/core/support/plain"
)

// Client is how kcode identifies itself to an authorisation server. The zero value registers itself.
type Client struct {
	ID, Secret string
	// MetadataURL is a document that describes the client, for servers that take one as an ID.
	MetadataURL string
	// Scopes replace those that the server suggests.
	Scopes []string
	// Port receives the browser's return. Zero takes any that is free.
	Port int
	// Lenient and OmitResource allow for a server that bends the specification: see [authority].
	Lenient, OmitResource bool
}

// Visit sends the user to a page. It may return the address at which their browser ended, for when
// that browser is on another machine, or "" to wait for the browser itself. ctx ends with the wait.
type Visit func(ctx context.Context, page string) (landed string, err error)

// Login runs the authorisation code flow and stores its outcome. challenge may be nil.
func (s *Store) Login(ctx context.Context, serverURL string, challenge *Challenge, client Client, visit Visit) error {
	before, err := s.read()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(client.Port)))
	if err != nil {
		return fmt.Errorf("listening for the browser: %w", err)
	}
	defer listener.Close()

	var resource string
	visited := false
	server := &authority{client: client}
	config := client.config(listener.Addr())
	config.Client = &http.Client{Transport: server, Timeout: requestTimeout}
	config.ScopeFilter = func(suggested []string) []string {
		if len(client.Scopes) > 0 {
			suggested = client.Scopes
		}
		return union(suggested, before.Scopes)
	}
	config.AuthorizationCodeFetcher = func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
		page, err := url.Parse(args.URL)
		if err != nil {
			return nil, err
		}
		if client.OmitResource {
			page.RawQuery = dropResource(page.RawQuery)
		}
		resource, visited = page.Query().Get("resource"), true
		reply, err := awaitCode(ctx, listener, page, visit)
		if err == nil {
			reply.Iss = server.issuerInReply(reply.Iss)
		}
		return reply, err
	}
	config.NewTokenSource = func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
		_, err := s.update(ctx, func(g *grant) error {
			*g = grant{Resource: resource, TokenURL: c.Endpoint.TokenURL, ClientID: c.ClientID, ClientSecret: c.ClientSecret,
				AuthStyle: int(c.Endpoint.AuthStyle), Scopes: c.Scopes}
			g.adopt(token)
			return nil
		})
		return oauth2.StaticTokenSource(token), err
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, serverURL, nil)
	if err != nil {
		return err
	}
	demand := &http.Response{StatusCode: http.StatusUnauthorized, Header: http.Header{}, Body: http.NoBody}
	if challenge != nil {
		demand.Header["Www-Authenticate"] = challenge.header
	}
	if err := handler.Authorize(ctx, req, demand); err != nil {
		return server.advise(err, visited)
	}
	return nil
}

// advise adds to a failed login the setting that may help. visited says that the user was sent to the page.
func (a *authority) advise(err error, visited bool) error {
	said := err.Error()
	switch {
	case !visited && len(a.departures) > 0 && !a.client.Lenient:
		return fmt.Errorf(`its authorisation server %s, which the specification forbids; `+
			`if you trust it all the same, give the server's entry "oauth": {"lenient": true}`, strings.Join(a.departures, " and "))
	case !visited && a.client.ID == "" && strings.Contains(said, "regist"):
		return fmt.Errorf(`%s; if the server wants a client registered by hand, give its entry "oauth": {"clientId": "…"}, `+
			`and if it wants a fixed token, a header`, plain.Clip(said, 200))
	case visited && !a.client.OmitResource && (strings.Contains(said, "resource") || strings.Contains(said, "invalid_target")):
		return fmt.Errorf(`%w; if it refuses the "resource" parameter, give the server's entry "oauth": {"omitResource": true}`, err)
	}
	return err
}

func (c Client) config(listening net.Addr) *auth.AuthorizationCodeHandlerConfig {
	redirect := "http://" + listening.String() + "/callback"
	if c.Port != 0 { // The spelling that other agents have users register.
		redirect = fmt.Sprintf("http://localhost:%d/callback", c.Port)
	}
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "kcode", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}},
	}
	if c.MetadataURL != "" {
		config.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: c.MetadataURL}
	}
	if c.ID != "" {
		config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: c.ID}
		if c.Secret != "" {
			config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: c.Secret}
		}
	}
	return config
}

// awaitCode returns what the browser brings back, or what the user pastes.
func awaitCode(ctx context.Context, listener net.Listener, page *url.URL, visit Visit) (*auth.AuthorizationResult, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	state := page.Query().Get("state")
	returned := make(chan url.Values, 1)
	accept := func(query url.Values) bool {
		if query.Get("state") != state {
			return false
		}
		select {
		case returned <- query:
		default:
		}
		return true
	}
	server := &http.Server{ReadHeaderTimeout: requestTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !accept(r.URL.Query()) {
			http.Error(w, "This is not the login that kcode is waiting for.", http.StatusBadRequest)
			return
		}
		_, _ = io.WriteString(w, "You can close this page and go back to kcode.\n")
	})}
	go func() { _ = server.Serve(listener) }()
	defer func() {
		grace, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = server.Shutdown(grace)
		_ = server.Close()
	}()
	go func() {
		landed, err := visit(ctx, page.String())
		if address, _ := url.Parse(strings.TrimSpace(landed)); err == nil && landed != "" && (address == nil || !accept(address.Query())) {
			err = errors.New("that is not the address at which this login ended; start again, and paste all of the address bar")
		}
		if err != nil {
			stop(err)
		}
	}()
	select {
	case query := <-returned:
		if query.Get("code") == "" {
			return nil, fmt.Errorf("the authorisation server refused: %q", cmp.Or(query.Get("error_description"), query.Get("error")))
		}
		return &auth.AuthorizationResult{Code: query.Get("code"), State: state, Iss: query.Get("iss")}, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
