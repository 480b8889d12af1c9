// Package discover asks a model server what it is, which models it serves, and with what windows.
package discover

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"kcode.invalid/kcode.git/core/provider/internal/catalog"
)

// Kind is the program that a server has shown itself to be.
type Kind int

// The kinds.
const (
	Other Kind = iota
	Ollama
	LlamaCpp
)

// Server is what a server said of itself.
type Server struct {
	Kind   Kind
	Models []Model
}

// Model is one of a server's models. Zero means that the server did not say.
type Model struct {
	ID                string
	Window, MaxOutput int
	// Prices is set by a router that publishes them.
	Prices *catalog.Prices
	// Free says that the model runs on the server itself, and that the server is one that charges nothing.
	Free bool
	// NoChat marks a model that holds no conversation, such as one for embeddings.
	NoChat bool

	// The rest is Ollama's. It describes each model in a request of its own, and Undescribed marks one
	// for which that request was not made.
	Undescribed     bool
	NoTools, Thinks bool
	// LoadedWindow is the window that the model is loaded with now, or else that its Modelfile sets.
	LoadedWindow int
}

// Find returns the model with that id, or nil. s may be nil.
func (s *Server) Find(id string) *Model {
	if s == nil {
		return nil
	}
	if s.Kind == Ollama {
		id = ollamaID(id)
	}
	for i := range s.Models {
		if strings.EqualFold(s.Models[i].ID, id) {
			return &s.Models[i]
		}
	}
	if s.Kind == LlamaCpp && len(s.Models) == 1 { // It answers to any name.
		return &s.Models[0]
	}
	return nil
}

// Fetch returns the body of the answer to a GET of a path, or to a POST if there is a body to send.
// The path follows the server's root, which is its base URL without a final /v1.
type Fetch func(ctx context.Context, path string, body []byte) ([]byte, error)

// ErrNoList is returned when a server answers, but not with a list of models.
var ErrNoList = errors.New("the answer is not a list of models")

// entry is the union of the ways in which compatible servers describe a model.
type entry struct {
	ID, Type string
	Owner    string `json:"owned_by"`
	Meta     struct {
		Window int `json:"n_ctx"`
	} // llama.cpp
	ModelLen      int `json:"max_model_len"`         // vLLM, SGLang
	Loaded        int `json:"loaded_context_length"` // LM Studio
	ContextLength int `json:"context_length"`        // OpenRouter, Together, Kimi
	ContextWindow int `json:"context_window"`        // Groq, Vercel
	MaxContext    int `json:"max_context_length"`    // Mistral, LM Studio
	MaxInput      int `json:"max_input_tokens"`      // Anthropic, LiteLLM
	MaxOutput     int `json:"max_output_tokens"`
	MaxCompletion int `json:"max_completion_tokens"`
	Pricing       struct {
		Prompt, Completion string
		CacheRead          string `json:"input_cache_read"`
		CacheWrite         string `json:"input_cache_write"`
	}
}

// Compatible asks a server for the list at path, which is in OpenAI's form or Anthropic's. If the server
// turns out to be Ollama, only is as for [AskOllama].
func Compatible(ctx context.Context, fetch Fetch, path, only string) (*Server, error) {
	entries, err := list(ctx, fetch, path)
	if err != nil {
		return nil, err
	}
	if len(entries) > 0 && entries[0].Owner == "organization_owner" { // LM Studio has the windows in a list of its own.
		if detailed, err := list(ctx, fetch, "/api/v0/models"); err == nil {
			entries = detailed
		}
	}
	server := &Server{}
	if len(entries) > 0 && entries[0].Owner == "llamacpp" {
		server.Kind = LlamaCpp
	}
	for _, e := range entries {
		if legalID(e.ID) {
			server.Models = append(server.Models, e.model(server.Kind))
		}
	}
	hasWindow := func(m Model) bool { return m.Window > 0 }
	switch {
	case slices.ContainsFunc(server.Models, hasWindow):
	case server.Kind == LlamaCpp && len(server.Models) == 1:
		server.Models[0].Window = llamaWindow(ctx, fetch)
	case server.Kind == Other:
		if ollama, err := AskOllama(ctx, fetch, only); err == nil && len(ollama.Models) > 0 {
			return ollama, nil
		}
	}
	return server, nil
}

func list(ctx context.Context, fetch Fetch, path string) ([]entry, error) {
	data, err := fetch(ctx, path, nil)
	if err != nil {
		return nil, err
	}
	// A field of an unexpected type is passed over, so the errors say nothing that a nil list does not.
	var wrapped struct{ Data []entry }
	_ = json.Unmarshal(data, &wrapped)
	if wrapped.Data == nil {
		_ = json.Unmarshal(data, &wrapped.Data) // Together sends the list bare.
	}
	if wrapped.Data == nil {
		return nil, ErrNoList
	}
	return wrapped.Data, nil
}

// legalID keeps a name that would drive a terminal, or fill it, out of every list.
func legalID(id string) bool {
	const longest = 512
	return id != "" && len(id) <= longest && !strings.ContainsFunc(id, func(r rune) bool { return !unicode.IsPrint(r) })
}

func (e entry) model(kind Kind) Model {
	window := cmp.Or(e.Meta.Window, e.ModelLen, e.Loaded, e.ContextLength, e.ContextWindow, e.MaxContext, e.MaxInput)
	m := Model{
		ID:        e.ID,
		Window:    max(window, 0),
		MaxOutput: max(cmp.Or(e.MaxOutput, e.MaxCompletion), 0),
		Free:      kind == LlamaCpp,
		NoChat:    strings.Contains(e.Type, "embed") || strings.Contains(strings.ToLower(e.ID), "embed"),
	}
	input, hasInput := perMillion(e.Pricing.Prompt)
	output, hasOutput := perMillion(e.Pricing.Completion)
	if hasInput && hasOutput {
		m.Prices = &catalog.Prices{Input: input, Output: output}
		m.Prices.CacheRead, _ = perMillion(e.Pricing.CacheRead)
		m.Prices.CacheWrite, _ = perMillion(e.Pricing.CacheWrite)
	}
	return m
}

// perMillion reads the price of one token. A router gives -1 for a price that depends on its choice.
func perMillion(perToken string) (float64, bool) {
	price, err := strconv.ParseFloat(perToken+"e6", 64)
	if err != nil || price < 0 {
		return 0, false
	}
	return price, true
}

// llamaWindow returns the window of an older llama.cpp, whose list has only the one that the model was trained with.
func llamaWindow(ctx context.Context, fetch Fetch) int {
	var props struct {
		Defaults struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
	}
	if data, err := fetch(ctx, "/props", nil); err == nil {
		_ = json.Unmarshal(data, &props) // The window stays unknown.
	}
	return max(props.Defaults.Window, 0)
}
