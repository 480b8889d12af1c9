package provider_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/model"
)

func TestA429WithAShortWaitIsRetriedWhateverItSays(t *testing.T) {
	for _, answer := range []http.HandlerFunc{
		refuse(429, "insufficient_quota: your monthly quota is spent"),
		refuse(429, "Daily quota exceeded. Please retry after 1 millisecond.", "Retry-After", ""),
		refuse(429, "The prompt is too long for your rate"),
	} {
		serve(t, "openai-chat", answer, events(hello, finish)).mustAnswer(t, model.Request{})
	}
}

func TestALowBalanceGetsAShorterReply(t *testing.T) {
	s := serve(t, "openai-chat", refuse(402, "Use fewer max_tokens. You requested up to 16384 tokens, but can only afford 5,000."), events(hello, finish))
	s.mustAnswer(t, model.Request{})
	if !strings.Contains(s.seen()[1], `"max_tokens":4500`) || len(s.warnings) != 1 {
		t.Errorf("got %s and %q", s.seen()[1], s.warnings)
	}
	s = serve(t, "openai-chat", refuse(402, "Use fewer max_tokens. You can only afford 12."))
	if _, err := s.send(t.Context(), model.Request{}); !errors.Is(err, model.ErrUnavailable) || len(s.seen()) != 1 {
		t.Errorf("got %v after %d attempts", err, len(s.seen()))
	}
}

func TestWhenAStreamIsWhole(t *testing.T) {
	const usage = `{"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":2}}`
	raw := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) }
	}
	for name, c := range map[string]struct {
		answer http.HandlerFunc
		whole  bool
	}{
		"counts in place of a reason": {events(hello, usage, "[DONE]"), true},
		"no last blank line":          {raw("data: " + hello + "\n\ndata: " + finish + "\n"), true},
		"no last line break":          {raw("data: " + hello + "\n\ndata: " + finish), true},
		"counts that were cut":        {raw("data: " + hello + "\n\ndata: " + finish + "\n\ndata: " + usage[:20]), true},
		"a reason that was cut":       {raw("data: " + hello + "\n\ndata: " + finish[:20]), false},
		"only the mark":               {events(hello, "[DONE]"), false},
		"only counts":                 {events(hello, usage), false},
		"text after the counts":       {events(usage, hello, "[DONE]"), false},
	} {
		if _, err := serve(t, "openai-chat", c.answer).send(t.Context(), model.Request{}); (err == nil) != c.whole {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestARefusalKeepsItsExplanation(t *testing.T) {
	stop := `{"type":"message_delta","delta":{"stop_reason":"refusal","stop_details":{"explanation":"Ask for an exemption."}}}`
	reply := serve(t, "anthropic", events(stop, `{"type":"message_stop"}`)).mustAnswer(t, model.Request{})
	if reply.Stop != model.StopRefusal || reply.Refusal != "Ask for an exemption." {
		t.Errorf("got %+v", reply)
	}
}

func TestDeepSeekGetsReasoningOnEveryEarlierReply(t *testing.T) {
	s := serve(t, "", events(hello, finish))
	s.cfg.Providers["deepseek"] = config.Provider{BaseURL: s.url}
	hi := model.Text(model.User, "hi")
	s.mustAnswer(t, model.Request{Model: "deepseek", Messages: []model.Message{hi, model.Text(model.Assistant, "plain"), hi}})
	if body := s.seen()[0]; !strings.Contains(body, `"content":"plain","reasoning_content":""`) {
		t.Errorf("got %s", body)
	}
}

func TestAReplySaysIfItsPriceIsUnknown(t *testing.T) {
	for name, want := range map[string]bool{"p/azure/gpt-6.1-sol": false, "p/unheard-of": true} {
		s := serve(t, "openai-chat", events(hello, finish, `{"usage":{"prompt_tokens":9}}`))
		if got := s.mustAnswer(t, model.Request{Model: name}).Usage; got.Unpriced != want {
			t.Errorf("%s used %+v", name, got)
		}
	}
}

func TestALongPromptCostsItsTier(t *testing.T) {
	for tokens, want := range map[int]float64{272_000: 0.544, 500_000: 2} {
		s := serve(t, "openai-chat", events(hello, finish, fmt.Sprintf(`{"usage":{"prompt_tokens":%d}}`, tokens)))
		if got := s.mustAnswer(t, model.Request{Model: "p/azure/gpt-6.1-sol"}).Usage.Cost; got != want {
			t.Errorf("%d tokens cost $%g, want $%g", tokens, got, want)
		}
	}
}

func TestClaudeGetsCacheMarksThroughAnyGateway(t *testing.T) {
	s := serve(t, "openai-chat", events(hello, finish))
	for i, id := range []string{"bedrock/us.anthropic.claude-sonnet-5-5", "qwen"} {
		s.mustAnswer(t, model.Request{Model: "p/" + id})
		if marked := strings.Contains(s.seen()[i], "cache_control"); marked != (i == 0) {
			t.Errorf("%s: %s", id, s.seen()[i])
		}
	}
}
