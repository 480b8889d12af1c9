package provider

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/config"
)

func environment(pairs string) func(string) string {
	return func(name string) string {
		for pair := range strings.FieldsSeq(pairs) {
			if value, ok := strings.CutPrefix(pair, name+"="); ok {
				return value
			}
		}
		return ""
	}
}

// No request is made: these are the clouds' real addresses.
func TestWhereACloudsRequestsGo(t *testing.T) {
	const (
		bedrock = "AWS_BEARER_TOKEN_BEDROCK=k AWS_REGION=eu-west-1"
		vertex  = "ANTHROPIC_VERTEX_PROJECT_ID=acme CLOUD_ML_REGION="
		predict = "/publishers/anthropic/models/claude-sonnet-5-5:streamRawPredict"
	)
	for _, c := range []struct{ env, name, want, header string }{
		{"AZURE_OPENAI_API_KEY=k AZURE_OPENAI_ENDPOINT=https://acme.openai.azure.com/", "", "https://acme.openai.azure.com/openai/v1/responses", "Api-Key"},
		{"ANTHROPIC_FOUNDRY_API_KEY=k ANTHROPIC_FOUNDRY_RESOURCE=acme", "", "https://acme.services.ai.azure.com/anthropic/v1/messages", "X-Api-Key"},
		{bedrock, "opus", "https://bedrock-mantle.eu-west-1.api.aws/anthropic/v1/messages", "Authorization"},
		{bedrock, "bedrock/openai.gpt-5.4", "https://bedrock-mantle.eu-west-1.api.aws/openai/v1/responses", "Authorization"},
		{
			bedrock, "bedrock/arn:aws:bedrock:eu-west-1:1:inference-profile/x",
			"https://bedrock-runtime.eu-west-1.amazonaws.com/model/arn:aws:bedrock:eu-west-1:1:inference-profile%2Fx/invoke-with-response-stream",
			"Authorization",
		},
		{vertex + "global", "", "https://aiplatform.googleapis.com/v1/projects/acme/locations/global" + predict, "Authorization"},
		{vertex + "eu", "", "https://aiplatform.eu.rep.googleapis.com/v1/projects/acme/locations/eu" + predict, "Authorization"},
		{vertex + "us-east5", "", "https://us-east5-aiplatform.googleapis.com/v1/projects/acme/locations/us-east5" + predict, "Authorization"},
	} {
		d := Open(nil, "", environment(c.env))
		s, id, err := d.prepare(t.Context(), c.name)
		if err != nil {
			t.Errorf("%s: %v", c.env, err)
			continue
		}
		at, header := s.endpoint(id), http.Header{}
		credential{key: "k"}.authorize(header, at, s.compatible)
		if at.url.String() != c.want || len(header) != 1 || header.Get(c.header) == "" {
			t.Errorf("%s: got %s with %v", c.env, at.url, header)
		}
	}
}

func TestACloudSaysWhatItLacks(t *testing.T) {
	for _, c := range []struct{ env, name, want string }{
		{"", "azure", "or set AZURE_OPENAI_API_KEY"},
		{"AZURE_OPENAI_API_KEY=k", "", "set AZURE_OPENAI_ENDPOINT"},
		{"AWS_BEARER_TOKEN_BEDROCK=k", "", "set AWS_REGION"},
		{"AWS_BEARER_TOKEN_BEDROCK=k AWS_REGION=example.com/", "", "AWS_REGION must be a name"},
		{"", "vertex", "set ANTHROPIC_VERTEX_PROJECT_ID"},
		{"ANTHROPIC_VERTEX_PROJECT_ID=acme", "", "set CLOUD_ML_REGION"},
		{"AWS_REGION=us-east-1", "", "no API key was found"},
	} {
		if err := Open(&config.Config{}, "", environment(c.env)).Check(c.name); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%q with %s: got %v", c.name, c.env, err)
		}
	}
}

func TestOllamaHostInEachOfItsForms(t *testing.T) {
	for value, want := range map[string]string{
		"":                        "http://127.0.0.1:11434/v1",
		"0.0.0.0":                 "http://127.0.0.1:11434/v1",
		":9000":                   "http://127.0.0.1:9000/v1",
		"[::]:9000":               "http://[::1]:9000/v1",
		"::1":                     "http://[::1]:11434/v1",
		` "box" `:                 "http://box:11434/v1",
		"https://box/ollama/":     "https://box/ollama/v1",
		"http://localhost:900/v1": "http://localhost:900/v1",
	} {
		if got := ollamaBase(value); got != want {
			t.Errorf("%q: got %s, want %s", value, got, want)
		}
	}
}
