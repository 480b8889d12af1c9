package registry

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"io/fs"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	server "github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/registry/internal/artifact"
	"kcode.invalid/kcode.git/registry/internal/oci"
)

func TestMain(m *testing.M) {
	home := must(os.MkdirTemp("", "kcode-registry-"))
	defer os.RemoveAll(home)
	// No test may find the developer's own credentials.
	for _, name := range []string{"HOME", "USERPROFILE", "DOCKER_CONFIG", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "REGISTRY_AUTH_FILE"} {
		ok(os.Setenv(name, home))
	}
	m.Run()
}

func ok(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	ok(err)
	return v
}

func errOf[T any](_ T, err error) error { return err }

// fixture is a registry on loopback, a user and a project.
type fixture struct {
	testing.TB
	*Client
	ctx       context.Context
	host, ref string
	requests  *atomic.Int64
	// middleware, if set, stands between the client and the registry.
	middleware *atomic.Pointer[middlewareFunc]
	proposals  []*Proposal
	warnings   []string
}

type middlewareFunc func(w http.ResponseWriter, r *http.Request, next http.Handler)

func newFixture(t testing.TB, options ...server.Option) *fixture {
	w := &fixture{TB: t, ctx: t.Context(), requests: &atomic.Int64{}, middleware: &atomic.Pointer[middlewareFunc]{}}
	next := server.New(append(options, server.Logger(log.New(io.Discard, "", 0)))...)
	s := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		w.requests.Add(1)
		if m := w.middleware.Load(); m != nil {
			(*m)(rw, r, next)
		} else {
			next.ServeHTTP(rw, r)
		}
	}))
	t.Cleanup(s.Close)
	w.host = s.Listener.Addr().String()
	w.ref = w.host + "/team/notes"
	return w.as(t.TempDir())
}

// as returns another user of the same registry, in a project.
func (w *fixture) as(dir string) *fixture {
	other := &fixture{TB: w.TB, ctx: w.ctx, host: w.host, ref: w.ref, requests: w.requests, middleware: w.middleware}
	other.Client = New(must(project.Find(dir, w.TempDir())), &Options{
		Warn: func(message string) { other.warnings = append(other.warnings, message) },
		Review: func(_ context.Context, p *Proposal) (bool, error) {
			other.proposals = append(other.proposals, p)
			return true, nil
		},
	})
	return other
}

func (w *fixture) between(m middlewareFunc) { w.middleware.Store(&m) }

func write(path, text string) string {
	ok(os.MkdirAll(filepath.Dir(path), 0o755))
	ok(os.WriteFile(path, []byte(text), 0o644))
	return path
}

func read(path string) string { return string(must(os.ReadFile(path))) }

func manifestText(name, version, grants string) string {
	return fmt.Sprintf("name = %q\nversion = %q\nkind = \"Lua\"\n[capabilities]\n%s\n", name, version, grants)
}

func (w *fixture) source(name, version, grants string) string {
	dir := w.TempDir()
	write(filepath.Join(dir, "plugin.toml"), manifestText(name, version, grants))
	write(filepath.Join(dir, "main.lua"), "-- "+version+"\n")
	return dir
}

func (w *fixture) release(version, grants string) *Bundle {
	return must(w.Publish(w.ctx, w.source("notes", version, grants), w.ref, nil))
}

// key returns a private key, and its public half's file.
func (w *fixture) key() ([]byte, string) {
	private, public, err := Keygen(filepath.Join(w.TempDir(), "team"))
	ok(err)
	return []byte(read(private)), public
}

func (w *fixture) policy(text string, args ...any) {
	write(filepath.Join(w.home(Project), "policy.toml"), fmt.Sprintf(text, args...))
}

func (w *fixture) file(scope Scope, name string) string {
	return filepath.Join(w.home(scope), "plugins", "notes", name)
}

// state returns every file that a user or a session would see.
func (w *fixture) state() map[string]string {
	files := map[string]string{}
	for _, scope := range w.scopes() {
		_ = filepath.WalkDir(w.home(scope), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && (entry.Name() == "installs" || entry.Name() == "cache") {
				return fs.SkipDir
			}
			if err == nil && entry.Type().IsRegular() && !strings.HasSuffix(path, ".json.lock") { // which is only for taking turns
				files[path] = read(path)
			}
			return nil
		})
	}
	return files
}

func (w *fixture) fails(err error, words ...string) {
	w.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			w.Errorf("want an error with %q, got: %v", word, err)
		}
	}
}

// refuses checks that an install fails for that reason, and leaves nothing behind.
func (w *fixture) refuses(ref string, words ...string) {
	w.Helper()
	before := w.state()
	w.fails(errOf(w.Install(w.ctx, ref, User)), words...)
	left, _ := filepath.Glob(filepath.Join(string(w.cache.Blobs), "scratch", "*"))
	if after := w.state(); !maps.Equal(before, after) || len(left) > 0 {
		w.Errorf("installing %s changed\n%v\nto\n%v\nand left %v", ref, before, after, left)
	}
}

func (w *fixture) equal(got, want any) {
	w.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.Errorf("got %v, want %v", got, want)
	}
}

// forge pushes version 0.2.0 as another tool might, with one more entry and an edit of its manifest.
func (w *fixture) forge(tag, config string, extra *tar.Header, edit func(*v1.Manifest)) string {
	var layer bytes.Buffer
	zipped := gzip.NewWriter(&layer)
	out := tar.NewWriter(zipped)
	for _, file := range [][2]string{{"./plugin.toml", manifestText("notes", "0.2.0", "kv = true")}, {"./main.lua", "-- 0.2.0\n"}} {
		ok(out.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1]))}))
		must(io.WriteString(out, file[1]))
	}
	if extra != nil {
		ok(out.WriteHeader(extra))
	}
	_ = out.Close() // the extra entry may promise more than it has
	ok(zipped.Close())
	store := oci.Open(must(oci.ParseRef(w.ref)), nil)
	m := v1.Manifest{
		SchemaVersion: 2, MediaType: types.OCIManifestSchema1, ArtifactType: artifact.Type,
		Config: must(oci.PutAll(w.ctx, store, artifact.ConfigType, []byte(config))),
		Layers: []v1.Descriptor{must(oci.PutAll(w.ctx, store, artifact.LayerType, layer.Bytes()))},
	}
	if edit != nil {
		edit(&m)
	}
	ok(store.PutManifest(w.ctx, tag, oci.Encode(m)))
	return w.ref + ":" + tag
}
