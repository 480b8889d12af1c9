package modelcmd_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/tools/internal/cli"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
)

func TestLoginModelsLogout(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Chdir(t.TempDir())
	const key = "sk-test-0123456789"
	for _, step := range []struct {
		args, stdin, env string
		status           int
		want             string
	}{
		{"models", "", "", 0, "kcode login"},
		{"models --json", "", "", 0, "[]\n"},
		{"login", key, "", 2, "the providers are anthropic"},
		{"login opnai", key, "", 2, `no provider "opnai"`},
		{"login ollama", "\n", "", 0, "Ollama needs no key"},
		{"login openai", "\n", "", 1, "the key is empty"},
		{"login openai", key + "\r\n", "", 0, "kcode will use openai/"},
		{"models --model gpt-4o", "", "", 0, "*  openai/gpt-4o "},
		{"models --json", "", "", 0, `"name":"openai/gpt-4o","context_window":128000`},
		{"login gemini", key, "GEMINI_API_KEY=other", 0, "not used while GEMINI_API_KEY is set"},
		{"logout", "", "", 2, "stored for gemini, openai"},
		{"logout gemini", "", "GEMINI_API_KEY=other", 0, "still has a key, from GEMINI_API_KEY"},
		{"logout", "", "", 0, "Removed the stored key for openai"},
		{"logout", "", "", 0, "No key is stored"},
	} {
		var out strings.Builder
		env := &command.Env{Stdin: strings.NewReader(step.stdin), Stdout: &out, Stderr: &out}
		env.Environ = append(strings.Fields(step.env), "OLLAMA_HOST=127.0.0.1:0")
		status := cli.Run(t.Context(), env, strings.Fields(step.args))
		if status != step.status || !strings.Contains(out.String(), step.want) || strings.Contains(out.String(), key) {
			t.Fatalf("kcode %s: status %d, want %d and %q in:\n%s", step.args, status, step.status, step.want, &out)
		}
	}
}

func TestLoginAddsACompatibleServer(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Chdir(t.TempDir())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"data":[{"id":"a","max_model_len":32768},{"id":"b","max_model_len":8192}]}`)
	}))
	defer server.Close()
	for _, step := range []struct {
		args   string
		status int
		want   string
	}{
		{"login lab --url 127.0.0.1:0", 1, "nothing was stored"},
		{"login lab --url " + server.URL, 2, "--model: a, b"},
		{"login lab --model b --url " + server.URL, 0, "kcode will use lab/b"},
		{"login lab --model b --url " + server.URL, 2, `a provider "lab" already`},
		{"models", 0, "*  lab/b  8k"},
	} {
		var out strings.Builder
		env := &command.Env{Stdin: strings.NewReader(""), Stdout: &out, Stderr: &out}
		env.Environ = []string{"OLLAMA_HOST=127.0.0.1:0"}
		if status := cli.Run(t.Context(), env, strings.Fields(step.args)); status != step.status || !strings.Contains(out.String(), step.want) {
			t.Fatalf("kcode %s: status %d, want %d and %q in:\n%s", step.args, status, step.status, step.want, &out)
		}
	}
}
