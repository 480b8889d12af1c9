package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/provider/internal/catalog"
	"kcode.invalid/kcode.git/core/provider/internal/discover"
	"kcode.invalid/kcode.git/core/provider/internal/wire"
)

const (
	// askTimeout bounds the questions to one server. Ollama gets longer, as it reads each model's file.
	askTimeout       = 3 * time.Second
	askOllamaTimeout = 20 * time.Second
	// fresh is how long a list is shown to a user before its server is asked again.
	fresh   = 2 * time.Second
	maxList = 16 << 20
)

// discovery holds what a service's server has said of itself.
type discovery struct {
	// turn is held while the server is asked, so that requests which start together ask once.
	turn chan struct{}
	last atomic.Pointer[answer]
}

// answer is never changed once stored.
type answer struct {
	server *discover.Server // nil if it gave no list
	err    error
	at     time.Time
	// described holds the ids that the server was asked about, with "" for all.
	described []string
}

func (s *service) server() *discover.Server {
	if last := s.discovery.last.Load(); last != nil {
		return last.server
	}
	return nil
}

func (s *service) isOllama() bool {
	server := s.server()
	return server != nil && server.Kind == discover.Ollama
}

// listed returns the models that are worth showing from a compatible server's list.
func (s *service) listed() []discover.Model {
	server := s.server()
	if server == nil || !s.compatible {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(server.Models), func(m discover.Model) bool { return m.NoChat })
}

// answered reports whether the server has said all that it will about a model.
func (s *service) answered(id string) bool {
	last := s.discovery.last.Load()
	switch {
	case last == nil:
		return false
	case last.server == nil:
		return lasting(last.err) || s.dialect != wire.Ollama && time.Since(last.at) < time.Minute
	case last.server.Kind == discover.Ollama:
		m := last.server.Find(id)
		return m != nil && !m.Undescribed || m == nil && slices.Contains(last.described, id) && time.Since(last.at) < fresh
	}
	return true
}

// lasting reports whether a server that gave no list would give none later either. One that is still
// starting refuses the connection, or answers 502 or more.
func lasting(err error) bool {
	refusal, refused := errors.AsType[*wire.Error](err)
	return refused && refusal.Status < http.StatusBadGateway || errors.Is(err, discover.ErrNoList)
}

// worthAsking reports whether a model's server may know more about it than kcode does.
func (d *Directory) worthAsking(s *service, id string) bool {
	router := s.dialect == wire.OpenRouter && catalog.Lookup(id).Prices.Input == 0
	return (s.compatible || router) && !s.answered(id)
}

// Discover asks every local and compatible server for its models, side by side, so that [Directory.Models]
// lists them. The error names those in the settings that gave no list. That no Ollama is running is no error.
// It is for kcode's own modules, and may change in any release.
func (d *Directory) Discover(ctx context.Context) error {
	errs := make([]error, len(d.services))
	var group sync.WaitGroup
	for i, s := range d.services {
		group.Go(func() {
			if err := d.refresh(ctx, s); err != nil && s.configured && !lasting(err) {
				errs[i] = fmt.Errorf("%s did not list its models: %s", s.name, s.redact(err.Error(), ""))
			}
		})
	}
	group.Wait()
	return errors.Join(errs...)
}

// refresh asks a compatible server about all of its models, unless it has just been asked.
func (d *Directory) refresh(ctx context.Context, s *service) error {
	if !s.compatible || d.ready(s) != nil {
		return nil
	}
	return d.askUnless(ctx, s, "", func(last *answer) bool { return slices.Contains(last.described, "") && time.Since(last.at) < fresh })
}

// ask asks a server about one model, unless it has answered.
func (d *Directory) ask(ctx context.Context, s *service, id string) error {
	return d.askUnless(ctx, s, id, func(*answer) bool { return s.answered(id) })
}

// askOllama fails if a server that should be Ollama cannot be reached. A request must not go on to it
// through the compatible API, where a long prompt is cut without a word.
func (d *Directory) askOllama(ctx context.Context, s *service, id string) error {
	err := d.ask(ctx, s, id)
	if err == nil || lasting(err) {
		return nil
	}
	message := fmt.Sprintf("%s/%s: %v; start Ollama with `ollama serve`, or set %s to where it runs", s.name, id, err, ollamaEnv)
	return &failure{message: s.redact(message, ""), remedy: model.ErrUnavailable}
}

func (d *Directory) askUnless(ctx context.Context, s *service, id string, enough func(last *answer) bool) error {
	select {
	case s.discovery.turn <- struct{}{}:
		defer func() { <-s.discovery.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	last := s.discovery.last.Load()
	if last != nil && enough(last) {
		return last.err
	}
	c, err := d.key(ctx, s)
	if err != nil {
		return err
	}
	server, err := s.list(ctx, c, id)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	next := &answer{server: server, err: err, at: time.Now(), described: []string{id}}
	if last != nil && last.server != nil {
		if server == nil { // A server that is down for a moment has not become another.
			return err
		}
		keepDescriptions(server, last.server)
	}
	s.discovery.last.Store(next)
	return err
}

// keepDescriptions fills in the models that were described only in an earlier answer.
func keepDescriptions(server, earlier *discover.Server) {
	for i, m := range server.Models {
		if old := earlier.Find(m.ID); m.Undescribed && old != nil {
			server.Models[i] = *old
		}
	}
}

// list asks the server. If it is Ollama and only is set, only that model is described.
func (s *service) list(ctx context.Context, c credential, only string) (*discover.Server, error) {
	fetch := func(ctx context.Context, path string, body []byte) ([]byte, error) {
		timeout := askTimeout
		if path == "/api/show" {
			timeout = askOllamaTimeout
		}
		ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("none came within %s", timeout))
		defer cancel()
		resp, err := s.send(ctx, endpoint{s.api, s.dialect, joinPath(s.root(), path)}, c, body, "application/json")
		if err != nil {
			return nil, err
		}
		defer resp.Body.Close()
		data, err := io.ReadAll(io.LimitReader(resp.Body, maxList))
		if resp.StatusCode != http.StatusOK {
			return nil, &wire.Error{Status: resp.StatusCode}
		}
		return data, err
	}
	var server *discover.Server
	var err error
	if s.dialect == wire.Ollama {
		server, err = discover.AskOllama(ctx, fetch, only)
	} else if s.api == wire.Anthropic || strings.HasSuffix(s.url.Path, "/v1") {
		server, err = discover.Compatible(ctx, fetch, "/v1/models", only)
	} else {
		server, err = discover.Compatible(ctx, fetch, "/models", only)
	}
	if err == nil && s.url.Hostname() == "ollama.com" { // It answers as Ollama does, and is paid for.
		for i := range server.Models {
			server.Models[i].Free = false
		}
	}
	return server, err
}
