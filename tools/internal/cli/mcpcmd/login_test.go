package mcpcmd_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"kcode.invalid/kcode.git/mcp"
	"kcode.invalid/kcode.git/tools/internal/cli"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
)

// guardedServer returns the URL of an MCP server that needs an OAuth login.
func guardedServer(t *testing.T) string {
	listener, err := mcp.Listen("0", false)
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = mcp.ServeHTTP(t.Context(), listener, nil, nil) }()
	mux := http.NewServeMux()
	front := httptest.NewServer(mux)
	t.Cleanup(front.Close)
	for path, reply := range map[string]string{
		"/about": `{"resource": "URL/mcp", "authorization_servers": ["URL"]}`,
		"/.well-known/oauth-authorization-server": `{"issuer": "URL", "authorization_endpoint": "URL/authorize",
			"token_endpoint": "URL/token", "code_challenge_methods_supported": ["S256"]}`,
		"/token": `{"access_token": "hush", "token_type": "Bearer"}`,
	} {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, strings.ReplaceAll(reply, "URL", front.URL))
		})
	}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: listener.Addr().String()})
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer hush" {
			proxy.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+front.URL+`/about"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	return front.URL + "/mcp"
}

// remoteUser reads the output, and pastes the address at which a browser elsewhere would end.
type remoteUser struct {
	keys io.Writer
	mu   sync.Mutex
	seen bytes.Buffer
}

func (u *remoteUser) Write(text []byte) (int, error) {
	if page, err := url.Parse(string(regexp.MustCompile(`http\S+/authorize\S+`).Find(text))); err == nil && page.Host != "" {
		go fmt.Fprintf(u.keys, "\r\n %s?code=ok&state=%s\r\n", page.Query().Get("redirect_uri"), page.Query().Get("state"))
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.seen.Write(text)
}

func TestMCPLoginByPasting(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("BROWSER", "no-such-browser")
	t.Chdir(t.TempDir())
	kit := filepath.Join(home, ".kcode/plugins/kit")
	entry := `{"far": {"url": "` + guardedServer(t) + `", "oauth": {"clientId": "c"}}}`
	if err := errors.Join(os.MkdirAll(kit, 0o700), os.WriteFile(filepath.Join(kit, ".mcp.json"), []byte(entry), 0o600)); err != nil {
		t.Fatal(err)
	}
	for _, step := range [][2]string{
		{"mcp add web --client-id c " + guardedServer(t), "Added web"},
		{"mcp list", "kcode mcp login web"},
		{"mcp login web", "web connects"},
		{"mcp list", "web (ready)"},
		{"mcp logout web", "Logged out"},
		{"mcp list web", "needs login"},
		{"mcp list", "kcode mcp login plugin_kit_far"},
		{"mcp login plugin_kit_far", "plugin_kit_far connects"},
	} {
		stdin, keys := io.Pipe()
		user := &remoteUser{keys: keys}
		env := &command.Env{Stdin: stdin, Stdout: user, Stderr: user}
		env.Environ = []string{}
		status := cli.Run(t.Context(), env, strings.Fields(step[0]))
		keys.Close()
		if text := user.seen.String(); status != 0 || !strings.Contains(text, step[1]) || strings.Contains(text, "hush") {
			t.Fatalf("kcode %s: status %d, want %q in:\n%s", step[0], status, step[1], text)
		}
	}
}
