package hostapi_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"kcode.invalid/kcode.git/core/plugin/internal/fake"
)

const (
	token       = "s3cr3t/t0ken+value"
	placeholder = "kcode-secret(token)"
)

// mirror is a server that notes each request, and repeats it in its reply in several encodings.
type mirror struct {
	*httptest.Server
	mu   sync.Mutex
	last string
}

func newMirror(t *testing.T) *mirror {
	m := &mirror{}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		user, password, _ := r.BasicAuth()
		seen := fmt.Sprintf("%s %s key=%s basic=%s:%s body=%s", r.Method, r.URL, r.Header.Get("X-Key"), user, password, body)
		m.mu.Lock()
		m.last = seen
		m.mu.Unlock()
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to+url.QueryEscape(r.Header.Get("X-Key")), http.StatusTemporaryRedirect)
			return
		}
		w.Header().Set("X-Seen", seen)
		fmt.Fprintln(w, seen, url.QueryEscape(seen), r.Header.Get("Authorization"))
	}))
	t.Cleanup(m.Close)
	return m
}

func (m *mirror) seen() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.last
}

func withSecret(t *testing.T, capabilities string) *fake.Site {
	s := fake.NewSite(t)
	s.Plugin("~/plugins/p", "[settings.token]\ntype = 'secret'\n[capabilities]\n"+capabilities, fake.EvalTool)
	s.Must(s.Set("p", "token", token+"\r\n"))
	s.Must(s.Open())
	return s
}

func keyed(value string) fake.Obj { return fake.Obj{"headers": fake.Obj{"X-Key": value}} }

func TestASecretGoesOutAndDoesNotComeBack(t *testing.T) {
	server, s := newMirror(t), withSecret(t, `"net.http" = ["127.0.0.1"]`)
	s.Is(s.Do("settings.get", "token"), `"`+placeholder+`"`)
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte("ada:"+placeholder))
	for _, c := range []struct {
		url, want string
		options   fake.Obj
	}{
		{server.URL, "key=Bearer " + token, keyed("Bearer " + placeholder)},
		{server.URL, "basic=ada:" + token, fake.Obj{"auth": fake.Obj{"user": "ada", "password": placeholder}}},
		{server.URL, "basic=ada:" + token, fake.Obj{"headers": fake.Obj{"Authorization": basic}}},
		{strings.Replace(server.URL, "//", "//ada:"+placeholder+"@", 1), "basic=ada:" + token, nil},
		{server.URL + "?to=/next?", "key=" + token, keyed(placeholder)},
	} {
		reply := s.Do("fetch", c.url, c.options)
		s.Has(server.seen(), c.want)
		s.Has(reply, `"status":200`, placeholder)
		for _, form := range []string{"t0ken", base64.StdEncoding.EncodeToString([]byte("ada:" + token))[8:20]} {
			if strings.Contains(reply, form) {
				t.Errorf("%s holds %s", reply, form)
			}
		}
	}
	s.Is(s.Warnings(), "")

	s.Do("fetch", server.URL+"/?k="+placeholder, fake.Obj{"method": "POST", "body": placeholder})
	s.Is(strings.Contains(server.seen(), "t0ken"), false)
	s.Has(s.Warnings(), "was not put into a URL or a body")
}

func TestASecretStaysWithTheHostsItWasGivenFor(t *testing.T) {
	server, s := newMirror(t), withSecret(t, `"net.http" = ["127.0.0.1"]`)
	byName := strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	s.Plugin("~/plugins/p", "[settings.token]\ntype = 'secret'\n[capabilities]\n\"net.http\" = [\"127.0.0.1\", \"localhost\"]", fake.EvalTool)
	s.Must(s.Loader.Reload(t.Context()))
	s.Has(s.Do("fetch", byName, keyed(placeholder)), `the secret token may not be sent to "localhost"`)
	s.Has(s.Do("fetch", byName, fake.Obj{"sign": fake.Obj{"key": placeholder, "header": "X-Key"}}), "may not be sent")

	s.Must(s.Set("p", "token", token))
	s.Must(s.Loader.Reload(t.Context()))
	s.Do("fetch", byName, keyed(placeholder))
	s.Has(server.seen(), "key="+token)

	// A redirect to another host takes the secret along neither in a header nor in its address.
	s.Has(s.Do("fetch", server.URL+"?to="+byName+"/landed?", keyed(placeholder)), `"status":200`)
	s.Has(server.seen(), "/landed?"+placeholder+" key= ")

	// Nor does a version that declares it as plain text get it.
	s.Plugin("~/plugins/p", "[settings.token]\ntype = 'string'", fake.EvalTool)
	s.Must(s.Loader.Reload(t.Context()))
	s.Is(s.Do("settings.get", "token"), "nil")
}

func TestARequestIsSignedWithASecret(t *testing.T) {
	server, s := newMirror(t), withSecret(t, `"net.http" = ["127.0.0.1"]`)
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte("payload"))
	signature := hex.EncodeToString(mac.Sum(nil))
	for _, options := range []fake.Obj{
		{"method": "POST", "body": "payload", "sign": fake.Obj{"key": placeholder, "header": "X-Key", "prefix": "sha256="}},
		{"sign": fake.Obj{"key": placeholder, "header": "X-Key", "prefix": "sha256=", "message": "payload"}},
	} {
		reply := s.Do("fetch", server.URL, options)
		s.Has(server.seen(), "key=sha256="+signature)
		s.Is(strings.Contains(reply, signature), false)
	}
	s.Has(s.Do("fetch", server.URL, fake.Obj{"sign": fake.Obj{"key": placeholder}}), "needs a key and a header")
	s.Has(s.Do("hmac", "sha256", placeholder, "payload"), "use the sign option")
}

func TestAPostThatOnlyReadsMustBeDeclared(t *testing.T) {
	server := newMirror(t)
	s := fake.NewSite(t).With("\"net.http\" = [\"127.0.0.1\"]\n\"net.query\" = [\"127.0.0.1/v*/search\"]", "")
	peek := func(method, path string) string {
		return s.Call(t.Context(), "peek", fake.Obj{"code": fake.Line("fetch", server.URL+path, fake.Obj{"method": method})}).Text
	}
	s.Has(peek("POST", "/v2/search?q=1"), `"status":200`)
	s.Has(peek("POST", "/issues"), "read-only", `add "net.query" = ["127.0.0.1/issues"]`)
	for _, path := range []string{"/v2/search/more", "/v2/x/../search", "/v2%2F..%2Fissues/search", "/v2;/search", "/v2/search?to=/issues?"} {
		s.Has(peek("POST", path), "read-only")
	}
	s.Has(peek("DELETE", "/v2/search"), "read-only")
}
