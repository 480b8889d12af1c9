// Package wire translates between the model package and the APIs that services speak. It opens no connection.
//
// A [Target] is one model at one service. An [Encoder] makes a request's body, after history.go has put the
// conversation into a form that every service accepts. [Target.Events] splits the response, and a [Decoder] builds
// the reply from the events. A failure becomes an [Error], whose [Kind] says what to do about it, and whose
// [Error.Blames] names the optional parameters that it may be about.
package wire

import (
	"encoding/base64"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/provider/internal/catalog"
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
