package oci

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

var digest = Digest(nil)

var refs = map[string]Ref{
	" Example.COM/team/notes\r\n":                 {Host: "example.com", Repo: "team/notes"},
	"localhost/a:1.0.0+b":                         {Host: "localhost", Repo: "a", Tag: "1.0.0_b"},
	"[::1]:5000/a:x@" + digest.String():           {Host: "[::1]:5000", Repo: "a", Tag: "x", Digest: digest},
	"oci-layout:dist:1.0.0":                       {Dir: "dist", Tag: "1.0.0"},
	`oci-layout:C:\my plugins@` + digest.String(): {Dir: `C:\my plugins`, Digest: digest},
}

func TestParseRef(t *testing.T) {
	for text, want := range refs {
		if got, err := ParseRef(text); got != want || err != nil {
			t.Errorf("%q: %+v, %v", text, got, err)
		}
	}
	for text, why := range map[string]string{
		"notes": "HOST/REPO", "team/notes": "HOST/REPO", "https://a.example/b": "scheme", "a.example/B": "lower-case",
		"u:p@a.example/b":         "HOST/REPO",
		"a.example/team/../other": "lower-case", "a.example/b@1.0": "REPO:VERSION",
		"a.example/b@sha256:12": "64 hex", "a.example/b:": "a tag", "oci-layout:": "folder",
	} {
		if _, err := ParseRef(text); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func FuzzParseRef(f *testing.F) {
	for text := range refs {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if ref, err := ParseRef(text); err == nil && ref.Dir == "" {
			if again, err := ParseRef(ref.String()); again != ref || strings.Contains(ref.Repo, "..") {
				t.Error(ref, again, err)
			}
		}
	})
}

// sink stands in for the network.
type sink struct{ reached bool }

func (s *sink) RoundTrip(*http.Request) (*http.Response, error) {
	s.reached = true
	return nil, http.ErrAbortHandler
}

func TestPlainHTTPIsOnlyForLoopback(t *testing.T) {
	for url, want := range map[string][2]bool{ // for a registry elsewhere, and for one on loopback
		"https://a.example": {true, true}, "http://a.example": {}, "http://10.0.0.5:5000": {},
		"http://a.local": {}, "http://127.0.0.1.example": {},
		"http://localhost:1": {false, true}, "http://127.0.0.2": {false, true}, "https://[::1]:1": {false, true},
	} {
		for i, loopback := range []bool{false, true} {
			next := &sink{}
			_, _ = guard{next, loopback}.RoundTrip(httptest.NewRequest(http.MethodGet, url, nil)) //nolint:bodyclose // there is no response
			if next.reached != want[i] {
				t.Errorf("%s, from loopback %v: sent is %v", url, loopback, next.reached)
			}
		}
	}
}
