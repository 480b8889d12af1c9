package instance_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/plugin/internal/fake"
	"kcode.invalid/kcode.git/core/tool"
)

func TestMain(m *testing.M) { fake.Main(m) }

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
			s := fake.NewSite(t)
			if strings.Contains(want, "tool_time") || want == "endless loop" {
				s.Configure(fake.ShortLimits)
			}
			s.With("kv = true\nui = true", "")
			result := s.Eval(program)
			s.Is(result.IsError, true)
			s.Has(result.Text, `plugin "p"`, want)
			s.Is(s.Eval(`return "alive"`).Text, "alive")
		})
	}
}

func TestARunawayInProcessCostsOneCall(t *testing.T) {
	s := fake.NewSite(t)
	s.Opts.InProcess = true
	s.Configure(fake.ShortLimits)
	s.With("", "")
	s.Has(s.Eval("loop").Text, "tool_time")
	s.Has(s.Eval("crash no reason").Text, "no reason")
	s.Is(s.Eval(`return "alive"`).Text, "alive")
}

func TestACrashDoesNotOpenAGateThatWasWaiting(t *testing.T) {
	s := fake.NewSite(t)
	waiting := make(chan struct{})
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if calls.Add(1) <= 2 {
			waiting <- struct{}{}
			<-r.Context().Done()
		}
	}))
	defer server.Close()
	ask := fake.Line("fetch", server.URL)
	s.With("\"tool-gate\" = true\n\"net.http\" = [\"127.0.0.1\"]",
		fake.Line("on_tool", ask+`return {"veto":"no"}`)+fake.Line("register_command", "ask", "", ask)+fake.Line("register_command", "crash", "", "crash oops"))
	run := func(name string) error {
		command, _ := s.Host.Command(name)
		_, err := command.Run(t.Context(), nil, "")
		return err
	}
	var bystanders sync.WaitGroup
	bystanders.Go(func() { s.Has(s.Call(t.Context(), "fs_list", fake.Obj{}).Text, "p: no") })
	bystanders.Go(func() { s.Has(run("/ask"), "ended while this call was waiting", "oops") })
	<-waiting
	<-waiting
	s.Has(run("/crash"), "oops")
	bystanders.Wait()
}

func TestOnlyAReadOnlyToolIsRunAgainAfterACrash(t *testing.T) {
	for name, want := range map[string]string{"peek": "second run", "eval": "ended while this call was waiting"} {
		s := fake.NewSite(t)
		waiting := make(chan struct{})
		var runs atomic.Int32
		s.Tools = []tool.Tool{{Name: "slow", ReadOnly: true, Run: func(ctx context.Context, _ tool.Call) (tool.Result, error) {
			if runs.Add(1) == 1 {
				close(waiting)
				<-ctx.Done()
			}
			return tool.Result{Text: "second run"}, nil
		}}}
		s.With(`"run-tool" = true`, "")
		var bystander sync.WaitGroup
		bystander.Go(func() { s.Has(s.Call(t.Context(), name, fake.Obj{"code": fake.Line("run_tool", "slow")}).Text, want) })
		<-waiting
		s.Has(s.Eval("crash oops").Text, "oops")
		bystander.Wait()
	}
}

func TestWaitingIsFree(t *testing.T) {
	s := fake.NewSite(t)
	s.Configure(fake.ShortLimits)
	s.Tools = []tool.Tool{{Name: "slow", Run: func(context.Context, tool.Call) (tool.Result, error) {
		time.Sleep(500 * time.Millisecond)
		return tool.Result{Text: "done"}, nil
	}}}
	// The plugin's own gate must run while its tool waits.
	s.With("\"run-tool\" = true\n\"tool-gate\" = true", fake.Line("on_tool", fake.Line("log", "gate")))
	s.Is(s.Eval(fake.Line("run_tool", "slow")).Text, "done")
	s.Is(s.Logs(), "gate\ngate")
}

func TestAGateDoesNotFailOpenBehindItsPluginsSlowTool(t *testing.T) {
	s := fake.NewSite(t)
	s.Configure("[plugin_limits]\ntool_time = \"600ms\"\nhook_time = \"200ms\"")
	s.With(`"tool-gate" = true`, fake.Line("register_command", "spin", "", fake.Line("log", "spinning")+"loop")+fake.Line("on_tool", `return {"veto":"no"}`))
	command, _ := s.Host.Command("/spin")
	done := make(chan error)
	go func() {
		_, err := command.Run(t.Context(), nil, "")
		done <- err
	}()
	s.Until("the loop", func() bool { return s.Said(event.PluginLog, "message") != "" })
	s.Is(s.Eval("").Denied, true)
	s.Has(<-done, "tool_time")
}

func TestInterruptingACallKeepsTheWorker(t *testing.T) {
	s := fake.NewSite(t).With("", "")
	ctx, cancel := context.WithCancel(t.Context())
	defer s.Host.Events().Subscribe(func(e event.Event) {
		if e.Kind == event.PluginLog {
			cancel()
		}
	})()
	s.Is(s.Call(ctx, "eval", fake.Obj{"code": fake.Line("log", "started") + "loop"}).IsError, true)
	s.Is(s.Eval(`return "alive"`).Text, "alive")
}

func TestAKilledWorkerIsRestartedWithItsHandlers(t *testing.T) {
	s := fake.NewSite(t).With(`"tool-gate" = true`, fake.Line("on_tool", `return {"veto":"still here"}`)+fake.Line("register_command", "pid", "", "pid"))
	pid, err := strconv.Atoi(s.Command("/pid"))
	s.Must(err)
	process, err := os.FindProcess(pid)
	s.Must(err)
	s.Must(process.Kill())
	s.Until("a restart", func() bool {
		_, err := strconv.Atoi(s.Command("/pid"))
		return err == nil && strings.Contains(s.Warnings(), `plugin "p" was restarted`)
	})
	s.Has(s.Eval("").Text, "p: still here")
	s.Has(s.Warnings(), "killed")
}

func TestCrashesCostNoCallThatOnlyQueued(t *testing.T) {
	s := fake.NewSite(t).With("", "")
	// A call that is held in log keeps the compute token, so every other queues behind the same worker.
	held, release := make(chan struct{}), make(chan struct{})
	defer s.Host.Events().Subscribe(func(e event.Event) {
		if e.Kind == event.PluginLog {
			close(held)
			<-release
		}
	})()
	var calls sync.WaitGroup
	calls.Go(func() { s.Eval(fake.Line("log", "holding")) })
	<-held
	const pairs = 6
	for range pairs {
		calls.Go(func() { s.Has(s.Eval("crash oops").Text, "oops") })
		calls.Go(func() { s.Is(s.Eval(`return "alive"`).Text, "alive") })
	}
	s.Until("the calls", func() bool { return strings.Count(s.Said(event.ToolStarted, "tool"), "eval") == 1+2*pairs })
	close(release)
	calls.Wait()
}
