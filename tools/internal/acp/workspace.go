package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp"
	"kcode.invalid/kcode.git/tools/internal/wiring"
)

// workspace is the agent for one folder and one set of the editor's MCP servers.
type workspace struct {
	server *server
	key    string
	agent  *wiring.Agent
	host   *core.Host
	// listening starts with the first conversation, so that the warnings of start-up have somewhere to go.
	listening sync.Once

	// preparing guards prepared, which is set once the user has had the question of trust.
	preparing sync.Mutex
	prepared  bool

	mu sync.Mutex
	// shown maps the ID of each open session, and of each of their subagents, to the conversation that shows it.
	shown map[string]*conversation
}

// workspaceFor returns the workspace for a request, which it opens if need be. The caller holds
// s.opening, and calls closeIfUnused if it then adds no conversation.
func (s *server) workspaceFor(cwd string, given []sdk.McpServer) (*workspace, error) {
	if s.workspaces == nil {
		return nil, errors.New("kcode is ending")
	}
	p, err := s.projectIn(cwd)
	if err != nil {
		return nil, err
	}
	servers, err := mcpServers(given)
	if err != nil {
		return nil, err
	}
	key, _ := json.Marshal([]any{p.Dir, servers}) // strings always encode
	if w := s.workspaces[string(key)]; w != nil {
		return w, nil
	}
	setup := s.setup
	setup.Dir = p.Dir
	agent, err := setup.Open(s.life, &wiring.Options{Source: "acp", Watch: true, Servers: servers})
	if err != nil {
		return nil, err
	}
	w := &workspace{server: s, key: string(key), agent: agent, host: agent.Host, shown: map[string]*conversation{}}
	w.host.SetUI(w)
	w.host.Mount(&core.Extension{Name: "acp", Builtin: true, Hooks: core.Hooks{ToolStart: w.toolStarts}})
	s.workspaces[w.key] = w
	return w, nil
}

// projectIn returns the project of a folder that the editor names, and remembers it.
func (s *server) projectIn(cwd string) (*project.Project, error) {
	if !filepath.IsAbs(cwd) {
		return nil, invalid("cwd must be an absolute path, and %q is not", cwd)
	}
	p, err := project.Find(cwd, "")
	if err != nil {
		return nil, invalid("%v", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.folders[cwd] = p
	return p, nil
}

func mcpServers(given []sdk.McpServer) (servers []mcp.Server, err error) {
	remote := func(kind, name, url string, headers []sdk.HttpHeader) mcp.Server {
		s := mcp.Server{Name: name, Type: kind, URL: url, Headers: map[string]string{}}
		for _, header := range headers {
			s.Headers[header.Name] = header.Value
		}
		return s
	}
	for _, g := range given {
		switch {
		case g.Stdio != nil:
			s := mcp.Server{Name: g.Stdio.Name, Command: g.Stdio.Command, Args: g.Stdio.Args, Env: map[string]string{}}
			for _, variable := range g.Stdio.Env {
				s.Env[variable.Name] = variable.Value
			}
			servers = append(servers, s)
		case g.Http != nil:
			servers = append(servers, remote("http", g.Http.Name, g.Http.Url, g.Http.Headers))
		case g.Sse != nil:
			servers = append(servers, remote("sse", g.Sse.Name, g.Sse.Url, g.Sse.Headers))
		default:
			return nil, invalid("kcode reaches MCP servers over stdio, http and sse only")
		}
	}
	return servers, nil
}

// closeIfUnused closes a workspace that has no conversation. The caller holds server.opening.
func (w *workspace) closeIfUnused() error {
	if len(w.conversations()) > 0 {
		return nil
	}
	delete(w.server.workspaces, w.key)
	return w.host.Close()
}

func (s *server) closeAll() error {
	s.opening.Lock()
	defer s.opening.Unlock()
	errs := make(chan error, len(s.workspaces))
	for _, w := range s.workspaces {
		go func() { errs <- w.host.Close() }()
	}
	var err error
	for range s.workspaces {
		err = errors.Join(err, <-errs)
	}
	s.workspaces = nil
	return err
}

func (w *workspace) conversations() (all []*conversation) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for id, c := range w.shown {
		if id == c.session().ID() {
			all = append(all, c)
		}
	}
	return all
}

// showing returns the conversation that shows a session, or nil.
func (w *workspace) showing(session string) *conversation {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.shown[session]
}

// route hands an event to the conversation that it belongs to, or to all if it belongs to none.
func (w *workspace) route(e event.Event) {
	switch d := e.Data.(type) {
	case event.SessionOpenedData:
		w.mu.Lock()
		if c := w.shown[d.Parent]; c != nil {
			w.shown[e.Session] = c
		}
		w.mu.Unlock()
	case event.SessionClosedData:
		w.mu.Lock()
		if c := w.shown[e.Session]; c != nil && e.Session != c.session().ID() {
			delete(w.shown, e.Session)
		}
		w.mu.Unlock()
	case event.WarningData:
		w.server.log.Warn(d.Message)
		if strings.Contains(d.Message, "kcode trust") && d.Message == w.host.Project().Notice() {
			return // the first prompt asks instead
		}
	}
	if c := w.showing(e.Session); c != nil {
		c.show(e)
		return
	}
	switch e.Data.(type) {
	case event.WarningData, event.PluginNotifyData, event.MountedData:
		for _, c := range w.conversations() {
			c.show(e)
		}
	}
}

// discoverModels adds those of local and compatible servers to the editor's menu. It ends with the host.
func (w *workspace) discoverModels() {
	if err := w.host.Providers().Discover(w.host.Context()); err != nil {
		w.server.log.Info("not every server listed its models", "err", err)
	}
	for _, c := range w.conversations() {
		c.markStale()
	}
}

func (w *workspace) toolStarts(_ context.Context, call tool.Call) error {
	if c := w.showing(call.Session); c != nil {
		c.callRuns(call)
	}
	return nil
}

// prepare does what waits for the first prompt: an editor shows no question before it knows the
// session, and may open sessions that it never uses.
func (w *workspace) prepare(ctx context.Context, c *conversation) error {
	w.preparing.Lock()
	defer w.preparing.Unlock()
	if w.prepared {
		return nil
	}
	if err := w.askTrust(ctx, c); err != nil {
		return err
	}
	w.prepared = true
	w.agent.Automation.Listen()
	return nil
}

func (w *workspace) askTrust(ctx context.Context, c *conversation) error {
	p := w.host.Project()
	changes := p.Pending()
	if len(changes) == 0 {
		return nil
	}
	text := "These files can run programs on your machine and change what kcode allows. Trust them only if you trust their authors.\n"
	for _, change := range changes {
		text += fmt.Sprintf("\n- %s (%s)", plain.Code(change.Path), change.State)
	}
	choice, err := c.choose(ctx, "Trust "+plain.Line(p.Root)+"?", text, []sdk.PermissionOption{
		{Kind: sdk.PermissionOptionKindAllowOnce, Name: "Trust for now"},
		{Kind: sdk.PermissionOptionKindAllowAlways, Name: "Trust until they change"},
		{Kind: sdk.PermissionOptionKindRejectOnce, Name: "Go on without them"},
	})
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil || choice == 2:
		c.notice(sdk.NoticeSeverityWarning, p.Notice())
		return nil
	case !slices.Equal(changes, p.Pending()):
		return errors.New("the project's files changed while you were asked; send the prompt again")
	case choice == 0:
		p.TrustOnce()
	default:
		if err := p.Trust(); err != nil {
			return err
		}
	}
	_ = w.host.Ready(ctx) // a reload must not overlap start-up, whose error it replaces
	return w.host.Reload(ctx)
}
