package kage_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/fake"
	"kcode.invalid/kcode.git/core/plugin/plugintest"
)

func TestMain(m *testing.M) { fake.Main(m) }

func TestEachCapabilityOpensItsFunctionsAndNoOthers(t *testing.T) {
	opens := map[string]string{
		"context": "", "exec": "exec", "session_write": "session.entries session.fork_to",
		"fs_write": "fs.write", "net": "http.get", "input-transform": "send_message on_terminal_input",
	}
	gated := strings.Fields(strings.Join(slices.Collect(maps.Values(opens)), " "))
	for capability, functions := range opens {
		s := fake.NewSite(t)
		s.Configure(fmt.Sprintf("[plugins.capabilities]\np = [%q]", capability))
		s.Write("~/plugins/p.lua", fake.Line("register_tool", fake.Obj{"name": "eval", "risk": "write", "execute": "eval"}))
		s.Must(s.Open())
		for _, f := range plugintest.API(abi.Kage).Functions {
			s.Do(f.Name)
			want := !slices.Contains(gated, f.Name) || slices.Contains(strings.Fields(functions), f.Name)
			if refused := strings.Contains(s.Warnings(), ": "+f.Name+" needs the capability"); refused == want {
				t.Errorf("with %q, %s: %s", capability, f.Name, s.Warnings())
			}
		}
		s.Has(s.Do("run_tool", "bash"), "has no function")
	}
}

// The server is the proxy, which lets the test use names that are not local.
func TestASingleFileGetsFromPublicNames(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch w.Header().Set("Content-Type", "text/x-test"); r.URL.Path {
		case "/big":
			_, _ = w.Write(make([]byte, 2<<20+1))
		case "/home":
			http.Redirect(w, r, "http://"+r.Header.Get("X-Sent"), http.StatusFound)
		default:
			w.WriteHeader(http.StatusTeapot)
			fmt.Fprint(w, r.Method, " ", r.Host, " ", r.Header.Get("X-Sent"))
		}
	}))
	defer proxy.Close()
	s := fake.NewSite(t)
	s.Environ = []string{"http_proxy=" + proxy.URL}
	s.Configure("[plugins.capabilities]\np = [\"net\"]")
	s.Write("~/plugins/p.lua", fake.Line("register_tool", fake.Obj{"name": "eval", "execute": "eval"}))
	s.Must(s.Open())
	sent := fake.Obj{"headers": fake.Obj{"X-Sent": proxy.Listener.Addr().String()}}
	s.Is(s.Do("http.get", "http://api.test/", fake.Obj{"headers": fake.Obj{"X-Sent": "1"}}), `{"body":"GET api.test 1","content_type":"text/x-test","status":418,"truncated":false}`)
	s.Has(s.Do("http.get", "http://api.test/", fake.Obj{"max_bytes": 3}), `"body":"GET"`, `"truncated":true`)
	s.Has(s.Eval(fake.Line("http.get", "http://api.test/big")).Text, `"truncated":true`)
	s.Has(s.Do("http.get", "http://api.test/home", sent), "public addresses only")
}
