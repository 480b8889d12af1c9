package oauth

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

func TestStoredLogin(t *testing.T) {
	sample, err := os.ReadFile("testdata/v1.json")
	if err != nil {
		t.Fatal(err)
	}
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path == "/down" {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintf(w, `{"access_token": "for-%s"}`, r.FormValue("refresh_token"))
	}))
	defer web.Close()
	const address = "https://login.example.com/token"
	for name, c := range map[string]struct {
		edits []string
		want  string
	}{
		"as it is":       {nil, "sample-access"},
		"newer":          {[]string{`"version": 1`, `"version": 2`}, "upgrade kcode"},
		"expired":        {[]string{"2999", "2001", address, web.URL}, "for-sample-refresh"},
		"authority down": {[]string{"2999", "2001", address, web.URL + "/down"}, "503"},
	} {
		s := NewStore(t.TempDir(), "https://tickets.example.com/mcp")
		if err := os.WriteFile(s.path, []byte(strings.NewReplacer(c.edits...).Replace(string(sample))), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(s.token(t.Context(), "", false)); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
		if after, _ := os.ReadFile(s.path); !strings.Contains(string(after), "sample-refresh") {
			t.Errorf("%s: the refresh token is lost", name)
		}
	}
}
