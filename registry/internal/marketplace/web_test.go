package marketplace

import (
	"net/url"
	"testing"
)

func TestWhereADownloadMayGo(t *testing.T) {
	far, plain := &url.URL{Scheme: "https", Host: "example.com"}, &url.URL{Scheme: "http", Host: "example.com"}
	near := &url.URL{Scheme: "http", Host: "127.0.0.1:8080"}
	for _, c := range []struct {
		from, to *url.URL
		allowed  bool
	}{{far, far, true}, {near, near, true}, {near, far, true}, {far, near, false}, {far, plain, false}, {plain, plain, false}} {
		if err := checkHop(c.to, c.from); (err == nil) != c.allowed {
			t.Errorf("from %s to %s: %v", c.from, c.to, err)
		}
	}
}
