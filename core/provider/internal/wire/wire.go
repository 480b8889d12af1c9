// Package wire translates between the model package and the APIs that services speak. It opens no connection.
//
// A [Target] is one model at one service. [Target.Encode] makes a request's body, after history.go has put the
// conversation into a form that every service accepts. [Target.Events] splits the response, and a [Decoder] builds
// the reply from the events. A failure becomes an [Error], whose [Kind] says what to do about it, and whose
// [Error.Blames] names the optional parameters that it may be about.
package wire

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/provider/internal/catalog"
	"kcode.invalid/kcode.git/core/support/rawjson"
)

// API is a protocol, by its name in the settings.
type API string

// The protocols.
const (
	Anthropic API = "anthropic"
	Responses API = "openai-responses"
	Chat      API = "openai-chat"
	// OllamaChat is no setting: it is used for any server that has shown itself to be Ollama.
	OllamaChat API = "ollama"
)

// Path returns what follows a service's base URL, or "" for an unknown API.
func (a API) Path() string {
	switch a {
	case Anthropic:
		return "/v1/messages"
	case Responses:
		return "/responses"
	case Chat:
		return "/chat/completions"
	case OllamaChat:
		return "/api/chat"
	}
	return ""
}

// Dialect names a service whose use of its API has peculiarities. The zero value sends what nearly
// every compatible server accepts.
type Dialect string

// The dialects, named like the presets.
const (
	Claude     Dialect = "anthropic"
	OpenAI     Dialect = "openai"
	OpenRouter Dialect = "openrouter"
	DeepSeek   Dialect = "deepseek"
	Gemini     Dialect = "gemini"
	Ollama     Dialect = "ollama"
	Azure      Dialect = "azure"
	Foundry    Dialect = "foundry"
	Bedrock    Dialect = "bedrock"
	Vertex     Dialect = "vertex"
	// BedrockRuntime is Bedrock's older endpoint, which has the model in the path and frames of its own.
	BedrockRuntime Dialect = "bedrock-runtime"
)

// AnthropicVersion is the version of Anthropic's API that requests are written in.
const AnthropicVersion = "2023-06-01"

func (d Dialect) isOpenAI() bool { return d == OpenAI || d == Azure }

// Target is a model at a service.
type Target struct {
	API     API
	Dialect Dialect
	// Name is PROVIDER/MODEL, and ID is MODEL.
	Name, ID string
	Model    catalog.Model
	// Refused holds the options that requests do without.
	Refused Option
	// LoadWindow is the window, in tokens, that Ollama should load the model with. Zero leaves it to the server.
	LoadWindow int
}

// Encode returns the body of a streaming request. The same input gives the same bytes, and a longer
// conversation changes nothing in the earlier part but the cache marks.
func (t Target) Encode(req *model.Request) ([]byte, error) {
	r := *req
	r.Messages = t.history(req.Messages)
	if r.MaxTokens <= 0 || r.MaxTokens > t.Model.MaxOutput {
		r.MaxTokens = t.Model.MaxOutput
	}
	if r.Aside && len(r.Tools) == 0 { // No other request shares its beginning, so a cache mark would only cost.
		t.Refused |= Caching
	}
	if len(r.Tools) == 0 && !t.uses(NoTools) {
		r.Tools = toolsCalled(r.Messages)
	}
	if len(r.Schema) > 0 && !t.enforcesSchema(&r) {
		// A caller that has put it in a message keeps its system prompt, and with it the cache.
		if !slices.ContainsFunc(r.Messages, func(m model.Message) bool { return strings.Contains(m.Text(), string(r.Schema)) }) {
			r.System += "\n\nYour final reply must be JSON that fits this schema, and nothing else:\n" + string(r.Schema)
		}
		r.Schema = nil
	}
	var long rawjson.Long
	for _, m := range r.Messages { // history made copies
		for i, b := range m.Blocks {
			if m.Role != model.Assistant {
				m.Blocks[i].Text = long.Hold(b.Text)
			}
		}
	}
	var body any
	switch t.API {
	case Anthropic:
		body = t.anthropicBody(&r)
	case Responses:
		body = t.responsesBody(&r)
	case OllamaChat:
		body = t.ollamaBody(&r)
	default:
		body = t.chatBody(&r)
	}
	data, err := long.Marshal(body)
	if err != nil {
		return nil, fmt.Errorf("encoding the request: %w", err)
	}
	return data, nil
}

// enforcesSchema reports whether the service can be given the reply's schema as a parameter.
// Compatible servers hold every reply to it, which leaves the model no way to call a tool.
func (t Target) enforcesSchema(req *model.Request) bool {
	if t.API == Anthropic || t.API == Responses || t.Dialect.isOpenAI() {
		return t.uses(Schema)
	}
	return t.uses(Schema) && len(req.Tools) == 0 && t.Dialect != DeepSeek
}

// object is for the small, rare parts of a body. Its keys are written in sorted order.
type object = map[string]any

func dataURL(image model.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// resultText marks a failure in words, for the APIs that have no field for it.
func resultText(b model.Block) string {
	if b.IsError {
		return "Error: " + b.Text
	}
	return b.Text
}
