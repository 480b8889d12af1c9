package provider_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/tool"
)

// converse gives each input to one session, which a new host resumes each time. It returns the
// arguments that the tool "note" was run with.
func (s *service) converse(t *testing.T, inputs ...core.Input) (ran []string) {
	t.Helper()
	p, err := project.Find(t.TempDir(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	cfg := config.Defaults()
	cfg.DefaultModel, cfg.Providers, cfg.Permissions.Mode = s.cfg.DefaultModel, s.cfg.Providers, "bypass"
	note := tool.Tool{Name: "note", Description: "Takes a note.", Run: func(_ context.Context, call tool.Call) (tool.Result, error) {
		ran = append(ran, string(call.Args))
		return tool.Result{Text: "noted"}, nil
	}}
	id := ""
	for _, in := range inputs {
		host, err := core.Open(t.Context(), &core.Options{Project: p, Config: cfg, Environ: []string{"P_KEY=" + key}, Tools: []tool.Tool{note}})
		if err != nil {
			t.Fatal(err)
		}
		var session *core.Session
		if id == "" {
			session, err = host.NewSession(nil)
		} else {
			session, err = host.OpenSession(id)
		}
		if err == nil {
			id = session.ID()
			_, err = session.Prompt(t.Context(), in)
		}
		if closing := host.Close(); err != nil || closing != nil {
			t.Fatal(err, closing)
		}
	}
	return ran
}

func calls(finish string, fragments ...string) http.HandlerFunc {
	return events(`{"choices":[{"delta":{"reasoning_content":"if a < b"}}]}`,
		fmt.Sprintf(`{"choices":[{"delta":{"tool_calls":[%s]},"finish_reason":%q}]}`, strings.Join(fragments, ","), finish))
}

func TestACutOffCallDoesNotRun(t *testing.T) {
	s := serve(t, "openai-chat", calls("length", `{"id":"a","function":{"name":"note","arguments":"{\"text\":\"hal"}}`), events(hello, finish))
	ran := s.converse(t, core.Input{Text: "go"})
	_, next, _ := strings.Cut(s.seen()[1], `"tool_calls"`)
	if len(ran) > 0 || !strings.Contains(next, `"arguments":"{}"`) || !strings.Contains(next, "limit") {
		t.Errorf("ran %q, then sent %s", ran, next)
	}
}

func TestCallsAtOneIndexRunAndTheirReasoningSurvivesAResume(t *testing.T) {
	const signature = `"extra_content":{"google":{"thought_signature":"c2ln"}}`
	s := serve(t, "openai-chat", calls("stop",
		`{"index":0,"id":"a","function":{"name":"note","arguments":"{\"n\": \"<1>\"}"},`+signature+`}`,
		`{"index":0,"id":"b","function":{"name":"note","arguments":"{\"n\":2}"}}`), events(hello, finish))
	if ran := s.converse(t, core.Input{Text: "go"}, core.Input{Text: "again"}); !slices.Equal(ran, []string{`{"n":"<1>"}`, `{"n":2}`}) {
		t.Errorf("ran %q", ran)
	}
	b := s.seen()
	if !strings.Contains(b[1], signature) || !strings.Contains(b[1], `"reasoning_content":"if a < b"`) || !strings.HasPrefix(b[2], strings.TrimSuffix(b[1], "]}")) {
		t.Errorf("sent %s\nand then %s", b[1], b[2])
	}
}

func TestWhatWasRefusedIsNotSentAgain(t *testing.T) {
	for refusal, block := range map[error]string{model.ErrStaleThinking: `"type":"thinking"`, model.ErrImage: `"type":"image"`} {
		script := scripted.New(scripted.Parts(scripted.Think("hm"), scripted.Say("one")), scripted.Fail(refusal))
		s := serve(t, "anthropic", script.Handler().ServeHTTP)
		s.converse(t, core.Input{Text: "look", Images: []model.Image{{MediaType: "image/png", Data: []byte("<html>")}}}, core.Input{Text: "two"}, core.Input{Text: "three"})
		var sent []bool
		for _, body := range s.seen()[1:] {
			sent = append(sent, strings.Contains(body, block))
		}
		if !slices.Equal(sent, []bool{true, false, false}) {
			t.Errorf("%s was sent: %v", block, sent)
		}
	}
}
