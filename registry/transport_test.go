package registry

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	server "github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// onLayer lets send decide what becomes of each download of a layer.
func (w *fixture) onLayer(send func(http.ResponseWriter, []byte)) {
	w.between(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		maps.Copy(rw.Header(), reply.Header())
		rw.WriteHeader(reply.Code)
		if bytes.HasPrefix(reply.Body.Bytes(), []byte("\x1f\x8b")) {
			send(rw, reply.Body.Bytes())
		} else {
			_, _ = rw.Write(reply.Body.Bytes())
		}
	})
}

func TestARegistryThatFailsInTheMiddleOfAPull(t *testing.T) {
	w := newFixture(t)
	w.release("0.1.0", "")
	must(w.Install(w.ctx, w.ref, User))
	w.release("0.2.0", "")
	w.onLayer(func(rw http.ResponseWriter, layer []byte) {
		layer[len(layer)/2]++
		_, _ = rw.Write(layer)
	})
	w.refuses(w.ref, "wrong digest")
	var deaths atomic.Int64
	w.onLayer(func(rw http.ResponseWriter, layer []byte) {
		if deaths.Add(1) <= 5 {
			layer = layer[:len(layer)/2]
		}
		_, _ = rw.Write(layer)
	})
	w.refuses(w.ref, "the connection to "+w.host+" broke")
	w.equal(must(w.Install(w.ctx, w.ref, User)).Version, "0.2.0")
}

func TestAManifestMustHaveTheDigestThatWasAskedFor(t *testing.T) {
	w := newFixture(t)
	digest := w.release("0.1.0", "").Digest
	w.release("0.2.0", "")
	w.between(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		r.URL.Path = strings.Replace(r.URL.Path, digest, "0.2.0", 1)
		next.ServeHTTP(rw, r)
	})
	w.refuses(w.ref+"@"+digest, "does not match requested digest")
	// With this media type, go-containerregistry believes the header.
	w.between(func(rw http.ResponseWriter, _ *http.Request, _ http.Handler) {
		rw.Header().Set("Content-Type", string(types.DockerManifestSchema1Signed))
		rw.Header().Set("Docker-Content-Digest", digest)
		fmt.Fprint(rw, "{}")
	})
	w.refuses(w.ref+"@"+digest, "wrong digest")
}

func TestBusyRegistriesAndPagedTags(t *testing.T) {
	w := newFixture(t)
	var uploads atomic.Int64
	w.between(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		switch {
		case (r.Method == http.MethodPut || r.Method == http.MethodPatch) && uploads.Add(1)%3 == 1:
			_, _ = io.Copy(io.Discard, r.Body)
			rw.WriteHeader(http.StatusTooManyRequests)
		case strings.HasSuffix(r.URL.Path, "/tags/list") && r.URL.RawQuery != "n=9":
			rw.Header().Set("Link", `</v2/team/notes/tags/list?n=9>; rel="next"`)
			fmt.Fprint(rw, `{"tags": ["0.0.1"]}`)
		default:
			next.ServeHTTP(rw, r)
		}
	})
	w.release("0.1.0", "")
	w.equal(must(w.Inspect(w.ctx, w.ref)).Versions, []string{"0.1.0", "0.0.1"})
	w.between(func(rw http.ResponseWriter, _ *http.Request, _ http.Handler) {
		rw.Header().Set("Link", `</again>; rel=next`)
		fmt.Fprint(rw, `{}`)
	})
	w.refuses(w.ref, "does not end")
}

func (w *fixture) wantToken() {
	w.between(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		user, password, _ := r.BasicAuth()
		switch token := r.Header.Get("Authorization"); {
		case r.URL.Path == "/token" && user+":"+password == "ci:s3cret":
			fmt.Fprint(rw, `{"token": "writer"}`)
		case r.URL.Path == "/token" && user == "":
			fmt.Fprint(rw, `{"token": "reader"}`)
		case token == "Bearer writer" || token == "Bearer reader" && r.Method == http.MethodGet:
			next.ServeHTTP(rw, r)
		default:
			rw.Header().Set("WWW-Authenticate", `Bearer realm="http://`+w.host+`/token",service="test"`)
			rw.WriteHeader(http.StatusUnauthorized)
		}
	})
}

func TestCredentialsAndTokenExchange(t *testing.T) {
	w, dir := newFixture(t), t.TempDir()
	w.wantToken()
	t.Setenv("DOCKER_CONFIG", dir)
	settings := filepath.Join(dir, "config.json")
	login := func(secret string) {
		write(settings, fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, w.host, base64.StdEncoding.EncodeToString([]byte(secret))))
	}
	w.fails(errOf(w.Publish(w.ctx, w.source("notes", "0.1.0", ""), w.ref, nil)), "wants a login", "docker login "+w.host)
	login("ci:wrong")
	w.refuses(w.ref, "does not accept your credentials")
	login("ci:s3cret")
	w.release("0.1.0", "")

	write(settings, `{"credsStore": "kcode-test"}`)
	must(w.Install(w.ctx, w.ref, User))
	w.fails(fmt.Errorf("%q", w.warnings), "docker-credential-kcode-test", "config.json")
	if runtime.GOOS != "windows" {
		ok(os.Chmod(write(filepath.Join(dir, "docker-credential-kcode-test"),
			"#!/bin/sh\necho '{\"Username\": \"ci\", \"Secret\": \"s3cret\"}'"), 0o755))
		t.Setenv("PATH", dir)
		w.release("0.2.0", "")
	}
}

func TestSignaturesInEveryKindOfStore(t *testing.T) {
	for _, kind := range []string{"layout", "referrers API", "referrers tag", "signature tag"} {
		t.Run(kind, func(t *testing.T) {
			w := newFixture(t, server.WithReferrersSupport(kind == "referrers API"))
			if kind == "layout" {
				w.ref = "oci-layout:vendor/notes"
			}
			// Hide the other layout, so that this one must do.
			w.between(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
				if tag := strings.Contains(r.URL.Path, "/manifests/sha256-"); tag && r.Method == http.MethodGet &&
					(kind == "referrers API" || strings.HasSuffix(r.URL.Path, ".sig") != (kind == "signature tag")) {
					rw.WriteHeader(http.StatusNotFound)
					return
				}
				next.ServeHTTP(rw, r)
			})
			team, public := w.key()
			stranger, strangers := w.key()
			dir := w.source("notes", "0.1.0", "")
			must(w.Publish(w.ctx, dir, w.ref, stranger))
			must(w.Install(w.ctx, w.ref, Project))
			w.policy("[registry]\nrequired_checks = ['signature']\ntrusted_keys = [%q]", public)
			w.refuses(w.ref, "none of the trusted keys")
			w.fails(errOf(w.Sync(w.ctx)), "none of the trusted keys")

			must(w.Publish(w.ctx, dir, w.ref, team))
			must(w.Sync(w.ctx)) // looks for the signature that the cache lacks
			found := must(w.Inspect(w.ctx, w.ref, strangers))
			w.equal([]string{found.Signers[0].KeyFile, found.Signers[1].KeyFile}, []string{strangers, public})
			w.between(func(rw http.ResponseWriter, _ *http.Request, _ http.Handler) { rw.WriteHeader(http.StatusGone) })
			must(w.Check(w.ctx)) // needs no registry
		})
	}
}

func TestARepositoryHoldsOnePlugin(t *testing.T) {
	w := newFixture(t)
	w.release("0.1.0", "")
	other := w.source("other", "0.3.0", "")
	w.fails(errOf(w.Publish(w.ctx, other, w.ref, nil)), `holds the plugin "notes"`)
	w.equal(must(w.Inspect(w.ctx, w.ref)).Versions, []string{"0.1.0"})
}

func TestProgressCountsEachByteOfALayer(t *testing.T) {
	w := newFixture(t)
	var last [2]int64
	w.opts.Progress = func(repository string, done, total int64) {
		w.equal(repository, w.ref)
		last = [2]int64{done, total}
	}
	w.release("0.1.0", "")
	size := last[1]
	w.equal(last[0] == size && size > 0, true)
	last = [2]int64{}
	must(w.Install(w.ctx, w.ref, User))
	w.equal(last, [2]int64{size, size})
}

func TestAFirstPublishWhereThePushTokenMakesTheRepository(t *testing.T) {
	for _, missing := range []int{http.StatusNotFound, http.StatusForbidden, http.StatusUnauthorized} {
		t.Run(http.StatusText(missing), func(t *testing.T) {
			w := newFixture(t)
			var exists atomic.Bool
			w.between(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
				switch {
				case r.URL.Path == "/token":
					exists.CompareAndSwap(false, strings.Contains(r.URL.RawQuery, "push"))
					fmt.Fprintf(rw, `{"token": "%v"}`, exists.Load())
				case r.Header.Get("Authorization") != "Bearer true":
					rw.Header().Set("WWW-Authenticate", `Bearer realm="http://`+w.host+`/token",service="test"`)
					rw.WriteHeader(http.StatusUnauthorized)
				default:
					reply := httptest.NewRecorder()
					next.ServeHTTP(reply, r)
					if reply.Code == http.StatusNotFound && strings.Contains(r.URL.Path, "/manifests/") {
						reply.Code = missing
					}
					maps.Copy(rw.Header(), reply.Header())
					rw.WriteHeader(reply.Code)
					_, _ = reply.Body.WriteTo(rw)
				}
			})
			digest := w.release("0.1.0", "").Digest
			w.equal(must(w.Install(w.ctx, w.ref, User)).Digest, digest)
		})
	}
}

func TestALoginThatCannotReadMovesNoTag(t *testing.T) {
	w := newFixture(t)
	digest := w.release("0.1.0", "").Digest
	w.between(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodGet && r.URL.Path != "/v2/" {
			rw.WriteHeader(http.StatusForbidden)
			return
		}
		next.ServeHTTP(rw, r)
	})
	w.fails(errOf(w.Publish(w.ctx, w.source("notes", "0.1.0", "kv = true"), w.ref, nil)), "login")
	w.middleware.Store(nil)
	w.equal(must(w.Inspect(w.ctx, w.ref)).Digest, digest)
}

func TestAVersionThatWasPublishedAgainIsReported(t *testing.T) {
	for _, tag := range []string{"0.2.0", "v0.2.0"} {
		t.Run(tag, func(t *testing.T) {
			w := newFixture(t)
			locked := w.release("0.2.0", "").Digest
			must(w.Install(w.ctx, w.ref, User))
			must(w.Check(w.ctx))
			w.forge(tag, "{}", nil, nil)
			before := w.state()
			w.fails(errOf(w.Check(w.ctx)), "version 0.2.0 was published again", locked, w.ref+":"+tag)
			results, err := w.Update(w.ctx, "", "")
			w.fails(err, "version 0.2.0 was published again", locked)
			w.fails(errors.New(string(must(json.Marshal(results)))), `"state":"failed"`, `"problem":"plugin`)
			w.equal(w.state(), before)

			w.release("0.3.0", "")
			w.equal(must(w.Update(w.ctx, "", ""))[0].Version, "0.3.0")
			w.fails(fmt.Errorf("%q", w.warnings), "version 0.2.0 was published again")
		})
	}
}
