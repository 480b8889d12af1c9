package lsp

import (
	"context"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/internal/sandbox"
	"kcode.invalid/kcode.git/core/tool"
)

// maxShown is the most errors that the model is told of at once.
const maxShown = 20

// Attach reports the errors of the language servers that the settings or the extensions turn on. It starts
// none before a file of its language has changed.
func Attach(h *core.Host) { attach(h) }

func attach(h *core.Host) *manager {
	m := &manager{host: h, checkers: map[checkerKey]*checker{}, rounds: map[string]*round{}}
	h.Mount(&core.Extension{Name: "lsp", Builtin: true, Hooks: core.Hooks{
		ToolStart:   m.toolStarts,
		FileChange:  m.fileChanges,
		BeforeRound: m.report,
		Review:      m.review,
		SessionEnd:  m.forget,
	}})
	h.OnReload(func(context.Context) error {
		m.stopAll()
		return nil
	})
	h.OnClose(func() {
		m.stopAll()
		m.sandbox.Close()
	})
	return m
}

type manager struct {
	host    *core.Host
	sandbox sandbox.Sandbox

	mu       sync.Mutex
	checkers map[checkerKey]*checker
	// rounds holds, by session, what has happened since its last request.
	rounds map[string]*round
}

type checkerKey struct{ name, root string }

// round is what a session's calls may have changed.
type round struct {
	// before holds each announced file as it was.
	before map[string]change
	// unannounced is set once a call has run that changes files without saying which.
	unannounced bool
	// checked is set once the session has had changes checked, so that late results are for it. It outlasts the round.
	checked bool
}

// roundOf needs m.mu.
func (m *manager) roundOf(session string) *round {
	if m.rounds[session] == nil {
		m.rounds[session] = &round{before: map[string]change{}}
	}
	return m.rounds[session]
}

// forget also ends the servers of a worktree that no other session works in.
func (m *manager) forget(_ context.Context, s *core.Session) error {
	root, _ := s.Folders()
	inUse := root == m.host.Project().Root || slices.ContainsFunc(m.host.Live(), func(other *core.Session) bool {
		otherRoot, _ := other.Folders()
		return other != s && otherRoot == root
	})
	m.stop(func(c *checker) bool { return c.root == root && !inUse })
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.rounds, s.ID())
	return nil
}

func (m *manager) stopAll() { m.stop(func(*checker) bool { return true }) }

// stop ends the checkers that pick chooses, and waits for their servers.
func (m *manager) stop(pick func(*checker) bool) {
	var checkers []*checker
	m.mu.Lock()
	for key, c := range m.checkers {
		if pick(c) {
			checkers = append(checkers, c)
			delete(m.checkers, key)
		}
	}
	m.mu.Unlock()
	for _, c := range checkers {
		c.end()
	}
	for _, c := range checkers {
		<-c.ended
	}
}

// checkersIn returns a checkout's checkers. One that is new has looked at nothing and started nothing.
func (m *manager) checkersIn(root string) (checkers []*checker) {
	all := definitions(m.host)
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, d := range all {
		key := checkerKey{d.name, root}
		c := m.checkers[key]
		if c == nil || !reflect.DeepEqual(c.definition, d) { // a plugin may have been updated
			if c != nil {
				c.end()
			}
			c = newChecker(m.host.Context(), d, root, m.host.Environ())
			c.warn = func(format string, args ...any) { m.host.Warn(context.Background(), format, args...) }
			m.checkers[key] = c
			go c.run()
		}
		checkers = append(checkers, c)
	}
	return checkers
}

// toolStarts notes the state of the files before the round's first call that will not announce its changes.
func (m *manager) toolStarts(ctx context.Context, call tool.Call) error {
	runs := slices.ContainsFunc(call.Effects, func(e tool.Effect) bool { return e.Kind == tool.Exec })
	onlyReads := call.Environ != nil
	fromServer := len(call.Effects) == 0 && m.isServersTool(call.Name)
	unannounced := runs && !call.Confined && !onlyReads || fromServer
	if call.Session == "" || call.Caller == tool.ByUser || !unannounced {
		return nil
	}
	checkers := m.checkersIn(call.Root)
	if len(checkers) == 0 || !m.host.Project().Trusted() {
		return nil
	}
	m.mu.Lock()
	r := m.roundOf(call.Session)
	already, announced := r.unannounced, maps.Clone(r.before)
	r.unannounced = true
	m.mu.Unlock()
	if already {
		return nil
	}
	for _, c := range checkers {
		theirs := c.look(ctx)
		maps.DeleteFunc(theirs, func(path string, _ change) bool { return has(announced, path) })
		c.add(nil, theirs)
	}
	return nil
}

func has(changes map[string]change, path string) bool {
	_, ok := changes[path]
	return ok
}

// isServersTool reports whether a tool is an MCP server's, and may change files.
func (m *manager) isServersTool(name string) bool {
	t, _ := m.host.Tool(name)
	return strings.HasPrefix(t.Source, "mcp:") && !t.ReadOnly
}

// fileChanges keeps a file's text from before its first change in the round. It never stops a change.
func (m *manager) fileChanges(ctx context.Context, call tool.Call, fc core.FileChange) error {
	if call.Session == "" || call.Caller == tool.ByUser {
		return nil
	}
	all := definitions(m.host)
	if len(all) == 0 {
		return nil
	}
	if info, err := os.Lstat(fc.MovedFrom); err == nil && info.IsDir() { // its files are not announced one by one
		call.Effects, call.Confined = []tool.Effect{{Kind: tool.Exec}}, false
		return m.toolStarts(ctx, call)
	}
	for _, path := range []string{fc.Path, fc.MovedFrom} {
		_, inside := paths.Inside(call.Root, path)
		if !inside || !slices.ContainsFunc(all, func(d definition) bool { return d.watches(path) }) {
			continue
		}
		m.mu.Lock()
		r := m.roundOf(call.Session)
		if _, seen := r.before[path]; !seen {
			_, err := os.Lstat(path)
			r.before[path] = change{before: readText(path), created: err != nil}
		}
		m.mu.Unlock()
	}
	return nil
}

// report has the round's changes checked, and returns what the model should know.
func (m *manager) report(ctx context.Context, s *core.Session) (string, error) {
	m.mu.Lock()
	var r round
	if current := m.rounds[s.ID()]; current != nil {
		r = *current
		*current = round{before: map[string]change{}, checked: true}
	}
	m.mu.Unlock()
	if len(r.before) == 0 && !r.unannounced && !r.checked {
		return "", nil
	}
	root, _ := s.Folders()
	checkers := m.checkersIn(root)
	hidden := m.host.Hider(ctx)
	var submitted []*checker
	for _, c := range checkers {
		if m.submit(ctx, c, r, hidden) {
			submitted = append(submitted, c)
		}
	}
	var waiting sync.WaitGroup
	for _, c := range submitted {
		waiting.Go(func() { c.wait(ctx) })
	}
	waiting.Wait()
	news := map[string][]diagnostic{}
	for _, c := range checkers {
		if ctx.Err() == nil {
			maps.Copy(news, c.takeNews())
		}
	}
	maps.DeleteFunc(news, func(path string, _ []diagnostic) bool { return hidden(path) })
	return describe(s, news), nil
}

// review gives the model the errors of a slow check that ended while it wrote its last reply.
func (m *manager) review(ctx context.Context, s *core.Session, _ core.Review) (string, error) {
	return m.report(ctx, s)
}

// submit hands a checker the changes that concern it, and reports whether any are the agent's.
func (m *manager) submit(ctx context.Context, c *checker, r round, hidden func(string) bool) bool {
	ours := map[string]change{}
	for path, ch := range r.before {
		if c.definition.watches(path) {
			ch.after = readText(path)
			ours[path] = ch
		}
	}
	if len(ours) == 0 && !r.unannounced && !c.hasNews() {
		return false
	}
	var theirs map[string]change
	if m.host.Project().Trusted() {
		theirs = c.look(ctx)
	}
	maps.DeleteFunc(theirs, func(path string, _ change) bool { return has(ours, path) })
	if r.unannounced {
		maps.Copy(ours, theirs)
		theirs = nil
	}
	maps.DeleteFunc(ours, func(path string, ch change) bool {
		return ch.before != nil && sameText(ch.before, ch.after) || hidden(path)
	})
	// A change to go.mod alone starts no server.
	if !slices.ContainsFunc(slices.Collect(maps.Keys(ours)), c.definition.serves) && !c.isRunning() || !m.allow(ctx, c) {
		ours = nil
	}
	c.add(ours, theirs)
	return len(ours) > 0
}

// allow settles, once, how a checker starts its server. If it may not, the user is told why.
func (m *manager) allow(ctx context.Context, c *checker) bool {
	c.allowing.Do(func() {
		launch, err := m.launcher(ctx, c.definition, c.root)
		if err != nil {
			m.host.Warn(ctx, "the language server %q is not started: %v", c.definition.name, err)
			return
		}
		c.launch = func(ctx context.Context) (*client, error) {
			return start(ctx, c.life, launch, c.definition, c.root, m.host.Environ())
		}
	})
	return c.launch != nil
}
