package registry

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// serveGit serves a repository over smart HTTP, at /open/ to all and at /private/ for the password "right".
// It returns the server's URL.
func serveGit(t *testing.T, dir string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		area, _, _ := strings.Cut(r.URL.Path[1:], "/")
		if _, password, _ := r.BasicAuth(); area == "private" && password != "right" {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			http.Error(w, "log in", http.StatusUnauthorized)
			return
		}
		backend := cgi.Handler{
			Path: must(exec.LookPath("git")), Args: []string{"http-backend"}, Root: "/" + area, Stderr: io.Discard,
			Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(dir), "GIT_HTTP_EXPORT_ALL=1"},
		}
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestGitOverHTTP(t *testing.T) {
	w := newFixture(t)
	dir := w.claudePlugin()
	first := commitAll(dir)
	git(dir, "branch", "-M", "stable")
	git(dir, "tag", "-am", "one", "v1.0")
	host := serveGit(t, dir)
	settings := filepath.Join(t.TempDir(), "gitconfig")
	t.Setenv("GIT_CONFIG_GLOBAL", settings)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_ASKPASS", "")
	t.Setenv("SSH_ASKPASS", "")
	logIn := func(password string) {
		write(settings, fmt.Sprintf("[credential]\nhelper = \"!f() { echo username=me; echo password=%s; }; f\"\n", password))
	}

	w.refuses(host+"/private/kit", "needs a login")
	logIn("wrong")
	w.refuses(host+"/private/kit", "refused the login", "credential helper")
	logIn("right")
	w.equal(must(w.Install(w.ctx, host+"/private/kit#stable", Project)).Commit, first)
	write(filepath.Join(dir, "skills/tidy/SKILL.md"), "two")
	second := commitAll(dir)
	git(dir, "tag", "-d", "v1.0")

	// The first protocol gives no commit that a ref does not name.
	for _, protocol := range []string{"0", "2"} {
		logIn("right")
		write(settings, read(settings)+"[protocol]\nversion = "+protocol+"\n")
		teammate := w.as(w.TempDir())
		write(teammate.lockPath(Project), read(w.lockPath(Project)))
		must(teammate.Sync(w.ctx))
		w.equal(teammate.installed(Project, "skills/tidy/SKILL.md"), "one")
	}
	w.equal(must(w.Update(w.ctx, "kit", ""))[0].Commit, second)
	if lock := read(w.lockPath(Project)); strings.Contains(lock, "right") {
		t.Errorf("the lock holds the password: %s", lock)
	}

	write(settings, "")
	git(dir, "tag", "-am", "one", "v1.0", first)
	w.equal(must(w.Install(w.ctx, host+"/open/kit#v1.0", User)).Commit, first)
	w.refuses(host+"/open/kit#"+strings.Repeat("1", 40), "has no commit")
}

func TestAMarketplaceAtTheURLOfItsFile(t *testing.T) {
	t.Parallel()
	w := newFixture(t)
	dir := w.claudePlugin()
	first := commitAll(dir)
	repository := serveGit(t, dir) + "/open/kit"
	site := w.folder("page.json/index.html", "<html></html>")
	list := func(commit string) {
		write(filepath.Join(site, "shop.json"), "\ufeff"+catalog(
			fmt.Sprintf(`{"name": "kit", "source": {"source": "url", "url": %q, "sha": %q}}`, repository, commit),
			fmt.Sprintf(`{"name": "local", "source": {"source": "url", "url": %q}}`, fileURL(dir)),
			`{"name": "beside", "source": "./beside"}`,
		))
	}
	list(first)
	server := httptest.NewServer(http.FileServer(http.Dir(site)))
	defer server.Close()

	w.fails(errOf(w.AddMarketplace(w.ctx, server.URL+"/gone.json")), "404")
	w.fails(errOf(w.AddMarketplace(w.ctx, server.URL+"/page.json")), "web page")
	w.fails(errOf(w.AddMarketplace(w.ctx, server.URL+"/shop.json?token=1")), "a login or a query")
	w.equal(must(w.AddMarketplace(w.ctx, server.URL+"/shop.json")), Marketplace{Name: "shop", Source: server.URL + "/shop.json", Plugins: 3})
	w.refuses("local@shop", "on this machine")
	w.refuses("beside@shop", "only the list was fetched")
	w.equal(must(w.Install(w.ctx, "kit@shop", User)).Commit, first)

	write(filepath.Join(dir, "skills/tidy/SKILL.md"), "two")
	second := commitAll(dir)
	list(second)
	w.equal(must(w.Update(w.ctx, "", ""))[0].Commit, second)
	server.Close()
	w.equal(len(must(w.Search(w.ctx, "kit"))), 1)
	w.policy("[registry]\nallow = []\n")
	w.refuses("kit@shop", "policy")
}
