package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"kcode.invalid/kcode.git/mcp"
)

// authority is an authorisation server and the MCP server that it guards. Its refresh tokens are
// good for one use.
type authority struct {
	url string

	mu                 sync.Mutex
	challenge, granted string
	access, refresh    string
	needs              string
	issued, refreshes  int
	// bend, if set, changes the metadata. iss is sent back with the code.
	bend       func(metadata map[string]any)
	iss        string
	noResource bool
}

func newAuthority(t *testing.T, guarded http.Handler) *authority {
	a, mux := &authority{needs: "read"}, http.NewServeMux()
	a.url = listen(t, mux).URL
	route := func(path string, handle func(http.ResponseWriter, *http.Request) any) {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			a.mu.Lock()
			defer a.mu.Unlock()
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(handle(w, r))
		})
	}
	type object = map[string]any
	route("/about", func(http.ResponseWriter, *http.Request) any {
		return object{"resource": a.url + "/mcp", "authorization_servers": []string{a.url}}
	})
	route("/.well-known/oauth-authorization-server", func(http.ResponseWriter, *http.Request) any {
		metadata := object{"issuer": a.url, "authorization_endpoint": a.url + "/authorize", "token_endpoint": a.url + "/token",
			"registration_endpoint": a.url + "/register", "code_challenge_methods_supported": []string{"S256"}}
		if a.bend != nil {
			a.bend(metadata)
		}
		return metadata
	})
	route("/register", func(w http.ResponseWriter, _ *http.Request) any {
		w.WriteHeader(http.StatusCreated)
		return object{"client_id": "c", "token_endpoint_auth_method": "none"}
	})
	route("/authorize", func(w http.ResponseWriter, r *http.Request) any {
		a.challenge, a.granted = r.FormValue("code_challenge"), r.FormValue("scope")
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=ok&iss="+url.QueryEscape(a.iss)+"&state="+r.FormValue("state"), http.StatusFound)
		return nil
	})
	route("/token", func(w http.ResponseWriter, r *http.Request) any {
		refreshing := r.FormValue("grant_type") == "refresh_token" && r.FormValue("refresh_token") == a.refresh
		if a.noResource && r.Form.Has("resource") {
			w.WriteHeader(http.StatusBadRequest)
			return object{"error": "invalid_target"}
		}
		if !a.noResource && r.FormValue("resource") != a.url+"/mcp" || !refreshing && oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != a.challenge {
			w.WriteHeader(http.StatusBadRequest)
			return object{"error": "invalid_grant"}
		}
		a.issued++
		if refreshing {
			a.refreshes++
		}
		a.access, a.refresh = fmt.Sprint("access", a.issued), fmt.Sprint("refresh", a.issued)
		return object{"access_token": a.access, "refresh_token": a.refresh, "token_type": "Bearer", "expires_in": 3600}
	})
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		a.mu.Lock()
		known, allowed, needs := r.Header.Get("Authorization") == "Bearer "+a.access, strings.Contains(a.granted, a.needs), a.needs
		a.mu.Unlock()
		if !known {
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer resource_metadata="%s/about", scope="read"`, a.url))
			w.WriteHeader(http.StatusUnauthorized)
		} else if !allowed {
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer error="insufficient_scope", scope=%q`, needs))
			w.WriteHeader(http.StatusForbidden)
		} else {
			guarded.ServeHTTP(w, r)
		}
	})
	return a
}

func (a *authority) with(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
}

// browse stands for a user who consents.
func browse(_ context.Context, page string) (string, error) {
	resp, err := http.Get(page)
	if err != nil {
		return "", err
	}
	return "", resp.Body.Close()
}

func TestLoginIsStoredRefreshedAndWidened(t *testing.T) {
	t.Parallel()
	for kind, handler := range map[string]http.Handler{
		"http": sdk.NewStreamableHTTPHandler(sdkServer(t, nil), nil), "sse": sdk.NewSSEHandler(sdkServer(t, nil), nil),
	} {
		t.Run(kind, func(t *testing.T) {
			a := newAuthority(t, handler)
			server, opts := mcp.Server{Name: "up", URL: a.url + "/mcp"}, &mcp.Options{TokenDir: t.TempDir(), Settings: quick()}
			pool := connect(t, opts, server)
			equal(t, pool.Catalog().Sources[0].Status, mcp.NeedsLogin)
			contains(t, pool.Catalog().Sources[0].Err, "kcode mcp login up")

			check(t, mcp.Login(t.Context(), server, browse, opts))
			eventually(t, "the running pool finds the login", func() bool { return pool.Catalog().Sources[0].Status == mcp.Ready })
			files, _ := filepath.Glob(opts.TokenDir + "/*.json")
			info, err := os.Stat(files[0])
			check(t, err)
			equal(t, info.Mode().Perm() == 0o600 || runtime.GOOS == "windows", true)

			pools := []*mcp.Pool{pool, connect(t, opts, server)}
			a.with(func() { a.access = "revoked" })
			var calls sync.WaitGroup
			for i := range 6 {
				echo := toolOf(t, pools[i%2], "up.echo")
				calls.Go(func() {
					_, err := run(t.Context(), echo, "{}")
					equal(t, err, nil)
				})
			}
			calls.Wait()
			a.with(func() { equal(t, a.refreshes, 1); a.needs = "write" })

			echo := toolOf(t, pool, "up.echo")
			_, err = run(t.Context(), echo, "{}")
			contains(t, err, `grants "write"`)
			check(t, mcp.Login(t.Context(), server, browse, opts))
			eventually(t, "the wider login works", func() bool { _, err := run(t.Context(), echo, "{}"); return err == nil })
			a.with(func() { contains(t, a.granted, "read", "write"); a.access, a.refresh = "revoked", "revoked" })

			_, err = run(t.Context(), echo, "{}")
			equal(t, errors.Is(err, mcp.ErrLogin), true)
			had, err := mcp.Logout(server, opts)
			check(t, err)
			equal(t, had, true)
		})
	}
}

func TestLoginFromAnotherMachine(t *testing.T) {
	t.Parallel()
	a := newAuthority(t, sdk.NewStreamableHTTPHandler(sdkServer(t, nil), nil))
	server, opts := mcp.Server{Name: "up", URL: a.url + "/mcp"}, &mcp.Options{TokenDir: t.TempDir()}
	login := func(edit func(url.Values)) error {
		return mcp.Login(t.Context(), server, func(ctx context.Context, page string) (string, error) {
			req, _ := http.NewRequestWithContext(ctx, http.MethodGet, page, nil)
			resp, err := http.DefaultTransport.RoundTrip(req)
			if err != nil {
				return "", err
			}
			defer resp.Body.Close()
			landed, _ := resp.Location()
			query := landed.Query()
			edit(query)
			return "http://localhost/callback?" + query.Encode(), nil
		}, opts)
	}
	contains(t, login(func(q url.Values) { q.Set("state", "another") }), "not the address")
	contains(t, login(func(q url.Values) { q.Del("code"); q.Set("error", "access_denied") }), "access_denied")
	check(t, login(func(url.Values) {}))
	pool := connect(t, opts, server)
	call(t, pool, "up.echo", "{}")

	// The same name at another address gets no token.
	other := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		equal(t, r.Header.Get("Authorization"), "")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	equal(t, connect(t, opts, mcp.Server{Name: "up", URL: other.URL}).Catalog().Sources[0].Status, mcp.NeedsLogin)
	contains(t, mcp.Login(t.Context(), faked(t, "local", "plain"), browse, opts), "local program")

	_, err := mcp.Logout(server, opts)
	check(t, err)
	_, err = run(t.Context(), toolOf(t, pool, "up.echo"), "{}")
	equal(t, errors.Is(err, mcp.ErrLogin), true)
}

func TestAnAuthorityThatBendsTheSpecificationNeedsItsSetting(t *testing.T) {
	t.Parallel()
	openTenant := func(m map[string]any) { m["issuer"] = "https://login.test/{tenantid}/v2.0" }
	for name, c := range map[string]struct {
		bend       func(map[string]any)
		iss        string
		noResource bool
		setting    mcp.OAuth
		named      string
		stillFails string
	}{
		"no PKCE listed": {bend: func(m map[string]any) { delete(m, "code_challenge_methods_supported") },
			setting: mcp.OAuth{Lenient: true}, named: `"lenient": true`},
		"another issuer": {bend: openTenant, iss: "https://login.test/1234/v2.0", setting: mcp.OAuth{Lenient: true}, named: `"lenient": true`},
		"a third issuer": {bend: openTenant, iss: "https://other.test", setting: mcp.OAuth{Lenient: true}, named: `"lenient": true`,
			stillFails: "other.test"},
		"no resource": {noResource: true, setting: mcp.OAuth{OmitResource: true}, named: `"omitResource": true`},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAuthority(t, sdk.NewStreamableHTTPHandler(sdkServer(t, nil), nil))
			a.with(func() { a.bend, a.iss, a.noResource = c.bend, c.iss, c.noResource })
			server, opts := mcp.Server{Name: "up", URL: a.url + "/mcp"}, &mcp.Options{TokenDir: t.TempDir(), Settings: quick()}
			contains(t, mcp.Login(t.Context(), server, browse, opts), c.named)
			server.OAuth = c.setting
			err := mcp.Login(t.Context(), server, browse, opts)
			if c.stillFails != "" {
				contains(t, err, c.stillFails)
				return
			}
			check(t, err)
			a.with(func() { a.access = "revoked" }) // so that the refresh is tried too
			equal(t, connect(t, opts, server).Catalog().Sources[0].Status, mcp.Ready)
		})
	}
}
