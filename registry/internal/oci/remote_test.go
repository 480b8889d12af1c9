package oci

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// openAt returns a store at host that finds no credentials.
func openAt(t *testing.T, host string, network http.RoundTripper) *repository {
	for _, name := range []string{"HOME", "USERPROFILE", "DOCKER_CONFIG", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "REGISTRY_AUTH_FILE"} {
		t.Setenv(name, t.TempDir())
	}
	return &repository{access: "pull", ref: Ref{Host: host, Repo: "team/notes"}, network: network}
}

// serve answers the first contact, and leaves the rest to handle.
func serve(handle http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v2/" {
			handle(w, r)
		}
	}
}

// direct is a network with no sockets, so that a fake clock runs.
type direct struct{ http.Handler }

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	d.ServeHTTP(w, r)
	resp := w.Result()
	resp.Request = r
	return resp, nil
}

func TestRetryAfter(t *testing.T) {
	for header, want := range map[string]string{
		"":                              "[0s 100ms] <nil>",
		"soon":                          "[0s 100ms] <nil>",
		"7":                             "[0s 7s] <nil>",
		"Sat, 01 Jan 2000 00:00:20 GMT": "[0s 20s] <nil>",
		"600":                           "[0s] localhost is busy; try again in 10m0s",
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			var asked []time.Duration
			_, err := openAt(t, "localhost", direct{serve(func(w http.ResponseWriter, _ *http.Request) {
				if asked = append(asked, time.Since(start)); len(asked) == 1 {
					w.Header().Set("Retry-After", header)
					w.WriteHeader(http.StatusTooManyRequests)
				}
			})}).Manifest(t.Context(), "1.0.0")
			if got := fmt.Sprint(asked, err); !strings.HasPrefix(got, want) {
				t.Errorf("%q: got %s, want %s", header, got, want)
			}
		})
	}
}

func TestASilentRegistryIsGivenUp(t *testing.T) {
	s := httptest.NewServer(serve(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "{")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	defer s.Close()
	_, err := openAt(t, s.Listener.Addr().String(), newTransport(200*time.Millisecond)).Manifest(t.Context(), "1.0.0")
	if !strings.Contains(fmt.Sprint(err), "has stopped answering") {
		t.Error(err)
	}
}

func TestHTTPS(t *testing.T) {
	var requests atomic.Int64
	s := httptest.NewUnstartedServer(serve(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Proto)
		if requests.Add(1) == 1 {
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler) // which resets the stream
		}
	}))
	s.EnableHTTP2 = true
	s.StartTLS()
	defer s.Close()
	host, network := s.Listener.Addr().String(), newTransport(time.Minute)
	if _, err := openAt(t, host, newTransport(time.Minute)).Manifest(t.Context(), "1.0.0"); !strings.Contains(fmt.Sprint(err),
		"SSL_CERT_FILE") {
		t.Errorf("with an unknown authority: %v", err)
	}
	network.TLSClientConfig = s.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
	if data, err := openAt(t, host, network).Manifest(t.Context(), "1.0.0"); string(data) != "HTTP/2.0" || err != nil || requests.Load() != 2 {
		t.Errorf("got %q, %v after %d requests", data, err, requests.Load())
	}
}

func TestOnlyABlobMayBeLarge(t *testing.T) {
	large := make([]byte, MaxDocument+1)
	store := openAt(t, "localhost", direct{serve(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/blobs/") {
			http.Redirect(w, r, "/storage", http.StatusTemporaryRedirect)
			return
		}
		_, _ = w.Write(large)
	})})
	if _, err := store.Manifest(t.Context(), "1.0.0"); !strings.Contains(fmt.Sprint(err), "past the limit of 4 MB") {
		t.Errorf("a manifest: got %v, want the limit", err)
	}
	if err := store.Read(t.Context(), Describe("", large), func(io.Reader) error { return nil }); err != nil {
		t.Errorf("a blob: %v", err)
	}
}

func TestARegistryThatRefusesTheReferrersAPI(t *testing.T) {
	for _, status := range []int{http.StatusNotFound, http.StatusBadRequest, http.StatusForbidden, http.StatusMethodNotAllowed} {
		found, err := openAt(t, "localhost", direct{serve(func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.URL.Path, "/referrers/") {
				w.WriteHeader(status)
				return
			}
			_, _ = w.Write(Encode(v1.IndexManifest{Manifests: []v1.Descriptor{Describe("", nil)}}))
		})}).Referrers(t.Context(), digest)
		if len(found) != 1 || err != nil {
			t.Errorf("after %d: got %v, %v; want the tag's one entry", status, found, err)
		}
	}
}

func TestEveryPageOfReferrersIsRead(t *testing.T) {
	found, err := openAt(t, "localhost", direct{serve(func(w http.ResponseWriter, r *http.Request) {
		if page := r.URL.Query().Get("page"); len(page) < 2 {
			w.Header().Set("Link", "<"+r.URL.Path+"?page="+page+`x>; rel="next"`)
		}
		w.Header().Set("Content-Type", "application/vnd.oci.image.index.v1+json")
		_, _ = w.Write(Encode(v1.IndexManifest{Manifests: []v1.Descriptor{Describe("", nil)}}))
	})}).Referrers(t.Context(), digest)
	if len(found) != 3 || err != nil {
		t.Errorf("got %v, %v; want the entries of three pages", found, err)
	}
}
