package discover

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

type ollamaList struct {
	Models []struct {
		Name       string
		RemoteHost string `json:"remote_host"`
		Window     int    `json:"context_length"`
	}
}

// AskOllama lists an Ollama's models. To describe one the server reads its file, so if only is set,
// only that model is described.
func AskOllama(ctx context.Context, fetch Fetch, only string) (*Server, error) {
	data, err := fetch(ctx, "/api/tags", nil)
	if err != nil {
		return nil, err
	}
	var tags, running ollamaList
	if json.Unmarshal(data, &tags) != nil || tags.Models == nil {
		return nil, ErrNoList
	}
	server := &Server{Kind: Ollama}
	for _, tag := range tags.Models {
		if legalID(ollamaID(tag.Name)) {
			// A model with a remote host is relayed to Ollama's cloud.
			server.Models = append(server.Models, Model{ID: ollamaID(tag.Name), Free: tag.RemoteHost == "", Undescribed: true})
		}
	}

	const atOnce = 4
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i := range server.Models {
		if m := &server.Models[i]; only == "" || m == server.Find(only) {
			group.Go(func() error { return describe(ctx, fetch, m) })
		}
	}
	if data, err := fetch(ctx, "/api/ps", nil); err == nil {
		_ = json.Unmarshal(data, &running) // Without it, the model may be loaded once more than it had to be.
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, loaded := range running.Models {
		if m := server.Find(loaded.Name); m != nil {
			m.LoadedWindow = max(m.LoadedWindow, loaded.Window)
		}
	}
	return server, nil
}

func ollamaID(name string) string { return strings.TrimSuffix(name, ":latest") }

// describe fails only when ctx ends. One damaged model does not hide the others.
func describe(ctx context.Context, fetch Fetch, m *Model) error {
	question, _ := json.Marshal(map[string]string{"model": m.ID})
	data, err := fetch(ctx, "/api/show", question)
	m.Undescribed = false
	if err != nil {
		return ctx.Err()
	}
	var shown struct {
		Parameters   string
		Capabilities []string
		Info         map[string]any `json:"model_info"`
	}
	_ = json.Unmarshal(data, &shown) // What cannot be read stays unknown.
	architecture, _ := shown.Info["general.architecture"].(string)
	if window, _ := shown.Info[architecture+".context_length"].(float64); window > 0 && window < 1<<31 {
		m.Window = int(window)
	}
	if can := shown.Capabilities; len(can) > 0 { // Older servers do not say.
		m.NoChat, m.NoTools, m.Thinks = !slices.Contains(can, "completion"), !slices.Contains(can, "tools"), slices.Contains(can, "thinking")
	}
	for line := range strings.Lines(shown.Parameters) {
		name, value, _ := strings.Cut(line, " ")
		count, _ := strconv.Atoi(strings.TrimSpace(value))
		switch name {
		case "num_ctx":
			m.LoadedWindow = max(count, 0)
		case "num_predict":
			m.MaxOutput = max(count, 0)
		}
	}
	return nil
}
