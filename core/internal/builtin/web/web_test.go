package web

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/internal/builtin/builtintest"
	"kcode.invalid/kcode.git/core/support/textfile"
	"kcode.invalid/kcode.git/core/tool"
)

type args = builtintest.Args

func TestFetch(t *testing.T) {
	saved := t.TempDir()
	b := builtintest.New(t, func(string) []tool.Tool { return []tool.Tool{Tool(Options{OutputDir: saved})} })
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect left the site") }))
	defer elsewhere.Close()
	site := http.NewServeMux()
	for path, page := range map[string][2]string{
		"/page":   {"text/html", "<script>x()</script><h1>Title</h1><a href=next>on</a>"},
		"/late":   {"text/html", "<!--" + strings.Repeat(" ", 2000) + "-->café"},
		"/latin":  {"text/plain; charset=iso-8859-1", "caf\xe9"},
		"/json":   {"application/json", textfile.BOM + `{"a": "<b>"}`},
		"/binary": {"application/zip", "PK\x00"},
	} {
		site.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", page[0])
			_, _ = io.WriteString(w, page[1])
		})
	}
	site.HandleFunc("/endless", func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, strings.Repeat("word ", 10_000))
		}
	})
	for path, to := range map[string]string{"/moved": "/page", "/loop": "/loop", "/away": elsewhere.URL + "/x"} {
		site.Handle(path, http.RedirectHandler(to, http.StatusFound))
	}
	server := httptest.NewServer(site)
	defer server.Close()
	at := func(path string) args { return args{"url": server.URL + path} }

	b.Gives("web_fetch", at("/moved"), "# Title\n\n[on]("+server.URL+"/next)")
	b.Gives("web_fetch", at("/late"), "café")
	b.Gives("web_fetch", at("/latin"), "café")
	b.Gives("web_fetch", at("/json"), `{"a": "<b>"}`)
	b.OK("web_fetch", at("/endless"), "first 5 MB", saved)
	b.Fails("web_fetch", at("/away"), "another site", elsewhere.URL+"/x")
	b.Fails("web_fetch", at("/loop"), "more than 10")
	b.Fails("web_fetch", at("/binary"), "not text")
	b.Fails("web_fetch", at("/absent"), "404")
	b.Fails("web_fetch", args{"url": "file://" + b.Path("f")}, "not a web address")
}

func TestWhichRedirectsStayOnTheSite(t *testing.T) {
	for _, c := range []struct {
		from, to string
		stays    bool
	}{
		{"http://a.test/", "https://A.test/x", true}, {"https://a.test/", "https://a.test:443/", true},
		{"https://a.test/", "http://a.test/", false}, {"https://a.test/", "https://www.a.test/", false},
		{"https://a.test/", "https://a.test:8443/", false}, {"http://a.test:81/", "https://a.test/", false},
	} {
		request := func(url string) *http.Request { return httptest.NewRequest(http.MethodGet, url, nil) }
		if err := stayOnHost(request(c.to), []*http.Request{request(c.from)}); (err == nil) != c.stays {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
