package provider_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/provider"
)

const (
	key    = "sk-test-0123456789"
	hello  = `{"choices":[{"delta":{"content":"hello"}}]}`
	finish = `{"choices":[{"finish_reason":"stop"}]}`
)

// service is a provider named "p" whose server answers with each handler in turn, and then with the last again.
type service struct {
	cfg *config.Config
	env map[string]string
	url string
	dir *provider.Directory
	// list answers every GET.
	list http.HandlerFunc

	mu       sync.Mutex
	requests []*http.Request
	bodies   []string

	text     string // what was emitted since the last retry
	retries  []model.Retry
	warnings []string
}

func serve(t testing.TB, api string, answers ...http.HandlerFunc) *service {
	s := &service{env: map[string]string{"P_KEY": key}, list: http.NotFound}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			s.list(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		s.mu.Lock()
		answer := answers[min(len(s.bodies), len(answers)-1)]
		s.requests, s.bodies = append(s.requests, r), append(s.bodies, string(body))
		s.mu.Unlock()
		w.Header().Set("Retry-After", "0")
		answer(w, r)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	s.cfg = &config.Config{
		DefaultModel: "p/m", Requests: config.Requests{MaxRetries: 2},
		Providers: map[string]config.Provider{"p": {API: api, BaseURL: s.url, APIKeyEnv: "P_KEY"}},
	}
	return s
}

func (s *service) directory() *provider.Directory {
	if s.dir == nil {
		s.dir = provider.Open(s.cfg, "", func(name string) string { return s.env[name] })
	}
	return s.dir
}

func (s *service) send(ctx context.Context, req model.Request) (*model.Reply, error) {
	if req.Messages == nil {
		req.Messages = []model.Message{model.Text(model.User, "hi")}
	}
	return s.directory().Stream(ctx, &req, func(d model.Delta) {
		s.text += d.Text
		if d.Retry != nil {
			s.text, s.retries = "", append(s.retries, *d.Retry)
		} else if d.Warning != "" {
			s.warnings = append(s.warnings, d.Warning)
		}
	})
}

func (s *service) mustAnswer(t testing.TB, req model.Request) *model.Reply {
	t.Helper()
	reply, err := s.send(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// mustFail checks the number of attempts, and that the error says each of words and never the key.
func (s *service) mustFail(t *testing.T, attempts int, words ...string) {
	t.Helper()
	_, err := s.send(t.Context(), model.Request{})
	if err == nil || strings.Contains(fmt.Sprint(err, s.retries), key) || len(s.seen()) != attempts {
		t.Fatalf("got %v after %d attempts, want %d", err, len(s.seen()), attempts)
	}
	for _, w := range words {
		if !strings.Contains(err.Error(), w) {
			t.Errorf("%q lacks %q", err, w)
		}
	}
}

func (s *service) seen() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.bodies)
}

func events(data ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for _, d := range data {
			fmt.Fprintf(w, "data: %s\n\n", d)
		}
		w.(http.Flusher).Flush()
	}
}

func refuse(status int, message string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"error":{"message":%q}}`, message)
	}
}

// thenKeepAlives sends data, and then only keep-alives until the client leaves.
func thenKeepAlives(data ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for events(data...)(w, r); r.Context().Err() == nil; time.Sleep(2 * time.Millisecond) {
			fmt.Fprint(w, ": still here\n\n")
			events(`{"choices":[{"delta":{}}]}`)(w, r)
		}
	}
}

func TestABrokenStreamIsRetriedWithoutDoubledText(t *testing.T) {
	reset := func(w http.ResponseWriter, r *http.Request) {
		events(hello)(w, r)
		panic(http.ErrAbortHandler)
	}
	s := serve(t, "openai-chat", events(hello, hello), reset, events(hello, finish))
	if got := s.mustAnswer(t, model.Request{}).Message.Text(); got != "hello" || s.text != "hello" || len(s.retries) != 2 {
		t.Errorf("got %q, showed %q, retried %v", got, s.text, s.retries)
	}
	serve(t, "openai-chat", events(hello, hello)).mustFail(t, 3, "before the reply was complete", "3 attempts")
}

func TestKeepAlivesDoNotPutOffTheIdleLimit(t *testing.T) {
	s := serve(t, "openai-chat", thenKeepAlives(hello))
	s.cfg.Requests = config.Requests{IdleTimeout: 50 * time.Millisecond}
	if _, err := s.send(t.Context(), model.Request{}); err == nil || !strings.Contains(err.Error(), "requests.idle_timeout") {
		t.Errorf("got %v", err)
	}
}

func TestAWholeReplyDoesNotWaitForTheServerToClose(t *testing.T) {
	serve(t, "openai-chat", thenKeepAlives(hello, finish, "[DONE]")).mustAnswer(t, model.Request{})
}

func TestCancellingEndsAStreamAndAWait(t *testing.T) {
	for _, answer := range []http.HandlerFunc{thenKeepAlives(hello), refuse(503, "busy", "Retry-After", "60")} {
		ctx, cancel := context.WithCancel(t.Context())
		s := serve(t, "openai-chat", answer)
		_, err := provider.Open(s.cfg, "", func(string) string { return key }).Stream(ctx, &model.Request{}, func(model.Delta) { cancel() })
		cancel()
		if !errors.Is(err, context.Canceled) || len(s.seen()) != 1 {
			t.Errorf("got %v after %d attempts", err, len(s.seen()))
		}
	}
}

func TestWhatIsNotRetried(t *testing.T) {
	tomorrow := time.Now().Add(24 * time.Hour).UTC().Format(http.TimeFormat)
	page := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html>") }
	for want, answer := range map[string]http.HandlerFunc{
		"allowance is used (HTTP 429); the service asks to wait 24h": refuse(429, "The monthly allowance is used", "Retry-After", "86400"),
		"monthly allowance": refuse(429, "Your monthly allowance is used", "Retry-After", ""),
		"asks to wait 2":    refuse(503, "down", "Retry-After", tomorrow),
		"never again":       refuse(500, "never again", "X-Should-Retry", "false"),
		"[hidden] (HTTP 401); the key came": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, key[:5]+"\x1b[31m"+key[5:], http.StatusUnauthorized)
		},
		"/chat/completions is the right": refuse(404, "no such page"),
		"a web page":                     page,
		"limit of 16 MiB":                events(strings.Repeat("x", 17<<20)),
	} {
		serve(t, "openai-chat", answer).mustFail(t, 1, want)
	}
}

func TestShortWaitsAreKeptAndShown(t *testing.T) {
	s := serve(t, "openai-chat", refuse(429, "slow down", "Retry-After-Ms", "1.5"), refuse(400, "odd", "X-Should-Retry", "true", "Retry-After", "0.002"),
		refuse(429, "Quota. Please retry in 0.003s.", "Retry-After", ""), events(hello, finish))
	s.cfg.Requests.MaxRetries = 3
	s.mustAnswer(t, model.Request{})
	var got []string
	for _, r := range s.retries {
		got = append(got, fmt.Sprint(r.Attempt, "/", r.Of, " ", r.Wait))
	}
	if want := []string{"1/3 1.5ms", "2/3 2ms", "3/3 3ms"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	other := serve(t, "anthropic", events())
	serve(t, "anthropic", refuse(307, "", "Location", other.url+"/new?token=1")).mustFail(t, 1, other.url+"/new is right")
	if len(other.seen()) > 0 {
		t.Error("the request went on")
	}
}

func TestSecretsInTheSettingsStayOutOfErrors(t *testing.T) {
	s := serve(t, "openai-chat", refuse(404, "no "+key+"a or "+key+"b here"))
	s.cfg.Providers["p"] = config.Provider{BaseURL: s.url + "/v1/?key=" + key + "a", Headers: map[string]string{"authorization": "Token " + key + "b"}}
	s.mustFail(t, 1, "no [hidden] or [hidden] here")
	if r := s.requests[0]; r.RequestURI != "/v1/chat/completions?key="+key+"a" || r.Header.Get("Authorization") != "Token "+key+"b" {
		t.Errorf("got %s %v", r.RequestURI, r.Header)
	}
}

func TestAnyLegalFramingGivesTheSameReply(t *testing.T) {
	long := strings.Repeat("é", 100_000)
	s := serve(t, "openai-chat", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "\uFEFF: hi\r\n\r\nevent: x\r\ndata:{\"choices\":\r\ndata: [{\"delta\":{\"content\":\""+long+"\"}}]}\r\n\r\ndata: "+finish+"\r\n\r\n")
	})
	if got := s.mustAnswer(t, model.Request{}).Message.Text(); got != long {
		t.Errorf("got %d bytes", len(got))
	}
}

func TestRepairableErrorsReachTheCallerAtOnce(t *testing.T) {
	picture := model.Message{Role: model.User, Blocks: []model.Block{{Type: model.ImageBlock, Images: []model.Image{{MediaType: "image/png", Data: []byte("<html>")}}}}}
	for _, want := range []error{model.ErrOverflow, model.ErrStaleThinking, model.ErrImage} {
		for _, step := range []scripted.Step{scripted.Fail(want), scripted.Parts(scripted.Say("so"), scripted.Fail(want))} {
			s := serve(t, "anthropic", scripted.New(step).Handler().ServeHTTP)
			if _, err := s.send(t.Context(), model.Request{Effort: "high", Messages: []model.Message{picture}}); !errors.Is(err, want) || len(s.seen()) != 1 {
				t.Errorf("got %v after %d attempts, want %v", err, len(s.seen()), want)
			}
		}
	}
}

func TestARefusedOptionIsDroppedForGood(t *testing.T) {
	for option, complaint := range map[string]string{
		`"max_tokens"`:       "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
		`_tokens"`:           "This model's maximum context length is 8192. You requested 16400 (16 in the messages, 16384 in the completion).",
		`"reasoning_effort"`: `"m" does not support thinking`,
		`"stream_options"`:   "Extra inputs are not permitted: stream_options",
		`"response_format"`:  "This response_format type is unavailable",
	} {
		s := serve(t, "openai-chat", refuse(400, complaint), events(hello, finish))
		for range 2 {
			s.mustAnswer(t, model.Request{Effort: "high", Schema: []byte(`{"title":"wanted"}`)})
		}
		b := s.seen()
		if len(b) != 3 || !strings.Contains(b[0], option) || strings.Contains(b[1], option) || b[2] != b[1] || !strings.Contains(b[1], "wanted") {
			t.Errorf("%s: %s", option, b)
		}
		if warned := len(s.warnings) == 1; warned != strings.Contains(option, "effort") {
			t.Errorf("%s: warnings %q", option, s.warnings)
		}
	}
	serve(t, "openai-chat", refuse(400, "max_tokens is wrong")).mustFail(t, 2, "max_tokens is wrong", "set max_output_tokens")
}

func TestAPromptThatFillsTheWindowKeepsItsOutputLimit(t *testing.T) {
	for _, complaint := range []string{
		"This model's maximum context length is 8192 tokens. However, you requested 9000 tokens (8000 in the messages, 1000 in the completion).",
		"'max_tokens' is too large: 4096. This model's maximum context length is 32768 tokens and your request has 30000 input tokens",
	} {
		serve(t, "openai-chat", refuse(400, complaint), events(hello, finish)).mustFail(t, 1, "maximum context length")
	}
}

func TestReasoningGoesBackAsTheServerWantsIt(t *testing.T) {
	call := model.Block{Type: model.CallBlock, ID: "a", Name: "t"}
	thinking := model.Block{Type: model.ThinkingBlock, Text: "hm", Replay: []byte(`{"field":"reasoning_content"}`)}
	for complaint, blocks := range map[string][]model.Block{
		"thinking is enabled but reasoning_content is missing": {call},
		"property 'reasoning_content' is unsupported":          {thinking, call},
	} {
		s := serve(t, "openai-chat", refuse(400, complaint), events(hello, finish))
		s.mustAnswer(t, model.Request{Effort: "low", Messages: []model.Message{
			{Role: model.Assistant, Model: "p/m", Blocks: blocks},
			{Role: model.ToolResult, Blocks: []model.Block{{Type: model.ResultBlock, ID: "a"}}},
		}})
		if b := s.seen(); strings.Contains(b[0], "reasoning_content") == strings.Contains(b[1], "reasoning_content") || len(s.warnings) > 0 {
			t.Errorf("%s: %s %q", complaint, b, s.warnings)
		}
	}
}

func TestAPromptThatOllamaCutBehindAProxyIsReported(t *testing.T) {
	counted := func(n int) http.HandlerFunc {
		return events(hello, finish, fmt.Sprintf(`{"usage":{"prompt_tokens":%d}}`, n))
	}
	s := serve(t, "", counted(12_000), counted(4096))
	s.cfg.Providers["ollama"] = config.Provider{BaseURL: s.url}
	for _, want := range []int{0, 1, 1} {
		s.mustAnswer(t, model.Request{Model: "ollama/m", System: strings.Repeat("word ", 12_000)})
		if len(s.warnings) != want {
			t.Fatalf("got %q, want %d", s.warnings, want)
		}
	}
}

func TestAConversationCrossesTheWireUnchanged(t *testing.T) {
	usage := model.Usage{Input: 1e6, Output: 2e6, CacheRead: 3e6, CacheWrite: 4e6}
	script := scripted.New(scripted.Parts(scripted.Think("so then"), scripted.Say("one two"), scripted.Call("t", `{"n":1e400}`), scripted.Step{Usage: usage}))
	s := serve(t, "anthropic", script.Handler().ServeHTTP)
	req := model.Request{Model: "p/claude-sonnet-5", Messages: []model.Message{model.Text(model.User, "hi")}}
	reply := s.mustAnswer(t, req)
	if want := 2 + 2*10 + 3*0.2 + 4*2.5; math.Abs(reply.Usage.Cost-want) > 1e-9 || reply.Usage.Total() != usage.Total() {
		t.Errorf("got %+v", reply.Usage)
	}
	result := model.Block{Type: model.ResultBlock, ID: "call_1", Text: "no", IsError: true, Images: []model.Image{{MediaType: "image/gif", Data: []byte{1}}}}
	req.Messages = append(req.Messages, reply.Message, model.Message{Role: model.ToolResult, Blocks: []model.Block{result}})
	s.mustAnswer(t, req)
	req.Messages[1].Model, req.Messages[1].Blocks[0].Replay = "", nil
	if got := script.Requests()[1].Messages; !reflect.DeepEqual(got, req.Messages) {
		t.Errorf("got %+v\nwant %+v", got, req.Messages)
	}
	if h := s.requests[0].Header; h.Get("X-Api-Key") != key || h.Get("Authorization") != "" || h.Get("Anthropic-Version") == "" || h["Idempotency-Key"] != nil {
		t.Errorf("got %v", h)
	}
}

func TestAnthropicsOwnVariables(t *testing.T) {
	s := serve(t, "anthropic", scripted.New().Handler().ServeHTTP)
	s.env = map[string]string{"ANTHROPIC_BASE_URL": s.url + "/v1/", "ANTHROPIC_AUTH_TOKEN": key + "\r\n"}
	s.mustAnswer(t, model.Request{Model: "sonnet"})
	if h := s.requests[0].Header; h.Get("Authorization") != "Bearer "+key || h.Get("X-Api-Key") != "" {
		t.Errorf("got %v", h)
	}
}

// BenchmarkRounds plays 50 tool rounds. "bare" posts the same bodies with net/http alone, so the
// difference is this package's share.
func BenchmarkRounds(b *testing.B) {
	const rounds = 50
	for api, answer := range map[string]http.HandlerFunc{
		"anthropic": events(`{"type":"content_block_start","content_block":{"type":"tool_use","name":"bash"}}`,
			`{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`, `{"type":"message_stop"}`),
		"openai-responses": events(`{"type":"response.output_item.done","item":{"type":"function_call","name":"bash"}}`, `{"type":"response.completed"}`),
		"openai-chat":      events(`{"choices":[{"delta":{"tool_calls":[{"function":{"name":"bash"}}]}}]}`, finish, "[DONE]"),
	} {
		s := serve(b, api, answer)
		turn := func() {
			s.requests, s.bodies = nil, nil
			req := model.Request{System: strings.Repeat("word ", 600), Messages: []model.Message{model.Text(model.User, "hi")}}
			req.Tools = slices.Repeat([]model.ToolSpec{{Name: "bash", Schema: []byte(`{"description":"` + strings.Repeat("word ", 100) + `"}`)}}, 12)
			for range rounds {
				m := s.mustAnswer(b, req).Message
				req.Messages = append(req.Messages, m, model.Message{Role: model.ToolResult, Blocks: []model.Block{{Type: model.ResultBlock, ID: m.Blocks[0].ID, Text: "ok"}}})
			}
		}
		turn()
		bodies := s.seen()
		bare := func() {
			s.requests, s.bodies = nil, nil
			for _, body := range bodies {
				resp, err := http.Post(s.url, "application/json", strings.NewReader(body))
				if err != nil {
					b.Fatal(err)
				}
				_, _ = io.Copy(io.Discard, resp.Body)
				resp.Body.Close()
			}
		}
		for name, run := range map[string]func(){api: turn, api + "/bare": bare} {
			b.Run(name, func(b *testing.B) {
				for b.Loop() {
					run()
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*rounds), "µs/round")
			})
		}
	}
}
