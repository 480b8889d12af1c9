// Package wire translates between the model package and the three APIs that services speak.
// It does no I/O.
package wire

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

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
)

// Target is a model at a service.
type Target struct {
	API     API
	Dialect Dialect
	// Name is PROVIDER/MODEL, and ID is MODEL.
	Name, ID string
	Model    catalog.Model
	// Refused holds the options that requests do without.
	Refused Option
}

// Encode returns the body of a streaming request. The same input gives the same bytes, and a longer
// conversation changes nothing in the earlier part but the cache marks.
func (t Target) Encode(req *model.Request) ([]byte, error) {
	r := *req
	r.Messages = t.history(req.Messages)
	if r.MaxTokens <= 0 || r.MaxTokens > t.Model.MaxOutput {
		r.MaxTokens = t.Model.MaxOutput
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
	var body any
	switch t.API {
	case Anthropic:
		body = t.anthropicBody(&r)
	case Responses:
		body = t.responsesBody(&r)
	default:
		body = t.chatBody(&r)
	}
	data, err := marshal(body)
	if err != nil {
		return nil, fmt.Errorf("encoding the request: %w", err)
	}
	return data, nil
}

// enforcesSchema reports whether the service can be given the reply's schema as a parameter.
// Compatible servers hold every reply to it, which leaves the model no way to call a tool.
func (t Target) enforcesSchema(req *model.Request) bool {
	return t.uses(Schema) && (t.API != Chat || t.Dialect == OpenAI || len(req.Tools) == 0 && t.Dialect != DeepSeek)
}

// object is for the small, rare parts of a body. Its keys are written in sorted order.
type object = map[string]any

// marshal leaves <, > and & as they are: some of this JSON is read by a model.
func marshal(v any) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), err
}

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
