package openapi_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/support/schema"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp/openapi"
)

// server is an API on loopback that keeps its requests.
type server struct {
	*httptest.Server
	mu   sync.Mutex
	seen []string
}

// serve answers "{}" if handle is nil.
func serve(t testing.TB, handle http.HandlerFunc) *server {
	s := &server{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var text strings.Builder
		fmt.Fprintf(&text, "%s %s\n", r.Method, r.RequestURI)
		_ = r.Header.Write(&text)
		_, _ = io.Copy(&text, r.Body)
		s.mu.Lock()
		s.seen = append(s.seen, strings.ReplaceAll(text.String(), "\r\n", "\n"))
		s.mu.Unlock()
		if handle == nil {
			fmt.Fprint(w, "{}")
			return
		}
		handle(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

// requests returns, as text, those since the last call.
func (s *server) requests() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	text := strings.Join(s.seen, "\n")
	s.seen = nil
	return text
}

func write(t testing.TB, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func specFile(t testing.TB, text string) string {
	return write(t, filepath.Join(t.TempDir(), "api.yaml"), text)
}

const secret = "s3cret/value"

func options() *openapi.Options {
	return &openapi.Options{Lookup: func(name string) (string, bool) { return secret, name == "TOKEN" }}
}

func load(t testing.TB, settings config.OpenAPI, opts *openapi.Options) *openapi.API {
	t.Helper()
	api, err := openapi.Load(t.Context(), "api", settings, opts)
	if err != nil {
		t.Fatal(err)
	}
	return api
}

func toolOf(t testing.TB, api *openapi.API, id string) tool.Tool {
	t.Helper()
	for _, found := range api.Tools {
		if found.Name == "api."+id {
			return found
		}
	}
	t.Fatalf("there is no %s among %s; left out: %v", id, ids(api), api.LeftOut)
	return tool.Tool{}
}

func ids(api *openapi.API) string {
	var all []string
	for _, found := range api.Tools {
		all = append(all, strings.TrimPrefix(found.Name, "api."))
	}
	return strings.Join(all, " ")
}

// call checks the arguments and runs the tool, as a host does.
func call(t testing.TB, api *openapi.API, id, args, caller string) tool.Result {
	t.Helper()
	found := toolOf(t, api, id)
	compiled, err := schema.Compile(found.Schema)
	if err != nil {
		t.Fatalf("%s: %v", found.Schema, err)
	}
	checked, err := compiled.Arguments(json.RawMessage(args))
	if err != nil {
		return tool.Errorf("%v", err)
	}
	result, err := found.Run(t.Context(), tool.Call{Name: found.Name, Args: checked, Caller: caller})
	if err != nil {
		return tool.Errorf("%v", err)
	}
	return result
}

func contains(t testing.TB, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if text := fmt.Sprint(got); !strings.Contains(text, want) {
			t.Errorf("no %q in: %.2000s", want, text)
		}
	}
}

func lacks(t testing.TB, got any, unwanted string) {
	t.Helper()
	if text := fmt.Sprint(got); strings.Contains(text, unwanted) {
		t.Errorf("%q is in: %.2000s", unwanted, text)
	}
}

func equal(t testing.TB, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func toolCall(args string) tool.Call { return tool.Call{Args: json.RawMessage(args)} }
