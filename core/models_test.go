package core_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/project"
)

func TestTheFallbackModelTakesOverForOneTurn(t *testing.T) {
	r := hosttest.New(t, fail(model.ErrUnavailable), call("todo", `{"items":[]}`), say("rescued"), say("back"))
	r.Settings.DefaultModel, r.Settings.FallbackModel = "anthropic/claude-opus-5", "openai/gpt-4o"
	r.Reopen()
	r.Has(r.Say("go").Text, "rescued")
	r.Say("again")
	var asked []string
	for _, req := range r.Model.Requests() {
		asked = append(asked, req.Model)
	}
	r.Has(fmt.Sprint(asked), "[anthropic/claude-opus-5 openai/gpt-4o openai/gpt-4o anthropic/claude-opus-5]")
	r.Has(r.Warnings(), "openai/gpt-4o (fallback_model) takes over")

	r.Model.Add(fail(model.ErrUnavailable), fail(model.ErrUnavailable))
	if _, err := r.Try("once more"); !errors.Is(err, model.ErrUnavailable) {
		t.Errorf("with both down: %v", err)
	}
}

func TestACallThatTheServiceRejectsCostsARound(t *testing.T) {
	rejected := fail(fmt.Errorf("no such argument: %w", model.ErrBadCall))
	r := hosttest.New(t, rejected, say("answered"), rejected, rejected, rejected, rejected)
	r.Has(r.Say("go").Text, "answered")
	r.Has(r.Sent(), "no such argument")
	if _, err := r.Try("again"); !errors.Is(err, model.ErrBadCall) {
		t.Errorf("four in a row gave %v", err)
	}
}

func TestARefusalIsExplainedAndRunsNoCall(t *testing.T) {
	r := hosttest.New(t, parts(say("Not that."), call("fs_write", `{"path":"x","content":"y"}`), scripted.Step{Stop: model.StopRefusal}))
	_, err := r.Try("go")
	r.Has(fmt.Sprint(err), "declined to answer (Not that.)")
	r.Say("next")
	r.Has(r.Sent(), "Not run")
}

func TestResultsFitASmallWindow(t *testing.T) {
	r := hosttest.New(t, call("bash", `{"command":"seq 5000"}`))
	r.Settings.DefaultModel, r.Settings.Models = "ollama/m", map[string]config.Model{"m": {ContextWindow: 8192}}
	r.Reopen()
	r.Say("go")
	req := r.Last()
	if result := req.Messages[len(req.Messages)-1].Text(); len(result) > 8192*4/5 || !strings.Contains(result, "5000") || req.MaxTokens != 2048 {
		t.Errorf("a result of %d bytes, and an output limit of %d", len(result), req.MaxTokens)
	}
}

// sessionAt returns a session whose one provider is a server that lists two models and answers "done".
func sessionAt(t *testing.T, ui core.UI) (*core.Session, *scripted.Provider) {
	script := scripted.New()
	mux := http.NewServeMux()
	mux.Handle("/", script.Handler())
	mux.HandleFunc("/v1/models", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"data":[{"id":"a"},{"id":"b"}]}`) })
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	p, err := project.Find(t.TempDir(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	cfg := config.Defaults()
	cfg.Providers = map[string]config.Provider{"p": {API: "anthropic", BaseURL: server.URL}}
	host, err := core.Open(t.Context(), &core.Options{Project: p, Config: cfg, UI: ui, Environ: []string{"OLLAMA_HOST=" + server.URL}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = host.Close() })
	s, err := host.NewSession(nil)
	if err != nil {
		t.Fatal(err)
	}
	return s, script
}

func TestTheUserChoosesAmongAServersModelsOnce(t *testing.T) {
	person := &hosttest.Person{Answers: []core.Answer{{Index: 1}}}
	s, _ := sessionAt(t, person)
	for range 2 {
		if _, err := s.Prompt(t.Context(), core.Input{Text: "hi"}); err != nil {
			t.Fatal(err)
		}
	}
	if s.Status().Model != "p/b" || len(person.Dialogs) != 1 {
		t.Errorf("got %s after %d questions", s.Status().Model, len(person.Dialogs))
	}
}

func TestACostLimitNeedsAPrice(t *testing.T) {
	s, script := sessionAt(t, nil)
	_, err := s.Prompt(t.Context(), core.Input{Text: "hi", Model: "p/a", MaxCost: 1})
	if _, early := errors.AsType[*core.SetupError](err); !early || !strings.Contains(err.Error(), "input_price") || len(script.Requests()) > 0 {
		t.Errorf("got %v after %d requests", err, len(script.Requests()))
	}
	if _, err := s.Prompt(t.Context(), core.Input{Text: "hi", Model: "p/claude-opus-5", MaxCost: 1}); err != nil {
		t.Error(err)
	}
}
