package provider_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/provider"
)

// having is an environment with a key in each of the named variables.
func having(names ...string) func(string) string {
	return func(name string) string {
		if slices.Contains(names, name) {
			return key
		}
		return ""
	}
}

func only(name string, p config.Provider) *config.Config {
	return &config.Config{Providers: map[string]config.Provider{name: p}}
}

func TestResolve(t *testing.T) {
	local, proxy := only("local", config.Provider{BaseURL: "http://127.0.0.1:1/v1"}), only("proxy", config.Provider{API: "anthropic", BaseURL: "http://127.0.0.1:1"})
	moved := &config.Config{Providers: map[string]config.Provider{"anthropic": {BaseURL: "http://127.0.0.1:1"}, "openai": {BaseURL: "http://127.0.0.1:1/v1"}}}
	described := &config.Config{Providers: local.Providers, Models: map[string]config.Model{"local/org/qwen": {}}}
	for _, c := range []struct {
		cfg             *config.Config
		env, name, want string
	}{
		{nil, "GEMINI_API_KEY OPENAI_API_KEY", "", "openai/gpt-6.1-sol"},
		{nil, "", "claude-haiku-9", "anthropic/claude-haiku-9"},
		{nil, "", "Opus", "anthropic/claude-opus-5-6"},
		{nil, "", " OpenRouter/x-ai/Grok ", "openrouter/x-ai/Grok"},
		{nil, "", "deepseek", "deepseek/deepseek-v4-pro"},
		{&config.Config{DefaultModel: "ollama/a"}, "OPENAI_API_KEY", "", "ollama/a"},
		{&config.Config{DefaultModel: "ollama/a"}, "OPENAI_API_KEY", "gpt-oss:20b", "ollama/gpt-oss:20b"},
		{local, "", "qwen", "local/qwen"},
		{local, "", "claude-opus-5", "anthropic/claude-opus-5"},
		{proxy, "", "claude-opus-5", "proxy/claude-opus-5"},
		{proxy, "ANTHROPIC_API_KEY", "claude-opus-5", "anthropic/claude-opus-5"},
		{described, "ANTHROPIC_API_KEY", "", "local/org/qwen"},
		{moved, "OPENAI_API_KEY", "", "openai/gpt-6.1-sol"},
		{moved, "GEMINI_API_KEY", "", "anthropic/claude-sonnet-5-5"},
		{described, "", "org/qwen", "local/org/qwen"},

		{nil, "", "", "error: no API key was found"},
		{nil, "ANTHROPIC_API_KEY", "llama3", "error: model \"llama3\": say who serves it"},
		{nil, "", "ollama", "error: \"ollama\" is a provider"},
		{nil, "", "olama/x", "error: model \"olama/x\": there is no provider"},
		{local, "", "", "error: no model is chosen: pass --model local/MODEL"},
	} {
		info, err := provider.Open(c.cfg, "", having(strings.Fields(c.env)...)).Resolve(c.name)
		if got := fmt.Sprint("error: ", err); info.Name != c.want && !strings.HasPrefix(got, c.want) || c.name == "" && err != nil && !errors.Is(err, provider.ErrNoKey) {
			t.Errorf("%q with %q: got %q, %v; want %s", c.name, c.env, info.Name, err, c.want)
		}
	}
}

func TestSettingsOverrideTheCatalog(t *testing.T) {
	d := provider.Open(&config.Config{Models: map[string]config.Model{
		"claude-opus-5":           {ContextWindow: 300_000, OutputPrice: new(1.0)},
		"anthropic/claude-opus-5": {InputPrice: new(0.0), OutputPrice: new(2.0)},
		"ollama/small":            {ContextWindow: 8192, InputPrice: new(3.0)},
		"azure/prod":              {SameAs: "gpt-6.1-sol"},
		"gpt-4.1":                 {EditTool: "fs_edit"},
	}}, "", nil)
	prices := func(input, output, read, write float64) model.Prices {
		return model.Prices{InputPrice: input, OutputPrice: output, CacheReadPrice: read, CacheWritePrice: write}
	}
	for _, want := range []model.Info{
		{Name: "anthropic/claude-opus-5", Window: 300_000, MaxOutput: 128_000, Prices: prices(0, 2, 0, 0), Priced: true},
		{Name: "openrouter/anthropic/claude-haiku-4.5", Window: 200_000, MaxOutput: 64_000, Prices: prices(1, 5, 0.1, 1.25), Priced: true},
		{Name: "ollama/small", Window: 8192, MaxOutput: 2048, Prices: prices(3, 0, 3, 3), Priced: true},
		{Name: "ollama/deepseek-v4-pro", MaxOutput: 16384},
		{Name: "ollama/gpt-oss:20b", MaxOutput: 16384, EditTool: "apply_patch"},
		{Name: "openai/gpt-4.1", Window: 1_047_576, MaxOutput: 32_768, Prices: prices(2, 8, 0.5, 2), Priced: true},
		{
			Name: "azure/prod", Window: 1_050_000, MaxOutput: 128_000, Prices: prices(2, 10, 0.1, 2.5), Priced: true,
			LongPrompt: model.Tier{Above: 272_000, Prices: prices(4, 15, 0.2, 5)}, EditTool: "apply_patch",
		},
	} {
		if got, err := d.Resolve(want.Name); got != want {
			t.Errorf("got %+v, %v\nwant %+v", got, err, want)
		}
	}
}

func TestCheckSaysWhatToDo(t *testing.T) {
	const url = "http://127.0.0.1:1"
	for want, p := range map[string]config.Provider{
		"run `kcode login p`, or set P_KEY": {BaseURL: url, APIKeyEnv: "P_KEY"},
		"base_url must be a URL":            {BaseURL: "localhost:8080"},
		`api is "chat"`:                     {BaseURL: url, API: "chat"},
		"not the key":                       {BaseURL: url, APIKeyEnv: key},
		`header "X-A"`:                      {BaseURL: url, Headers: map[string]string{"X-A": key + "\n"}},
	} {
		d := provider.Open(only("p", p), "", having("OPENAI_API_KEY"))
		if err := d.Check("p/m"); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), key) {
			t.Errorf("got %v, want %s", err, want)
		}
		if err := d.Check("openai"); err != nil {
			t.Errorf("another provider suffers: %v", err)
		}
	}
}

func TestModelsAreThoseReadyForUse(t *testing.T) {
	var names []string
	for _, m := range provider.Open(&config.Config{DefaultModel: "ollama/qwen"}, "", having("DEEPSEEK_API_KEY")).Models() {
		names = append(names, m.Name)
	}
	if want := []string{"deepseek/deepseek-v4-pro", "deepseek/deepseek-flash", "ollama/qwen"}; !slices.Equal(names, want) {
		t.Errorf("got %q", names)
	}
}

func TestSecretEnvCoversPresetsAndSettings(t *testing.T) {
	got := provider.Open(only("openai", config.Provider{APIKeyEnv: "WORK_KEY"}), "", nil).SecretEnv()
	for _, want := range []string{"WORK_KEY", "OPENAI_API_KEY", "ANTHROPIC_AUTH_TOKEN"} {
		if !slices.Contains(got, want) {
			t.Errorf("%q lacks %s", got, want)
		}
	}
}
