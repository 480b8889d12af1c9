package codemode

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/tool"
)

func TestCallFaults(t *testing.T) {
	typed := func(name, structured string) tool.Tool {
		t := giving(name, tool.Result{Structured: json.RawMessage(structured)})
		t.OutputSchema = json.RawMessage(countSchema)
		return t
	}
	e := open(t, AllowAll, Options{},
		tool.Tool{Name: "odd", Schema: json.RawMessage(`{"type": "text"}`)},
		typed("wrong", `{"count": "x"}`), typed("bare", ""),
		giving("garbled", tool.Result{Structured: json.RawMessage(`{`)}),
		giving("wordy", tool.Errorf("%s", strings.Repeat("é", 2000))),
		giving("vetoed", tool.Result{Text: "a gate said no", IsError: true, Denied: true}),
		fake("lost", func(context.Context, json.RawMessage) (tool.Result, error) {
			return tool.Result{}, errors.New("rate limited")
		}),
		fake("panics", func(context.Context, json.RawMessage) (tool.Result, error) { panic("a bug") }))
	for _, c := range []struct {
		call string
		want fault
		text string
	}{
		{"upp.echo()", sourceNotFound, "did you mean tools.up.echo?"},
		{"down.echo()", sourceUnavailable, "connection refused"},
		{"up.ecko()", toolNotFound, "nearest names are: echo"},
		{"up.constructor()", toolNotFound, "constructor"},
		{"up.odd()", schemaUnsupported, "not \"text\""},
		{"up.echo({count: 'x'})", inputInvalid, "count: type"},
		{"up.echo()", inputInvalid, `["count"]`},
		{"up.fail([])", inputInvalid, "object"},
		{"up.fail(() => 1)", inputInvalid, "object"},
		{"up.fail({n: 1n})", inputInvalid, "BigInt"},
		{"up.fail({a: JSON.parse('['.repeat(256) + ']'.repeat(256))})", inputInvalid, "nested"},
		{"up.wrong()", resultInvalid, "count: type"},
		{"up.bare()", resultInvalid, "no structuredContent"},
		{"up.garbled()", resultInvalid, "not valid JSON"},
		{"up.wordy()", callFailed, ": " + strings.Repeat("é", 899) + "…"},
		{"up.lost()", callFailed, "rate limited"},
		{"up.panics()", callFailed, "a bug"},
		{"up.vetoed()", approvalDenied, "a gate said no"},
	} {
		d := wantFault(t, e, "await tools."+c.call, c.want, c.text).Diagnostic
		if !strings.HasPrefix(c.call, d.Source+"."+d.Tool+"(") {
			t.Errorf("%s names %s.%s", c.call, d.Source, d.Tool)
		}
	}
	problems, err := e.Problems(t.Context())
	if err != nil || len(problems) != 2 || problems[0].Source != "down" || problems[1].Tool != "odd" {
		t.Errorf("got %+v, %v", problems, err)
	}
	if declarations, err := e.Declarations(t.Context()); err != nil || strings.Contains(declarations, "odd") {
		t.Errorf("got %s, %v", declarations, err)
	}
}

func TestCommonMistakesGetAHint(t *testing.T) {
	e := open(t, AllowAll, Options{})
	for code, want := range map[string]string{
		"return (await tools.up.echo({count: 1})).count.toFixed()": "read .count of that; the data is in .structuredContent",
		"for (const x of await tools.up.echo({count: 1})) {}":      "read the items",
		"JSON.parse(await tools.up.echo({count: 1}))":              "read the text",
		"await tools.other.echo({count: 1})":                       "did you mean tools.up.echo?",
		"await tools.echo({count: 1})":                             "did you mean tools.up.echo?",
	} {
		if got := e.Run(t.Context(), code).Diagnostic; got == nil || !strings.Contains(got.Message, want) {
			t.Errorf("%s: got %v, want %q", code, got, want)
		}
	}
	silent := e.Run(t.Context(), "return (await tools.up.echo({count: 1})).count")
	if !silent.OK || len(silent.Logs) != 1 || !strings.Contains(silent.Logs[0].Message, ".structuredContent") {
		t.Errorf("a read that fails at nothing: got %+v, want a hint in the logs", silent)
	}
	right := e.Run(t.Context(), "const r = await tools.up.echo({count: 1}); return [r.isError, {...r}, r, r instanceof Object]")
	if !right.OK || len(right.Logs) != 0 {
		t.Errorf("a sound script: got %+v, want no hint", right)
	}
}

func TestALooseToolIsNotHeldToItsSchemas(t *testing.T) {
	page := giving("page", tool.Result{
		Structured: json.RawMessage(`[1]`), HTTP: &tool.HTTPResponse{Status: 200, Headers: map[string]string{"link": "next"}},
	})
	page.Schema, page.OutputSchema, page.LooseSchemas = json.RawMessage(`{"$ref": "#"}`), json.RawMessage(`{"type": "string"}`), true
	code := "const r = await tools.up.page(); return [r.structuredContent, r.status, r.headers.link]"
	wantValue(t, open(t, AllowAll, Options{}, page), code, `[[1],200,"next"]`)
}

func TestContentBlocks(t *testing.T) {
	e := open(t, AllowAll, Options{},
		giving("raw", tool.Result{Text: "ignored", Content: json.RawMessage(`[{"type": "resource_link", "uri": "a:b"}]`)}),
		giving("__proto__", tool.Result{Images: []model.Image{{MediaType: "image/png", Data: []byte("png")}}}))
	wantValue(t, e, "return tools.up.raw()", `{"content":[{"type":"resource_link","uri":"a:b"}]}`)
	wantValue(t, e, "return tools.up.__proto__()", `{"content":[{"data":"cG5n","mimeType":"image/png","type":"image"}]}`)
}

func TestPolicyFailsClosed(t *testing.T) {
	if _, err := New(nil, nil); err == nil {
		t.Error("an engine was made without a policy")
	}
	rules := func(mode string, allow, deny []string) Policy {
		p, err := project.Find(t.TempDir(), t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		cfg := config.Defaults()
		cfg.Permissions.Mode, cfg.Permissions.Allow, cfg.Permissions.Deny = mode, allow, deny
		policy, err := ProjectRules(p, cfg)
		if err != nil {
			t.Fatal(err)
		}
		return policy
	}
	allow, deny := []string{"up.*"}, []string{"up.gu*"}
	guarded := fake("guarded", func(context.Context, json.RawMessage) (tool.Result, error) {
		t.Error("a denied call ran")
		return tool.Result{}, nil
	})
	for text, policy := range map[string]Policy{
		"deny-all":                            DenyAll,
		"a bug":                               func(context.Context, Request) error { panic("a bug") },
		": " + strings.Repeat("x", 255) + "…": func(context.Context, Request) error { return errors.New(strings.Repeat("x", 999)) },
		`add "up.guarded"`:                    rules("default", nil, nil),
		"up.gu*":                              rules("bypass", allow, deny),
	} {
		wantFault(t, open(t, policy, Options{}, guarded), "await tools.up.guarded()", approvalDenied, text)
	}
	wantValue(t, open(t, rules("default", allow, nil), Options{}), "await tools.up.echo({count: 1})", "")
}

func TestPolicySeesTheCallAndCannotChangeIt(t *testing.T) {
	var seen string
	hinted := echo()
	hinted.Hints = json.RawMessage(`{"readOnlyHint":true}`)
	e := open(t, func(_ context.Context, r Request) error {
		seen = fmt.Sprintf("%s %s %s.%s %s %s", r.ExecutionID, r.CallID, r.Source, r.Tool, r.Input, r.Annotations)
		clear(r.Input)
		return nil
	}, Options{}, hinted)
	id := wantValue(t, e, "return (await tools.up.echo({count: 1})).structuredContent.count", "1").ExecutionID
	if want := id + " " + id + `:tool:1 up.echo {"count":1} {"readOnlyHint":true}`; seen != want {
		t.Errorf("got %s, want %s", seen, want)
	}
}

func TestCallsOverlapUpToTheLimit(t *testing.T) {
	const callers = 3
	var running, most atomic.Int32
	full := make(chan struct{})
	filled := sync.OnceFunc(func() { close(full) })
	e := open(t, AllowAll, Options{Limits: Limits{MaxConcurrentToolCalls: callers}}, fake("meet", func(context.Context, json.RawMessage) (tool.Result, error) {
		defer running.Add(-1)
		if n := running.Add(1); n > callers {
			most.Store(n)
		} else if n == callers {
			filled()
		}
		<-full
		return tool.Result{}, nil
	}))
	wantValue(t, e, "return (await Promise.all(Array.from({length: 30}, () => tools.up.meet()))).length", "30")
	if most.Load() != 0 {
		t.Errorf("%d ran at once", most.Load())
	}
}

func TestQueuedCallsKeepTheirOrderAndAreWaitedFor(t *testing.T) {
	var order []string
	e := open(t, AllowAll, Options{Limits: Limits{MaxConcurrentToolCalls: 1}}, fake("note", func(_ context.Context, args json.RawMessage) (tool.Result, error) {
		order = append(order, string(args))
		return tool.Result{}, nil
	}))
	wantValue(t, e, "for (const n of [1, 2, 3]) tools.up.note({n}); tools.up.fail(); return 0", "0")
	if got := strings.Join(order, ""); got != `{"n":1}{"n":2}{"n":3}` {
		t.Errorf("got %s", got)
	}
}

func TestARunKeepsItsCatalog(t *testing.T) {
	var e *Engine
	e = open(t, AllowAll, Options{}, fake("swap", func(context.Context, json.RawMessage) (tool.Result, error) {
		e.SetSources(Source{Name: "up", Tools: []tool.Tool{giving("up.fresh", tool.Result{})}})
		return tool.Result{}, nil
	}))
	wantValue(t, e, "await tools.up.swap(); await tools.up.echo({count: 1}); return tools.up.fresh().catch(e => e.code)", `"TOOL_NOT_FOUND"`)
	wantValue(t, e, "return Object.keys(tools.up)", `["fresh"]`)
	if c, err := e.Declarations(t.Context()); err != nil || !strings.Contains(c, "catalog-2") {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestObserver(t *testing.T) {
	var lines strings.Builder
	write := WriteEvents(&lines)
	e := open(t, func(_ context.Context, r Request) error {
		if r.Tool == "fail" {
			return errors.New("hush")
		}
		return nil
	}, Options{Observer: func(event Event) {
		write(event)
		panic("this changes nothing")
	}})
	wantFault(t, e, "console.log('hush'); tools.up.hush(); await tools.up.echo({count: 1, hush: 1}); await tools.up.fail()", approvalDenied, "")
	const call = "callId source tool "
	want := []string{
		"execution_started sourceBytes", "tool_call_queued " + call + "inputBytes", "tool_call_started " + call + "queuedDurationMs",
		"tool_call_completed " + call + "ok durationMs resultBytes", "tool_call_queued " + call + "inputBytes",
		"tool_call_completed " + call + "ok durationMs errorCode phase", "execution_completed ok durationMs errorCode phase logEntries",
	}
	got := slices.Collect(strings.Lines(lines.String()))
	if len(got) != len(want) || strings.Contains(lines.String(), "hush") {
		t.Fatalf("got:\n%s", &lines)
	}
	for i, line := range got {
		var event map[string]any
		fields := strings.Fields(want[i] + " type timestampMs executionId")
		if err := json.Unmarshal([]byte(line), &event); err != nil || event["type"] != fields[0] || len(event) != len(fields)-1 ||
			slices.ContainsFunc(fields[1:], func(field string) bool { return event[field] == nil }) {
			t.Errorf("got %s, want %s", line, want[i])
		}
	}
}

func TestTheTwoTools(t *testing.T) {
	tools := open(t, AllowAll, Options{}).Tools()
	var steps []string
	use := func(i int, args string) (tool.Result, error) {
		return tools[i].Run(t.Context(), tool.Call{Name: tools[i].Name, Args: json.RawMessage(args), OnProgress: func(text string) { steps = append(steps, text) }})
	}
	for _, c := range []struct {
		tool       int
		args, want string
		isError    bool
	}{
		{0, `{"code": "await tools.up.fail()"}`, `"ok":false`, true},
		{1, `{"query": " count "}`, `"query":"count","returned":1,"truncated":false,"results":[{"source":"up","tool":"echo","address":["up","echo"],"callable":"tools.up.echo"}]}`, false},
		{1, `{"query": "echo", "source": "down"}`, `"diagnostic":{"code":"SOURCE_UNAVAILABLE","phase":"host"`, true},
	} {
		got, err := use(c.tool, c.args)
		if err != nil || got.IsError != c.isError || got.Text != string(got.Structured) || !strings.Contains(got.Text, c.want) {
			t.Errorf("%s: got %s, %v", c.args, got.Text, err)
		}
	}
	if len(steps) != 6 || steps[5] != "The script failed with TOOL_EXECUTION_FAILED" {
		t.Errorf("progress: %q", steps)
	}
	for args, i := range map[string]int{``: 0, `{"code": 1}`: 0, `{"query": " "}`: 1, `{"query": "a", "limit": 9}`: 1, `{"query": "` + strings.Repeat("é", 257) + `"}`: 1} {
		if _, err := use(i, args); err == nil {
			t.Errorf("%s was taken", args)
		}
	}
	if !strings.HasSuffix(tools[0].Description, "Sources: down, up") || len(open(t, AllowAll, Options{NoSearch: true}).Tools()) != 1 {
		t.Errorf("got %s", tools[0].Description)
	}
}
