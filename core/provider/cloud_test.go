package provider_test

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
)

func TestVertexHasTheModelInThePathAndTheVersionInTheBody(t *testing.T) {
	s := serve(t, "", events(`{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`))
	s.cfg.Providers["vertex"] = config.Provider{APIKeyCommand: "echo token"}
	s.env = map[string]string{"ANTHROPIC_VERTEX_BASE_URL": s.url + "/v1", "ANTHROPIC_VERTEX_PROJECT_ID": "acme", "CLOUD_ML_REGION": "eu"}
	s.mustAnswer(t, model.Request{Model: "vertex/claude-haiku-4-5@20251001"})
	r, body := s.requests[0], s.seen()[0]
	if r.URL.Path != "/v1/projects/acme/locations/eu/publishers/anthropic/models/claude-haiku-4-5@20251001:streamRawPredict" ||
		r.Header.Get("Authorization") != "Bearer token" || r.Header.Get("X-Api-Key") != "" ||
		!strings.HasPrefix(body, `{"anthropic_version":"vertex-2023-10-16","max_tokens":64000,"stream":true`) {
		t.Errorf("got %s %v %s", r.URL, r.Header, body)
	}
}

func TestACommandsKeyReachesAGatewayBothWays(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the command is for sh")
	}
	s := serve(t, "anthropic", scripted.New().Handler().ServeHTTP)
	s.cfg.Providers["p"] = config.Provider{API: "anthropic", BaseURL: s.url, APIKeyCommand: "echo token"}
	s.mustAnswer(t, model.Request{})
	if h := s.requests[0].Header; h.Get("Authorization") != "Bearer token" || h.Get("X-Api-Key") != "token" {
		t.Errorf("got %v", h)
	}
}

func TestTheMakersHeadersGoOnlyToTheirPresets(t *testing.T) {
	s := serve(t, "anthropic", refuse(400, "no"))
	s.env["ANTHROPIC_BASE_URL"], s.env["ANTHROPIC_CUSTOM_HEADERS"] = s.url, "X-Team: tools\r\n\nAuthorization: Basic a:b\n"
	s.env["OPENAI_BASE_URL"], s.env["OPENAI_API_KEY"], s.env["OPENAI_ORG_ID"], s.env["OPENAI_PROJECT_ID"] = s.url, key, "org", "project"
	for i, want := range []string{"tools||", "|org|project", "||"} {
		_, _ = s.send(t.Context(), model.Request{Model: []string{"anthropic", "openai", "p/m"}[i]})
		h := s.requests[i].Header
		if got := h.Get("X-Team") + "|" + h.Get("OpenAI-Organization") + "|" + h.Get("OpenAI-Project"); got != want {
			t.Errorf("request %d: got %s, want %s", i, got, want)
		}
	}
	if got := s.requests[0].Header.Get("Authorization"); got != "Basic a:b" || !slices.Contains(s.dir.SecretEnv(), "ANTHROPIC_CUSTOM_HEADERS") {
		t.Errorf("got %q, or commands would see it", got)
	}
}
