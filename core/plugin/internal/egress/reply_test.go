package egress

import (
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestAReplyArrivesSoThatASecretCanBeFound(t *testing.T) {
	const value = "made-up-token"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var packer io.WriteCloser
		switch r.URL.Path[1:] {
		case "gzip":
			packer = gzip.NewWriter(w)
		case "deflate":
			packer = zlib.NewWriter(w)
		default:
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(value))
			return
		}
		w.Header().Set("Content-Encoding", r.URL.Path[1:])
		_, _ = io.WriteString(packer, value)
		_ = packer.Close()
	}))
	defer server.Close()
	hosts := []string{"127.0.0.1"}
	transport := Transport{
		Hosts: hosts, Secrets: Secrets{{Name: "token", Value: value, Hosts: hosts}},
		Check: func(*http.Request) error { return nil },
		Send: func(req *http.Request, _ Reach) (*http.Response, error) {
			return server.Client().Transport.RoundTrip(req)
		},
	}
	for _, path := range []string{"/plain", "/gzip", "/deflate"} {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+path, nil)
		req.Header.Set("Range", "bytes=0-3")
		res, err := transport.RoundTrip(req)
		if (err != nil) != (path == "/deflate") {
			t.Errorf("%s: the error is %v", path, err)
		}
		if err != nil {
			continue
		}
		body, _ := io.ReadAll(res.Body)
		_ = res.Body.Close()
		if got := transport.Secrets.Redactor().Replace(string(body)); got != Placeholder("token") {
			t.Errorf("%s: the plugin would get %q", path, got)
		}
	}
}
