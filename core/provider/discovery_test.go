package provider_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/internal/tomlfile"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/provider"
)

func pages(byPath map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if page, ok := byPath[r.URL.Path]; ok {
			fmt.Fprint(w, page)
		} else {
			http.NotFound(w, r)
		}
	}
}

func TestAServersListGivesItsWindows(t *testing.T) {
	for name, c := range map[string]struct {
		pages map[string]string
		free  bool
	}{
		"vLLM":     {map[string]string{"/v1/models": `{"data":[{"id":"m","max_model_len":8192}]}`}, false},
		"Together": {map[string]string{"/v1/models": `[{"id":"m","context_length":8192,"pricing":{"input":1}},{"id":"e","type":"embedding"}]`}, false},
		"LM Studio": {map[string]string{
			"/v1/models":     `{"data":[{"id":"m","owned_by":"organization_owner"}]}`,
			"/api/v0/models": `{"data":[{"id":"m","loaded_context_length":8192,"max_context_length":131072}]}`,
		}, false},
		"an older llama.cpp": {map[string]string{
			"/v1/models": `{"data":[{"id":"m","owned_by":"llamacpp","meta":{"n_ctx_train":131072}}]}`,
			"/props":     `{"default_generation_settings":{"n_ctx":8192}}`,
		}, true},
		"a hostile one": {map[string]string{"/v1/models": `{"data":[{"id":"m","context_window":8192},{"id":"\u001b[2J"}]}`}, false},
	} {
		s := serve(t, "", events())
		s.list, s.cfg = pages(c.pages), only("p", config.Provider{BaseURL: s.url + "/v1"})
		s.env["OLLAMA_HOST"] = s.url
		err := s.directory().Discover(t.Context())
		want := []model.Info{{Name: "p/m", Window: 8192, MaxOutput: 2048, Priced: c.free}}
		if got := s.dir.Models(); err != nil || !slices.Equal(got, want) || s.dir.Check("") != nil {
			t.Errorf("%s: got %+v, %v, %v", name, got, err, s.dir.Check(""))
		}
	}
}

func TestAServerIsAskedOnceAndTheFirstRequestDoesNotWait(t *testing.T) {
	posted := make(chan struct{})
	var asked atomic.Int32
	s := serve(t, "", func(w http.ResponseWriter, r *http.Request) {
		close(posted)
		events(`{"choices":[{"delta":{"tool_calls":[{"function":{"name":"t"}}]}}]}`, finish)(w, r)
	}, events(hello, finish))
	s.list = func(w http.ResponseWriter, _ *http.Request) {
		<-posted
		asked.Add(1)
		fmt.Fprint(w, `{"data":[{"id":"m","max_model_len":8192}]}`)
	}
	s.mustAnswer(t, model.Request{})
	s.mustAnswer(t, model.Request{})
	if asked.Load() != 1 || !strings.Contains(s.seen()[1], `"max_tokens":2048`) {
		t.Errorf("asked %d times, and then sent %s", asked.Load(), s.seen()[1])
	}
}

func TestOpenRouterIsAskedForAPriceThatTheCatalogLacks(t *testing.T) {
	s := serve(t, "", events())
	s.cfg.Providers["openrouter"] = config.Provider{BaseURL: s.url}
	s.list = pages(map[string]string{"/models": `{"data":[{"id":"a/b","pricing":{"prompt":"0.0000003","completion":"0.000001"}},
		{"id":"auto","pricing":{"prompt":"-1","completion":"-1"}}]}`})
	known, _ := s.directory().Inquire(t.Context(), "openrouter/a/b")
	unknown, _ := s.dir.Inquire(t.Context(), "openrouter/auto")
	if !known.Priced || known.InputPrice != 0.3 || unknown.Priced {
		t.Errorf("got %+v and %+v", known, unknown)
	}
}

// fakeOllama counts a token for each byte of a request, and has memory for a window of 32,768.
type fakeOllama struct {
	url     string
	mu      sync.Mutex
	windows []int
}

func newFakeOllama(t *testing.T, models string) *fakeOllama {
	o := &fakeOllama{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var req struct {
			Model   string
			Options struct {
				Window int `json:"num_ctx"`
			}
		}
		_ = json.Unmarshal(body, &req)
		switch r.URL.Path {
		case "/v1/chat/completions": // It is still loading the model when kcode finds out what it is.
			<-r.Context().Done()
		case "/api/show":
			can := `"completion","tools"`
			if strings.HasPrefix(req.Model, "plain") {
				can = `"completion"`
			}
			fmt.Fprintf(w, `{"capabilities":[%s],"model_info":{"general.architecture":"a","a.context_length":262144}}`, can)
		case "/api/chat":
			o.mu.Lock()
			defer o.mu.Unlock()
			o.windows = append(o.windows, req.Options.Window)
			if req.Options.Window > 32768 {
				refuse(500, "model requires more system memory than is available")(w, r)
			} else if len(body) > req.Options.Window {
				refuse(400, "the input length exceeds the context length")(w, r)
			} else {
				fmt.Fprintf(w, `{"message":{"content":"ok"},"done":true,"prompt_eval_count":%d}`, len(body))
			}
		default:
			pages(map[string]string{"/api/tags": `{"models":[` + models + `]}`, "/v1/models": `{"data":[{"id":"a:latest"}]}`})(w, r)
		}
	}))
	t.Cleanup(server.Close)
	o.url = server.URL
	return o
}

func (o *fakeOllama) directory(cfg *config.Config) *provider.Directory {
	return provider.Open(cfg, "", func(name string) string { return map[string]string{"OLLAMA_HOST": o.url}[name] })
}

func TestWhichOfOllamasModelsNeedsNoSettings(t *testing.T) {
	const a, b, plain, hosted = `{"name":"a:latest"}`, `{"name":"b:7b"}`, `{"name":"plain"}`, `{"name":"c:cloud","remote_host":"https://x"}`
	for _, c := range []struct{ models, name, want string }{
		{a + "," + plain + "," + hosted, "", "ollama/a true"},
		{a + "," + b, "", "--model ollama/a\n  --model ollama/b:7b"},
		{a + "," + b, "b:7b", "ollama/b:7b true"},
		{a, "ollama", "ollama/a true"},
		{hosted, "ollama/c:cloud", "ollama/c:cloud false"},
		{plain + "," + hosted, "", "no local model that can call tools"},
	} {
		info, err := newFakeOllama(t, c.models).directory(nil).Prepare(t.Context(), c.name)
		if got := fmt.Sprintln(info.Name, info.Priced, err); !strings.Contains(got, c.want) || err != nil && !errors.Is(err, provider.ErrNoKey) {
			t.Errorf("%q of %s: got %s", c.name, c.models, got)
		}
	}
}

func TestOllamasWindowGrowsAsFarAsMemoryAllows(t *testing.T) {
	o := newFakeOllama(t, `{"name":"a:latest"}`)
	d := o.directory(nil)
	var errs []error
	for _, size := range []int{100, 20_000, 100, 40_000} {
		_, err := d.Stream(t.Context(), &model.Request{System: strings.Repeat("x", size)}, nil)
		errs = append(errs, err)
	}
	info, _ := d.Resolve("")
	if want := []int{16384, 16384, 32768, 32768, 32768, 65536, 32768}; !slices.Equal(o.windows, want) || info.Window != 32768 {
		t.Errorf("got the windows %v, and then %d", o.windows, info.Window)
	}
	if errors.Join(errs[:3]...) != nil || !errors.Is(errs[3], model.ErrOverflow) {
		t.Errorf("got %v", errs)
	}
}

func TestOllamaUnderAnotherNameGetsAWindowToo(t *testing.T) {
	o := newFakeOllama(t, `{"name":"a:latest"}`)
	reply, err := o.directory(only("box", config.Provider{BaseURL: o.url + "/v1"})).Stream(t.Context(), &model.Request{Model: "box/a"}, nil)
	if err != nil || reply.Message.Text() != "ok" {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestAnOllamaThatIsNotRunningFailsAtOnce(t *testing.T) {
	d := (&fakeOllama{url: "127.0.0.1:0"}).directory(nil)
	_, err := d.Prepare(t.Context(), "ollama/a")
	if !errors.Is(err, model.ErrUnavailable) || !strings.Contains(err.Error(), "ollama serve") || d.Discover(t.Context()) != nil {
		t.Errorf("got %v", err)
	}
}

func TestAddingAServerKeepsTheSettingsAndStoresItsKey(t *testing.T) {
	s := serve(t, "", events())
	s.list = func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+key {
			w.WriteHeader(http.StatusUnauthorized)
		}
		pages(map[string]string{"/v1/models": `{"data":[{"id":"org/\"m\""}]}`})(w, r)
	}
	home, address := t.TempDir(), strings.TrimPrefix(s.url, "http://")
	const before = "# mine\r\n[requests]\r\nmax_retries = 1"
	if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte(before), 0o600); err != nil {
		t.Fatal(err)
	}
	d := provider.Open(nil, home, nil)
	if _, err := d.TryServer(t.Context(), address, ""); !errors.Is(err, provider.ErrNoKey) {
		t.Fatalf("with no key: %v", err)
	}
	server, err := d.TryServer(t.Context(), address, key+"\n")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := d.AddServer(t.Context(), "openai", server, "m"); err == nil {
		t.Error("a preset was replaced")
	}
	path, err := d.AddServer(t.Context(), d.NewName(), server, server.Models[0])
	if err != nil {
		t.Fatal(err)
	}
	file, err := tomlfile.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	want := `map[models:map[local/org/"m":map[]] providers:map[local:map[base_url:` + s.url + `/v1]] requests:map[max_retries:1]]`
	text, _ := os.ReadFile(path)
	stored, _ := d.Stored()
	if fmt.Sprint(file.Root) != want || !strings.HasPrefix(string(text), before) || !slices.Equal(stored, []string{"local"}) {
		t.Errorf("got %s, with keys for %q", text, stored)
	}
}
