package provider

import (
	"net"
	"strings"

	"kcode.invalid/kcode.git/core/provider/internal/wire"
)

// preset is a well-known service.
type preset struct {
	dialect wire.Dialect // also its name
	api     wire.API
	// base is its address, unless the variable baseEnv holds another. A cloud has none: see [cloudBase].
	base, baseEnv string
	keyEnv        []string
	keyPage       string
	// keyCommand prints a key when the user has given none.
	keyCommand string
	// usual is the model to use when none is named, and prefixes begin the names of the service's own models.
	usual    string
	prefixes []string
}

const (
	// bearerEnv holds a key that Anthropic's API takes as a bearer token.
	bearerEnv = "ANTHROPIC_AUTH_TOKEN"
	// headersEnv holds a "Name: value" on each line, for whatever serves Claude. A value may be a key.
	headersEnv = "ANTHROPIC_CUSTOM_HEADERS"
	ollamaEnv  = "OLLAMA_HOST"
	ollamaPort = "11434"
)

var presets = [...]preset{
	{
		dialect: wire.Claude, api: wire.Anthropic, base: "https://api.anthropic.com", baseEnv: "ANTHROPIC_BASE_URL",
		keyEnv: []string{"ANTHROPIC_API_KEY", bearerEnv}, keyPage: "https://console.anthropic.com/settings/keys",
		usual: "claude-sonnet-5-5", prefixes: []string{"claude-"},
	},
	{
		dialect: wire.OpenAI, api: wire.Responses, base: "https://api.openai.com/v1", baseEnv: "OPENAI_BASE_URL",
		keyEnv: []string{"OPENAI_API_KEY"}, keyPage: "https://platform.openai.com/api-keys",
		usual: "gpt-6.1-sol", prefixes: []string{"gpt-4", "gpt-5", "gpt-6", "gpt-7", "o1", "o3", "o4"},
	},
	{
		dialect: wire.OpenRouter, api: wire.Chat, base: "https://openrouter.ai/api/v1",
		keyEnv: []string{"OPENROUTER_API_KEY"}, keyPage: "https://openrouter.ai/keys",
		usual: "anthropic/claude-sonnet-5.5",
	},
	{
		dialect: wire.DeepSeek, api: wire.Chat, base: "https://api.deepseek.com/v1",
		keyEnv: []string{"DEEPSEEK_API_KEY"}, keyPage: "https://platform.deepseek.com/api_keys",
		usual: "deepseek-v4-pro", prefixes: []string{"deepseek-v", "deepseek-flash", "deepseek-chat", "deepseek-reasoner"},
	},
	{
		dialect: wire.Gemini, api: wire.Chat, base: "https://generativelanguage.googleapis.com/v1beta/openai",
		keyEnv: []string{"GEMINI_API_KEY"}, keyPage: "https://aistudio.google.com/apikey",
		usual: "gemini-4-argon", prefixes: []string{"gemini-"},
	},
	{
		dialect: wire.Azure, api: wire.Responses, baseEnv: "AZURE_OPENAI_ENDPOINT",
		keyEnv: []string{"AZURE_OPENAI_API_KEY"}, usual: "gpt-6.1-sol",
	},
	{
		dialect: wire.Foundry, api: wire.Anthropic, baseEnv: "ANTHROPIC_FOUNDRY_BASE_URL",
		keyEnv: []string{"ANTHROPIC_FOUNDRY_API_KEY"}, usual: "claude-sonnet-5-5",
	},
	{
		dialect: wire.Bedrock, api: wire.Anthropic, baseEnv: "ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
		keyEnv: []string{"AWS_BEARER_TOKEN_BEDROCK"}, usual: "anthropic.claude-sonnet-5-5",
	},
	{
		dialect: wire.Vertex, api: wire.Anthropic, baseEnv: "ANTHROPIC_VERTEX_BASE_URL",
		keyCommand: "gcloud auth application-default print-access-token", usual: "claude-sonnet-5-5",
	},
	{dialect: wire.Ollama, api: wire.Chat, baseEnv: ollamaEnv},
}

// ollamaBase reads OLLAMA_HOST as Ollama's own client does: the scheme, the host and the port are each optional.
func ollamaBase(value string) string {
	scheme, rest, hasScheme := strings.Cut(strings.Trim(value, "\"' \t\r\n"), "://")
	port := ""
	if !hasScheme {
		scheme, rest, port = "http", scheme, ollamaPort
	}
	host, path, _ := strings.Cut(rest, "/")
	if onlyHost, onlyPort, err := net.SplitHostPort(host); err == nil {
		host, port = onlyHost, onlyPort
	}
	switch host = strings.Trim(host, "[]"); {
	case host == "ollama.com" && !hasScheme:
		scheme, port = "https", ""
	case host == "" || host == "0.0.0.0": // The variable also tells the server where to listen.
		host = "127.0.0.1"
	case host == "::":
		host = "::1"
	}
	address := strings.TrimSuffix(net.JoinHostPort(host, port), ":")
	return strings.TrimSuffix(strings.TrimRight(scheme+"://"+address+"/"+path, "/"), "/v1") + "/v1"
}
