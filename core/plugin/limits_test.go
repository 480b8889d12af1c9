package plugin

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/tool"
)

const shortLimits = "[plugin_limits]\ntool_time = \"300ms\"\nhook_time = \"150ms\"\nmemory_mb = 64"

func TestARunawayCostsOneCall(t *testing.T) {
	for program, want := range map[string]string{
		"loop":                          "plugin_limits.tool_time",
		"hang":                          "plugin_limits.tool_time",
		"forever now_ms []":             "plugin_limits.tool_time",
		`forever kv_set ["k","v"]`:      "plugin_limits.tool_time",
		`forever ui.confirm ["again?"]`: "endless loop",
		"flood":                         "plugin_limits.memory_mb",
		"crash no reason":               "no reason",
		"huge":                          "past the limit of 16 MB",
		"return {":                      "not JSON",
		"return " + strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000): "nested too deeply",
		"raise " + strings.Repeat("long ", 100_000):                           "long…",
	} {
		t.Run(fmt.Sprintf("%.20s", program), func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			if strings.Contains(want, "tool_time") || want == "endless loop" {
				s.configure(shortLimits)
			}
			s.with("kv = true\nui = true", "")
			result := s.eval(program)
			s.is(result.IsError, true)
			s.has(result.Text, `plugin "p"`, want)
			s.is(s.eval(`return "alive"`).Text, "alive")
		})
	}
}

func TestARunawayInProcessCostsOneCall(t *testing.T) {
	s := newSite(t)
	s.opts.InProcess = true
	s.configure(shortLimits)
	s.with("", "")
	s.has(s.eval("loop").Text, "tool_time")
	s.has(s.eval("crash no reason").Text, "no reason")
	s.is(s.eval(`return "alive"`).Text, "alive")
}

func TestAKilledWorkerIsRestartedWithItsHandlers(t *testing.T) {
	s := newSite(t).with(`"tool-gate" = true`, line("on_tool", `return {"veto":"still here"}`))
	w := s.loader.running("p").process.(confined)
	process, err := os.FindProcess(w.PID())
	s.must(err)
	s.must(process.Kill())
	<-w.Done()
	s.has(s.eval("").Text, "p: still here")
	s.has(s.warnings(), `plugin "p" was restarted`, "killed")
}

func TestACrashDoesNotOpenAGateThatWasWaiting(t *testing.T) {
	s := newSite(t)
	waiting := make(chan struct{})
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if calls.Add(1) <= 2 {
			waiting <- struct{}{}
			<-r.Context().Done()
		}
	}))
	defer server.Close()
	ask := line("fetch", server.URL)
	s.with("\"tool-gate\" = true\n\"net.http\" = [\"127.0.0.1\"]",
		line("on_tool", ask+`return {"veto":"no"}`)+line("register_command", "ask", "", ask)+line("register_command", "crash", "", "crash oops"))
	run := func(name string) error {
		command, _ := s.host.Command(name)
		_, err := command.Run(t.Context(), nil, "")
		return err
	}
	var bystanders sync.WaitGroup
	bystanders.Go(func() { s.has(s.call(t.Context(), "fs_list", obj{}).Text, "p: no") })
	bystanders.Go(func() { s.has(run("/ask"), "ended while this call was waiting", "oops") })
	<-waiting
	<-waiting
	s.has(run("/crash"), "oops")
	bystanders.Wait()
}

func TestCrashesCostNoCallThatOnlyQueued(t *testing.T) {
	s := newSite(t).with("", "")
	// With the turn taken, every call queues behind the same worker.
	g := s.loader.running("p")
	g.turn <- struct{}{}
	var calls sync.WaitGroup
	const pairs = 6
	for range pairs {
		calls.Go(func() { s.has(s.eval("crash oops").Text, "oops") })
		calls.Go(func() { s.is(s.eval(`return "alive"`).Text, "alive") })
	}
	s.until("the calls", func() bool {
		g.mu.Lock()
		defer g.mu.Unlock()
		return g.running == 2*pairs
	})
	<-g.turn
	calls.Wait()
}

func TestOnlyAReadOnlyToolIsRunAgainAfterACrash(t *testing.T) {
	for name, want := range map[string]string{"peek": "second run", "eval": "ended while this call was waiting"} {
		s := newSite(t)
		waiting := make(chan struct{})
		var runs atomic.Int32
		s.tools = []tool.Tool{{Name: "slow", ReadOnly: true, Run: func(ctx context.Context, _ tool.Call) (tool.Result, error) {
			if runs.Add(1) == 1 {
				close(waiting)
				<-ctx.Done()
			}
			return tool.Result{Text: "second run"}, nil
		}}}
		s.with(`"run-tool" = true`, "")
		var bystander sync.WaitGroup
		bystander.Go(func() { s.has(s.call(t.Context(), name, obj{"code": line("run_tool", "slow")}).Text, want) })
		<-waiting
		s.has(s.eval("crash oops").Text, "oops")
		bystander.Wait()
	}
}

func TestDialogsThatKeepBeingCancelledAreNotShown(t *testing.T) {
	s := newSite(t)
	do := s.rigged("ui = true", "")
	do("call", "eval", obj{"code": strings.Repeat(line("ui.input", "Name?"), 200)})
	if shown := strings.Count(do("dialogs"), "Name?"); shown < cancelBurst || shown > 100 {
		t.Errorf("%d dialogs were shown", shown)
	}
	s.has(do("warnings"), "dialogs are not shown")
}

func TestWaitingIsFree(t *testing.T) {
	s := newSite(t)
	s.configure(shortLimits)
	s.tools = []tool.Tool{{Name: "slow", Run: func(context.Context, tool.Call) (tool.Result, error) {
		time.Sleep(500 * time.Millisecond)
		return tool.Result{Text: "done"}, nil
	}}}
	// The plugin's own gate must run while its tool waits.
	s.with("\"run-tool\" = true\n\"tool-gate\" = true", line("on_tool", line("log", "gate")))
	s.is(s.eval(line("run_tool", "slow")).Text, "done")
	s.is(s.logs(), "gate\ngate")
}

func TestABusyMachineDoesNotTimeAGateOut(t *testing.T) {
	expired := make(chan struct{})
	k := &clock{limit: time.Millisecond, alarm: &alarm{}, expire: func() { close(expired) }, cpu: func() (time.Duration, bool) { return 0, true }}
	k.start()
	<-expired
	k.stop()
	if k.wall < patience*k.limit {
		t.Errorf("a worker that got no processor time was stopped after %v", k.wall)
	}
}

func TestAClockIsNotMissedBehindAnotherOnesAlarm(t *testing.T) {
	unknown := func() (time.Duration, bool) { return 0, false }
	for _, earlier := range []time.Duration{100 * time.Millisecond, 100 * time.Hour} {
		shared, expired := &alarm{}, make(chan struct{})
		first := &clock{limit: earlier, alarm: shared, cpu: unknown, expire: func() {}}
		first.start()
		first.stop()
		second := &clock{limit: 200 * time.Millisecond, alarm: shared, cpu: unknown, expire: func() { close(expired) }}
		second.start()
		<-expired
		second.stop()
		if second.wall < second.limit {
			t.Errorf("it expired after %v", second.wall)
		}
	}
}

func TestAGateDoesNotFailOpenBehindItsPluginsSlowTool(t *testing.T) {
	s := newSite(t)
	s.configure("[plugin_limits]\ntool_time = \"600ms\"\nhook_time = \"200ms\"")
	s.with(`"tool-gate" = true`, line("register_command", "spin", "", line("log", "spinning")+"loop")+line("on_tool", `return {"veto":"no"}`))
	command, _ := s.host.Command("/spin")
	done := make(chan error)
	go func() {
		_, err := command.Run(t.Context(), nil, "")
		done <- err
	}()
	s.until("the loop", func() bool { return s.said(event.PluginLog, "message") != "" })
	s.is(s.eval("").Denied, true)
	s.has(<-done, "tool_time")
}

func TestInterruptingACallKeepsTheWorker(t *testing.T) {
	s := newSite(t).with("", "")
	ctx, cancel := context.WithCancel(t.Context())
	defer s.host.Events().Subscribe(func(e event.Event) {
		if e.Kind == event.PluginLog {
			cancel()
		}
	})()
	s.is(s.call(ctx, "eval", obj{"code": line("log", "started") + "loop"}).IsError, true)
	s.is(s.eval(`return "alive"`).Text, "alive")
}

func TestToolsCannotRecurseWithoutEnd(t *testing.T) {
	s := newSite(t).with(`"run-tool" = true`, line("register_tool", "again", "", line("run_tool", "again")))
	s.has(s.call(t.Context(), "again", obj{}).Text, "nested 8 deep")
}

func TestASchemaCannotHoldTheHost(t *testing.T) {
	doubling := obj{"d40": obj{}}
	for i := range 40 {
		next := obj{"$ref": fmt.Sprintf("#/$defs/d%d", i+1)}
		doubling[fmt.Sprintf("d%d", i)] = obj{"allOf": []obj{next, next}}
	}
	s := newSite(t).with("", "")
	for i, schema := range []obj{
		{"$ref": "#"},
		{"type": "object", "allOf": []obj{{"$ref": "#/$defs/a"}}, "$defs": obj{"a": obj{"not": obj{"$ref": "#"}}}},
		{"type": "object", "$ref": "#/$defs/d0", "$defs": doubling},
	} {
		name := fmt.Sprint("t", i)
		if got := s.do("register_tool", name, "", "echo", obj{"schema": schema}); got == "nil" {
			s.call(t.Context(), name, obj{})
		} else {
			s.has(got, "the schema of "+name)
		}
	}
	s.is(s.eval(`return "alive"`).Text, "alive")
}

func TestEventChainsAreCut(t *testing.T) {
	s := newSite(t).with("hooks = true", line("on_event", event.PluginLog, line("log", "again")))
	s.do("log", "first")
	s.is(strings.Count(s.logs(), "again"), maxChain)
	s.has(s.warnings(), "8 events had caused one another")
}

func TestAStatusThatChangesOnEveryMountIsCutToo(t *testing.T) {
	s := newSite(t).with("hooks = true\nui = true", line("on_event", event.Mounted, line("ui.status", "a")+line("ui.status", "b")))
	s.do("ui.status", "first")
	s.must(s.host.Wait(t.Context()))
	s.has(s.warnings(), "had caused one another")
}

func TestAStormIsBoundedAndReported(t *testing.T) {
	s := newSite(t)
	entered, release := make(chan struct{}, 2*maxQueued), make(chan struct{})
	s.tools = []tool.Tool{{Name: "stall", Run: func(context.Context, tool.Call) (tool.Result, error) {
		entered <- struct{}{}
		<-release
		return tool.Result{}, nil
	}}}
	s.with("hooks = true\n\"run-tool\" = true", line("on_event", event.FileChanged, line("run_tool", "stall")))
	s.host.Emit(t.Context(), event.FileChangedData{})
	<-entered
	for range maxQueued + 50 {
		s.host.Emit(t.Context(), event.FileChangedData{})
	}
	close(release)
	s.must(s.host.Wait(t.Context()))
	s.is(len(entered), maxQueued)
	s.has(s.warnings(), `plugin "p" missed 50 events`)
}

func TestALateHandlerIsStillBoundByItsSession(t *testing.T) {
	s := newSite(t).with("hooks = true\n\"fs.write\" = [\"**\"]", line("on_event", event.TurnFinished, line("fs_write", "late", "x")))
	planning, err := s.host.NewSession(&core.SessionOptions{Mode: "plan"})
	s.must(err)
	release := make(chan struct{})
	s.loader.slot("p").enqueue(func() { <-release })
	s.host.Emit(planning.Context(t.Context()), event.TurnFinishedData{})
	s.must(planning.Close())
	close(release)
	s.must(s.host.Wait(t.Context()))
	s.has(s.warnings(), "plan mode does not allow it")
}

func TestAHandlerThatAlwaysOverrunsIsSwitchedOff(t *testing.T) {
	s := newSite(t)
	s.configure(shortLimits)
	s.with("hooks = true", line("on_event", event.FileChanged, line("log", "try")+"loop"))
	for range 100 {
		s.host.Emit(t.Context(), event.FileChangedData{})
	}
	s.is(strings.Count(s.logs(), "try"), maxOverruns)
	s.has(s.warnings(), "it is off until")
}

func TestRatesAndSizesAreLimited(t *testing.T) {
	s := newSite(t).with("notify = true\nhooks = true", "")
	s.eval(strings.Repeat(line("notify", "x"), 200))
	s.has(s.warnings(), "notifications are dropped")
	s.do("log", strings.Repeat("é", maxMessage))
	s.is(len(s.logs()), maxMessage+len("…"))
	s.has(s.eval(strings.Repeat(line("on_event", "x", "echo"), maxHandlers)).Text, "1000 handlers at most")

	s.plugin("~/plugins/big", "", "")
	s.must(os.Truncate(s.path("~/plugins/big/main.lua"), maxLuaSource+1))
	s.must(s.loader.Reload(t.Context()))
	s.has(s.warnings(), "main.lua is too large", "8 MB of Lua")
}

func TestTheCacheOfCompiledCodeIsBounded(t *testing.T) {
	s, cache := newSite(t), t.TempDir()
	held := func(pattern string) int {
		names, _ := filepath.Glob(filepath.Join(cache, pattern))
		return len(names)
	}
	s.must(os.Chtimes(cacheDir(cache, "unused", nil), time.Time{}, time.Now().AddDate(0, 0, -31)))
	cacheDir(cache, "p-other", nil)
	for build := range 40 {
		cacheDir(cache, "p", []byte{byte(build)})
	}
	s.is([]int{held("p.*"), held("p-other.*"), held("unused.*")}, []int{3, 1, 0})
	for n := range 40 {
		cacheDir(cache, fmt.Sprint("q", n), nil)
	}
	s.is(held("*"), 32)
}

// FuzzHostCall gives each function whatever a broken runtime might send.
func FuzzHostCall(f *testing.F) {
	for i, seed := range []string{`["a","b",{"$fn":1},{"schema":{"properties":[]}}]`, `{"key":"k"}`, `["+",{"$fn":"x"}]`, `["t",[{"label":1},[]]]`, `[{"$bytes":"/w=="}]`, `[`} {
		f.Add(uint8(i), []byte(seed))
	}
	functions := API(Kcode)
	s := newSite(f)
	s.opts.InProcess = true
	s.with("hooks = true\nui = true\nnotify = true\n\"fs.read\" = [\"**\"]", "")
	f.Fuzz(func(t *testing.T, n uint8, args []byte) {
		_, _ = s.loader.running("p").run(t.Context(), roleTool, func(ctx context.Context, host Host) (json.RawMessage, error) {
			result, err := host(ctx, functions[int(n)%len(functions)].Name, args)
			if err == nil && !json.Valid(result) || err != nil && strings.Contains(err.Error(), "has a bug") {
				t.Errorf("got %q, %v", result, err)
			}
			return nil, nil
		})
	})
}
