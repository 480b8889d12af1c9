package acp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tools/internal/wiring"
)

// NewSession stores nothing and waits for no MCP server, since editors open sessions freely.
func (s *server) NewSession(ctx context.Context, req sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	c, err := s.open(ctx, req.Cwd, req.McpServers, "")
	if err != nil {
		return sdk.NewSessionResponse{}, failure(err)
	}
	modes, options := c.announceAfterReply(ctx)
	return sdk.NewSessionResponse{SessionId: c.id, Modes: modes, ConfigOptions: options}, nil
}

// LoadSession replays the conversation before it replies.
func (s *server) LoadSession(ctx context.Context, req sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	c, err := s.reopen(ctx, req.Cwd, req.McpServers, req.SessionId)
	if err != nil {
		return sdk.LoadSessionResponse{}, failure(err)
	}
	c.replay(ctx)
	modes, options := c.announceAfterReply(ctx)
	return sdk.LoadSessionResponse{Modes: modes, ConfigOptions: options}, nil
}

// ResumeSession is LoadSession for an editor that still shows the conversation.
func (s *server) ResumeSession(ctx context.Context, req sdk.ResumeSessionRequest) (sdk.ResumeSessionResponse, error) {
	c, err := s.reopen(ctx, req.Cwd, req.McpServers, req.SessionId)
	if err != nil {
		return sdk.ResumeSessionResponse{}, failure(err)
	}
	modes, options := c.announceAfterReply(ctx)
	return sdk.ResumeSessionResponse{Modes: modes, ConfigOptions: options}, nil
}

func (s *server) reopen(ctx context.Context, cwd string, servers []sdk.McpServer, id sdk.SessionId) (*conversation, error) {
	if id == "" {
		return nil, invalid("sessionId is empty")
	}
	c, err := s.open(ctx, cwd, servers, id)
	if errors.Is(err, sessionlog.ErrInUse) {
		err = fmt.Errorf("the session is open in another kcode; close it there first (%w)", err)
	}
	return c, err
}

// open returns the conversation for a stored session, or for a new one if id is empty.
func (s *server) open(ctx context.Context, cwd string, servers []sdk.McpServer, id sdk.SessionId) (*conversation, error) {
	s.opening.Lock()
	defer s.opening.Unlock()
	w, err := s.workspaceFor(cwd, servers)
	if err != nil {
		return nil, err
	}
	if c, err := s.conversation(id); err == nil {
		if c.workspace == w {
			return c, nil
		}
		if err := s.close(c); err != nil { // the editor's servers have changed
			return nil, errors.Join(err, w.closeIfUnused())
		}
	}
	if c := w.showing(string(id)); c != nil {
		return nil, invalid("the thread of the session %s has gone on in this one; use that thread, or close it first", c.id)
	}
	session, err := w.openSession(ctx, id)
	if err != nil {
		return nil, errors.Join(err, w.closeIfUnused())
	}
	c := newConversation(w, session)
	s.mu.Lock()
	s.conversations[c.id] = c
	s.mu.Unlock()
	w.mu.Lock()
	w.shown[session.ID()] = c
	w.mu.Unlock()
	w.listening.Do(func() {
		w.host.Listen(w.route)
		go w.discoverModels()
	})
	return c, nil
}

func (w *workspace) openSession(ctx context.Context, id sdk.SessionId) (*core.Session, error) {
	if id != "" {
		if err := checkStored(w.host.Store(), id); err != nil {
			return nil, err
		}
	} else if len(w.host.Project().Pending()) == 0 { // settings that are still to be trusted might name a model
		if err := missingKey(ctx, w.host.Providers()); err != nil {
			return nil, err
		}
	}
	return w.agent.OpenSession(ctx, wiring.SessionChoice{ID: string(id)})
}

// checkStored takes only a whole ID, where the store would also take the start of one, or a title.
func checkStored(store sessionlog.Store, id sdk.SessionId) error {
	whole, err := store.Find(string(id))
	if err == nil && whole != string(id) {
		return fmt.Errorf("%w: %s", sessionlog.ErrNotFound, id)
	}
	return err
}

func (s *server) conversation(id sdk.SessionId) (*conversation, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.conversations[id]; c != nil {
		return c, nil
	}
	return nil, sdk.NewRequestError(codeNotFound, fmt.Sprintf("the session %q is not open; load it, or start a new one", id), nil)
}

// close ends a conversation's turn and frees its session. The caller holds s.opening.
func (s *server) close(c *conversation) error {
	s.mu.Lock()
	delete(s.conversations, c.id)
	s.mu.Unlock()
	c.end()
	err := c.session().Close()
	w := c.workspace
	w.mu.Lock()
	maps.DeleteFunc(w.shown, func(_ string, shownBy *conversation) bool { return shownBy == c })
	w.mu.Unlock()
	return errors.Join(err, w.closeIfUnused())
}

// CloseSession frees a session for the terminal, or for another editor.
func (s *server) CloseSession(_ context.Context, req sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	s.opening.Lock()
	defer s.opening.Unlock()
	c, err := s.conversation(req.SessionId)
	if err == nil {
		err = s.close(c)
	}
	return sdk.CloseSessionResponse{}, failure(err)
}

// DeleteSession looks in the projects that the editor has named. A session that is gone already is no error.
func (s *server) DeleteSession(_ context.Context, req sdk.DeleteSessionRequest) (sdk.DeleteSessionResponse, error) {
	s.opening.Lock()
	defer s.opening.Unlock()
	if c, err := s.conversation(req.SessionId); err == nil {
		if err := s.close(c); err != nil {
			return sdk.DeleteSessionResponse{}, failure(err)
		}
	}
	return sdk.DeleteSessionResponse{}, failure(s.deleteStored(req.SessionId))
}

// deleteStored tries each project, since every store finds a session by its whole ID, and only its own deletes it.
func (s *server) deleteStored(id sdk.SessionId) (err error) {
	for _, p := range s.knownProjects() {
		store := core.Sessions(p)
		if checkStored(store, id) != nil {
			continue
		}
		if err = store.Delete(string(id)); err == nil || errors.Is(err, sessionlog.ErrInUse) {
			break
		}
	}
	return err
}

// knownProjects returns the projects that the editor has named and the one that kcode started in, each
// once, by a folder in it.
func (s *server) knownProjects() map[string]*project.Project {
	s.mu.Lock()
	folders := maps.Clone(s.folders)
	s.mu.Unlock()
	projects, seen := map[string]*project.Project{}, map[string]bool{}
	for _, cwd := range slices.Sorted(maps.Keys(folders)) {
		if p := folders[cwd]; !seen[p.Root] {
			projects[cwd], seen[p.Root] = p, true
		}
	}
	if p, err := project.Find(s.setup.Dir, ""); err == nil && !seen[p.Root] {
		projects[p.Dir] = p
	}
	return projects
}

// ListSessions lists a folder's project, or else every known one, newest first and a page at a time.
func (s *server) ListSessions(_ context.Context, req sdk.ListSessionsRequest) (sdk.ListSessionsResponse, error) {
	const pageSize = 200
	projects := s.knownProjects()
	if req.Cwd != nil {
		p, err := s.projectIn(*req.Cwd)
		if err != nil {
			return sdk.ListSessionsResponse{}, err
		}
		projects = map[string]*project.Project{*req.Cwd: p}
	}
	sessions := []sdk.SessionInfo{}
	for cwd, p := range projects {
		infos, err := core.Sessions(p).List()
		if err != nil {
			return sdk.ListSessionsResponse{}, failure(err)
		}
		for _, info := range infos {
			sessions = append(sessions, sdk.SessionInfo{
				SessionId: sdk.SessionId(info.ID), Cwd: cwd, Title: new(plain.Line(info.Title)), UpdatedAt: new(timestamp(info.Updated)),
			})
		}
	}
	// The cursor is the last session's place in the order, so that a change between two pages repeats none.
	place := func(info sdk.SessionInfo) string { return *info.UpdatedAt + " " + string(info.SessionId) }
	slices.SortFunc(sessions, func(a, b sdk.SessionInfo) int { return strings.Compare(place(b), place(a)) })
	if req.Cursor != nil {
		when, _, _ := strings.Cut(*req.Cursor, " ")
		if _, err := time.Parse(time.RFC3339, when); err != nil {
			return sdk.ListSessionsResponse{}, invalid("the cursor %q is not one that kcode gave", *req.Cursor)
		}
		sessions = slices.DeleteFunc(sessions, func(info sdk.SessionInfo) bool { return place(info) >= *req.Cursor })
	}
	if len(sessions) > pageSize {
		return sdk.ListSessionsResponse{Sessions: sessions[:pageSize], NextCursor: new(place(sessions[pageSize-1]))}, nil
	}
	return sdk.ListSessionsResponse{Sessions: sessions}, nil
}

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }
