package hostapi_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"kcode.invalid/kcode.git/core/plugin/internal/fake"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
)

func TestFetchStaysInsideTheGrant(t *testing.T) {
	var strays atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !strings.HasPrefix(r.Host, "127.0.0.1:"):
			strays.Add(1)
		case r.URL.Path == "/hop":
			http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
		case r.URL.Path == "/big":
			_, _ = w.Write(make([]byte, wire.MaxData+1))
		default:
			w.Header().Set("X-Seen", r.Method+" "+r.Header.Get("X-Sent")+r.URL.RawQuery)
			_, _ = w.Write([]byte("\xff"))
		}
	}))
	defer server.Close()
	byName := strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	s := fake.NewSite(t).With(`"net.http" = ["127.0.0.1"]`, "")
	s.Has(s.Do("fetch", server.URL+"/hop?to=/", fake.Obj{"headers": fake.Obj{"X-Sent": "1", "Host": "other"}}), `"status":200`, `"x-seen":"GET 1"`, `{"$bytes":"/w=="}`)
	s.Has(s.Do("fetch", server.URL, fake.Obj{"method": "put", "headers": []int{}}), `"x-seen":"PUT"`)
	s.Has(s.Do("fetch", server.URL+"?q=é b%26", fake.Obj{"headers": fake.Obj{"X-Sent": 5}}), `"x-seen":"GET 5q=%C3%A9%20b%26"`)
	s.Has(s.Do("fetch", server.URL, fake.Obj{"body": fake.Obj{"a": 1}}), "body must be a string")
	for _, address := range []string{byName, server.URL + "/hop?to=" + byName, strings.Replace(byName, "//", "//127.0.0.1@", 1)} {
		s.Has(s.Do("fetch", address), `"localhost" is outside the capability "net.http"`)
	}
	s.Has(s.Do("fetch", "file://127.0.0.1"+s.Path("README")), "must start with https://")
	s.Has(s.Do("fetch", server.URL, fake.Obj{"headers": fake.Obj{"X-Sent": "a\r\nB: c"}}), "invalid header")
	s.Has(s.Do("fetch", server.URL+"/big"), "past the limit of 16 MB")
	s.Is(strays.Load(), 0)
}
