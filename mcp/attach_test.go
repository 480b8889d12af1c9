package mcp_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp"
)

// user approves every call, and answers dialogs with a function.
type user struct {
	ask func(context.Context, core.Dialog) (core.Answer, error)
}

func (user) Approve(context.Context, core.Approval) (core.Verdict, error) { return core.Once, nil }

func (u user) Ask(ctx context.Context, d core.Dialog) (core.Answer, error) { return u.ask(ctx, d) }

type host struct {
	*core.Host
	pool  *mcp.Pool
	model *scripted.Provider

	mu     sync.Mutex
	warned []string
}

func write(t testing.TB, path, text string) string {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(text), 0o700))
	return path
}

// openHost returns a ready host whose user has these settings and servers.
func openHost(t testing.TB, settings string, servers ...mcp.Server) *host {
	t.Helper()
	p, err := project.Find(t.TempDir(), t.TempDir())
	check(t, err)
	write(t, filepath.Join(p.Home, "config.toml"), settings)
	file, _ := mcp.ConfigFiles(p)
	for _, s := range servers {
		check(t, mcp.AddServer(file, s))
	}
	h := &host{model: scripted.New()}
	h.Host, err = core.Open(t.Context(), &core.Options{Project: p, Provider: h.model, Environ: []string{"PATH=" + os.Getenv("PATH"), "ANTHROPIC_API_KEY=hush"}})
	check(t, err)
	t.Cleanup(func() { h.Close() })
	h.Listen(func(e event.Event) {
		if e.Kind == event.Warning {
			h.mu.Lock()
			defer h.mu.Unlock()
			h.warned = append(h.warned, e.Fields().String("message"))
		}
	})
	h.pool = mcp.Attach(h.Host)
	check(t, h.Ready(t.Context()))
	return h
}

func (h *host) warnings() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.warned)
}

func (h *host) try(ctx context.Context, name, args string) (core.Output, error) {
	for _, c := range h.Commands() {
		if c.Name == name {
			return c.Run(ctx, nil, args)
		}
	}
	return core.Output{}, os.ErrNotExist
}

func (h *host) command(t testing.TB, name, args string) core.Output {
	t.Helper()
	out, err := h.try(t.Context(), name, args)
	check(t, err)
	return out
}

func (h *host) turn(t testing.TB, text string, steps ...scripted.Step) model.Request {
	t.Helper()
	h.model.Add(append(steps, scripted.Say("Done."))...)
	s, err := h.Active()
	check(t, err)
	_, err = s.Submit(t.Context(), core.Input{Text: text})
	check(t, err)
	requests := h.model.Requests()
	return requests[len(requests)-1]
}

func (h *host) has(name string) bool { return slices.Contains(strings.Fields(names(h.Tools())), name) }

func TestModelUsesToolsResourcesAndInstructions(t *testing.T) {
	t.Parallel()
	h := openHost(t, `permissions.allow = ["up.*"]`, faked(t, "up", "plain"))
	req := h.turn(t, "go", scripted.Call("up__echo", big), scripted.Call("up__read_resource", `{}`), scripted.Call("up__read_resource", `{"uri":"note://1"}`))
	equal(t, req.Messages[2].Text(), big)
	equal(t, req.Messages[4].Text(), "note://1\tFirst note\n")
	equal(t, req.Messages[6].Text(), "Buy milk.")
	equal(t, strings.Count(req.System, "Echo before you crash."), 1)
}

func TestOddToolsReachTheModelInLegalForm(t *testing.T) {
	t.Parallel()
	server := faked(t, "up", "odd")
	h := openHost(t, `permissions.mode = "bypass"`, server)
	var calls []scripted.Step
	for _, spec := range h.turn(t, "look").Tools {
		if strings.HasPrefix(spec.Name, "up_") {
			equal(t, len(spec.Name) <= 64 && !strings.ContainsAny(spec.Name, "./") && !strings.Contains(string(spec.Schema), "anyOf"), true)
			calls = append(calls, scripted.Call(spec.Name, "{}"))
		}
	}
	h.turn(t, "use them", calls...)
	contains(t, journalOf(server), "call a.b/c", "call either", "call "+strings.Repeat("long", 18))
	contains(t, h.warnings(), "2 tools are left out")
	contains(t, h.command(t, "mcp", "up").Text, "Left out: `typo:")
}

func TestHintSkipsTheQuestionOnlyIfBelieved(t *testing.T) {
	t.Parallel()
	h := openHost(t, `mcp.trust_read_only = ["a"]`, faked(t, "a", "plain"), faked(t, "b", "plain"))
	for name, denied := range map[string]bool{"a.echo": false, "a.read_resource": false, "a.env": true, "b.echo": true, "b.read_resource": true} {
		if got := h.Call(t.Context(), tool.Call{Name: name}); got.Denied != denied {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestProviderKeyReachesAServerOnlyByName(t *testing.T) {
	t.Parallel()
	server := faked(t, "up", "plain")
	server.Env["GIVEN"] = "${ANTHROPIC_API_KEY}"
	h := openHost(t, `mcp.inherit_env = ["*"]`, server)
	text := call(t, h.pool, "up.env", "{}").Text
	contains(t, text, "GIVEN=hush")
	equal(t, strings.Count(text, "hush"), 1)
}

func TestPromptsAreCommands(t *testing.T) {
	t.Parallel()
	h := openHost(t, "", faked(t, "up", "plain"))
	equal(t, h.turn(t, `/up.review "my file.go" what's slow`).Messages[0].Text(), `Review {"file":"my file.go","focus":"what's slow"}`)
	equal(t, h.command(t, "up.review", `focus="a b" x.go`).Prompt.Text, `Review {"file":"x.go","focus":"a b"}`)
	_, err := h.try(t.Context(), "up.review", "")
	contains(t, err, "/up.review FILE [FOCUS]")
	h.SetUI(user{takeDefaults})
	equal(t, h.command(t, "up.review", "").Prompt.Text, `Review {"file":"Ada"}`)
}

func TestFaultIsReportedOnceAndShownByTheCommand(t *testing.T) {
	t.Parallel()
	bad, good := faked(t, "bad", "dies"), faked(t, "good", "plain")
	h := openHost(t, `mcp.reconnect.initial_delay = "5ms"`, bad, good)
	eventually(t, "it has been retried", func() bool { return strings.Count(journalOf(bad), "pid") > 2 })
	equal(t, len(h.warnings()), 1)
	contains(t, h.warnings(), `"bad"`, bad.Command, "TOKEN is not set", "bad.log")
	contains(t, h.command(t, "mcp", "").Text, "| `bad` | unavailable |", "| `good` | ready | 10 tools, 1 prompt, resources |", h.Project().StateDir())
	contains(t, h.command(t, "mcp", "reconnect good").Text, "is connected")
	equal(t, strings.Count(journalOf(good), "pid"), 2)
	for args, want := range map[string]string{"reconnect bad": "exit status 3", "reconnect": "name a server", "goof": "bad, good"} {
		_, err := h.try(t.Context(), "mcp", args)
		contains(t, err, want)
	}
}

func TestReloadFollowsFilesTrustAndPolicy(t *testing.T) {
	t.Parallel()
	kept, theirs := faked(t, "kept", "plain"), faked(t, "theirs", "plain")
	h := openHost(t, "", kept, faked(t, "dropped", "plain"))
	mine, shared := mcp.ConfigFiles(h.Project())
	check(t, mcp.AddServer(shared, theirs))
	_, err := mcp.RemoveServer(mine, "dropped")
	check(t, err)
	check(t, h.Reload(t.Context()))
	equal(t, h.has("dropped.echo"), false)
	equal(t, journalOf(theirs), "")

	check(t, h.Project().Trust())
	check(t, h.Reload(t.Context()))
	equal(t, h.has("theirs.echo"), true)
	equal(t, strings.Count(journalOf(kept), "pid"), 1)

	policy := write(t, filepath.Join(h.Project().Home, "policy.toml"), `mcp.allow = ["k*"]`)
	check(t, h.Reload(t.Context()))
	equal(t, h.has("theirs.echo"), false)
	equal(t, h.has("kept.echo"), true)
	contains(t, h.warnings(), "policy.toml")
	contains(t, h.pool.Reconnect(t.Context(), "theirs"), "policy.toml")
	equal(t, strings.Count(h.pool.Reconnect(t.Context(), "theirs").Error(), `"theirs"`), 1)

	write(t, policy, "[mcp")
	check(t, h.Reload(t.Context()))
	equal(t, h.has("kept.echo"), false)
}

func TestReconnectReadsTheEntryAgain(t *testing.T) {
	t.Parallel()
	h := openHost(t, "", faked(t, "up", "dies"))
	mine, shared := mcp.ConfigFiles(h.Project())
	write(t, mine, "")
	check(t, mcp.AddServer(mine, faked(t, "up", "plain")))
	contains(t, h.command(t, "mcp", "reconnect up").Text, "is connected")

	check(t, mcp.AddServer(shared, faked(t, "theirs", "plain")))
	check(t, h.Project().Trust())
	h.command(t, "mcp", "reconnect theirs")
	equal(t, h.has("theirs.echo"), true)

	unseen := faked(t, "theirs", "plain")
	write(t, shared, "")
	check(t, mcp.AddServer(shared, unseen))
	h.command(t, "mcp", "reconnect theirs")
	equal(t, journalOf(unseen), "")
	contains(t, h.warnings(), "kcode trust")
}

func TestChangedListReachesTheHost(t *testing.T) {
	t.Parallel()
	h := openHost(t, "", faked(t, "up", "plain"))
	call(t, h.pool, "up.grow", "{}")
	eventually(t, "the tool is mounted", func() bool { return h.has("up.new") })
}
