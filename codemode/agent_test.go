package codemode

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/tool"
)

type testAgent struct {
	*core.Host
	t     *testing.T
	model *scripted.Provider
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// bareAgent returns a host in an empty project, with those settings and no Code Mode.
func bareAgent(t *testing.T, settings string, ui core.UI) testAgent {
	t.Helper()
	p, file := must(project.Find(t.TempDir(), t.TempDir())), filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(file, []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, warnings, err := config.Load(p, &config.Options{File: file, Environ: []string{}})
	if err != nil || len(warnings) > 0 {
		t.Fatal(err, warnings)
	}
	a := testAgent{t: t, model: scripted.New()}
	a.Host = must(core.Open(t.Context(), &core.Options{Project: p, Config: cfg, Environ: []string{}, Provider: a.model, UI: ui}))
	t.Cleanup(func() { _ = a.Close() })
	return a
}

func newAgent(t *testing.T, settings string, ui core.UI, opts *AttachOptions) testAgent {
	t.Helper()
	a := bareAgent(t, settings, ui)
	a.Mount(server("up", "echo"))
	if err := Attach(a.Host, opts); err != nil {
		t.Fatal(err)
	}
	return a
}

func server(name string, tools ...string) *core.Extension {
	ext := &core.Extension{Name: "mcp:" + name}
	for _, toolName := range tools {
		t := echo()
		t.Name, t.Description = name+"."+toolName, "Returns the number that it is given"
		ext.Tools = append(ext.Tools, t)
	}
	return ext
}

// turn plays one turn, and returns its first request.
func (a testAgent) turn(steps ...scripted.Step) model.Request {
	a.t.Helper()
	first := len(a.model.Requests())
	a.model.Add(steps...)
	if _, err := must(a.NewSession(nil)).Prompt(a.t.Context(), core.Input{Text: "go"}); err != nil {
		a.t.Fatal(err)
	}
	return a.model.Requests()[first]
}

// script has the model run code, checks the value, and returns the events of the finished calls.
func (a testAgent) script(code, want string) (finished []event.Fields) {
	a.t.Helper()
	var mu sync.Mutex
	defer a.Events().Subscribe(func(e event.Event) {
		mu.Lock()
		defer mu.Unlock()
		if e.Kind == event.ToolFinished {
			finished = append(finished, e.Fields())
		}
	})()
	a.turn(scripted.Call(runName, string(must(json.Marshal(map[string]string{"code": code})))))
	var result Result
	text := finished[len(finished)-1]["text"].(string)
	if json.Unmarshal([]byte(text), &result) != nil || string(result.Value) != want {
		a.t.Errorf("got %s, want the value %s", text, want)
	}
	return finished
}

func TestInnerCallsPassGatesAndNest(t *testing.T) {
	a := newAgent(t, "[permissions]\nmode = 'bypass'\ndeny = ['fs_write']", nil, nil)
	a.Mount(&core.Extension{
		Name: "plugin:guard", Shadows: []string{"grep"},
		Tools: []tool.Tool{giving("grep", tool.Result{Text: strings.Repeat("x", 2*tool.MaxText)})},
		Hooks: core.Hooks{Gate: func(_ context.Context, call *tool.Call) error {
			if string(call.Args) == `{"count":13}` {
				return &core.Veto{Reason: "unlucky"}
			}
			return nil
		}},
	})
	finished := a.script(`return [
		(await tools.up.echo({count: 1})).structuredContent.count,
		await tools.up.echo({count: 13}).catch(e => e.code + e.message.includes("unlucky")),
		await tools.kcode.fs_write({path: "a", content: ""}).catch(e => e.code),
		(await tools.kcode.grep()).content[0].text.length,
		"grep" in tools.guard, "run_typescript" in tools.kcode]`,
		`[1,"TOOL_APPROVAL_DENIEDtrue","TOOL_APPROVAL_DENIED",100000,true,false]`)
	if len(finished) != 5 {
		t.Fatalf("%d calls finished", len(finished))
	}
	for _, inner := range finished[:4] {
		if inner["parent"] != finished[4]["id"] || inner["caller"] != tool.ByCodeMode {
			t.Errorf("%v is not nested", inner["tool"])
		}
	}
}

func TestPlanModeLetsAScriptReadOnly(t *testing.T) {
	newAgent(t, "[permissions]\nmode = 'plan'", nil, nil).script(
		`await tools.kcode.fs_list(); return tools.kcode.fs_write({path: "a", content: ""}).catch(e => e.code)`, `"TOOL_APPROVAL_DENIED"`)
}

func TestASubagentsScriptReachesOnlyItsTools(t *testing.T) {
	a := newAgent(t, "[permissions]\nmode = 'bypass'", nil, nil)
	a.model.Add(scripted.Call(runName, `{"code": "return Promise.all([tools.up.echo({count: 1}), tools.kcode.fs_list()].map(p => p.then(() => 'ran', () => 'refused')))"}`))
	child := must(a.NewSession(&core.SessionOptions{Agent: &core.Agent{Name: "narrow", Tools: []string{runName, "up.echo"}}}))
	if _, err := child.Prompt(t.Context(), core.Input{Text: "go"}); err != nil {
		t.Fatal(err)
	}
	if got := a.model.Requests()[1].Messages[2].Text(); !strings.Contains(got, `["ran","refused"]`) {
		t.Errorf("got %s", got)
	}
}

func TestTheModelSeesTheImagesOfAScriptsCalls(t *testing.T) {
	a := newAgent(t, "[permissions]\nmode = 'bypass'", nil, nil)
	lastBegan := make(chan struct{})
	a.Mount(&core.Extension{Name: "mcp:web", Tools: []tool.Tool{fake("web.shot", func(_ context.Context, args json.RawMessage) (tool.Result, error) {
		switch string(args) { // so that the calls end out of order
		case `{"n":3}`:
			<-lastBegan
		case `{"n":9}`:
			close(lastBegan)
		}
		return tool.Result{Images: []model.Image{{MediaType: "image/png", Data: args}}}, nil
	})}})
	a.turn(scripted.Call(runName, `{"code": "return (await Promise.all([0,1,2,3,4,5,6,7,8,9].map(n => tools.web.shot({n}))))[3].content[0].data"}`))
	result := a.model.Requests()[1].Messages[2].Blocks[0]
	var shown string
	for _, image := range result.Images {
		shown += string(image.Data[len(`{"n":`)])
	}
	if shown != "23456789" || !strings.Contains(result.Text, `"value":"[attached image 2]"`) {
		t.Errorf("shown %q, with %s", shown, result.Text)
	}
}

// slowPerson approves every call, after longer than any limit of the run.
type slowPerson struct {
	core.UI
	asked []string
}

func (p *slowPerson) Approve(_ context.Context, a core.Approval) (core.Verdict, error) {
	p.asked = append(p.asked, a.Call.Name)
	time.Sleep(4 * time.Second)
	return core.Once, nil
}

func TestAQuestionStopsTheClocks(t *testing.T) {
	t.Parallel()
	person := &slowPerson{}
	a := newAgent(t, "[codemode.limits]\nwallTimeMs = 3500\ntool_call_time_ms = 2000", person, nil)
	a.script("return (await tools.up.echo({count: 1})).structuredContent.count", "1")
	if !slices.Equal(person.asked, []string{"up.echo"}) {
		t.Errorf("asked about %v", person.asked)
	}
}

func TestTheCatalogFollowsTheHost(t *testing.T) {
	missing := []Source{{Name: "late", Err: errors.New("connecting")}}
	a := newAgent(t, "[permissions]\nmode = 'bypass'", nil, &AttachOptions{Missing: func() []Source { return missing }})
	const code = "return tools.late.echo({count: 1}).then(r => 'answered', e => e.code)"
	a.script(code, `"SOURCE_UNAVAILABLE"`)
	missing = nil
	a.script(code, `"SOURCE_NOT_FOUND"`)
	a.Mount(server("late", "echo"))
	a.script(code, `"answered"`)
	a.Mount(server("kcode", "fs_list"))
	a.script("return 'structuredContent' in await tools.kcode.fs_list({count: 1}).then(r => r.content[0].text == 'echoed' ? r : {}, () => ({}))", "false")
}

func TestBadLimitsAreRefused(t *testing.T) {
	if err := Attach(bareAgent(t, "[codemode.limits]\ncalls = 1", nil).Host, nil); err == nil || !strings.Contains(err.Error(), "maxToolCalls") {
		t.Errorf("got %v", err)
	}
}

// The base is an agent with no MCP tools and no Code Mode, so the two tools count too.
func TestFiveHundredToolsCostUnderThreeKilobytes(t *testing.T) {
	size := func(a testAgent) int { return len(must(json.Marshal(a.turn().Tools))) }
	for _, servers := range []int{1, 500} {
		a := newAgent(t, "", nil, nil)
		for i := range servers {
			var names []string
			for j := range 500 / servers {
				names = append(names, fmt.Sprint("tool_", j))
			}
			a.Mount(server(fmt.Sprint("server-", i), names...))
		}
		if more := size(a) - size(bareAgent(t, "", nil)); more > 3000 {
			t.Errorf("%d servers added %d bytes", servers, more)
		}
		if !slices.ContainsFunc(a.turn().Tools, func(s model.ToolSpec) bool { return strings.Contains(s.Description, "Sources: kcode, server-0") }) {
			t.Error("the model is not told the sources")
		}
	}
}

func TestReloadFollowsTheSettings(t *testing.T) {
	p := must(project.Find(t.TempDir(), t.TempDir()))
	base := bareAgent(t, "[permissions]\nmode = 'bypass'", nil).Config()
	next := *base
	h := must(core.Open(t.Context(), &core.Options{Project: p, Config: base, Environ: []string{},
		Reconfigure: func() (*config.Config, error) { return new(next), nil }}))
	defer h.Close()
	h.Mount(server("up", "echo"))
	if err := Attach(h, &AttachOptions{OnlyIfEnabled: true}); err != nil {
		t.Fatal(err)
	}
	const script = `{"code": "await tools.up.echo({count: 1}); return tools.up.echo({count: 2})"}`
	for i, step := range []struct {
		settings config.CodeMode
		refused  bool
		want     string // in the result; "" if the tool must be absent
	}{
		{config.CodeMode{}, false, ""},
		{config.CodeMode{Enabled: true}, false, `"count":2`},
		{config.CodeMode{Enabled: true, Limits: map[string]int{"maxToolCalls": 1}}, false, "TOOL_CALL_LIMIT"},
		{config.CodeMode{Enabled: true, Limits: map[string]int{"calls": 9}}, true, "TOOL_CALL_LIMIT"},
		{config.CodeMode{}, false, ""},
	} {
		next.CodeMode = step.settings
		if err := h.Reload(t.Context()); (err != nil) != step.refused {
			t.Fatalf("step %d: %v", i, err)
		}
		offered := slices.ContainsFunc(h.Tools(), func(t tool.Tool) bool { return t.Name == runName })
		got := h.Call(t.Context(), tool.Call{Name: runName, Args: json.RawMessage(script)}).Text
		if offered != (step.want != "") || !strings.Contains(got, step.want) {
			t.Errorf("step %d: offered is %t, and the result is %s; want %q", i, offered, got, step.want)
		}
	}
}
