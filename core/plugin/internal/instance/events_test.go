package instance_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/plugin/internal/fake"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/tool"
)

func TestEventChainsAreCut(t *testing.T) {
	s := fake.NewSite(t).With("hooks = true", fake.Line("on_event", event.PluginLog, fake.Line("log", "again")))
	s.Do("log", "first")
	s.Is(strings.Count(s.Logs(), "again"), instance.MaxChain)
	s.Has(s.Warnings(), "8 events had caused one another")
}

func TestAStatusThatChangesOnEveryMountIsCutToo(t *testing.T) {
	s := fake.NewSite(t).With("hooks = true\nui = true", fake.Line("on_event", event.Mounted, fake.Line("ui.status", "a")+fake.Line("ui.status", "b")))
	s.Do("ui.status", "first")
	s.Must(s.Host.Wait(t.Context()))
	s.Has(s.Warnings(), "had caused one another")
}

func TestAStormIsBoundedAndReported(t *testing.T) {
	s := fake.NewSite(t)
	entered, release := make(chan struct{}, 2*instance.MaxQueued), make(chan struct{})
	s.Tools = []tool.Tool{{Name: "stall", Run: func(context.Context, tool.Call) (tool.Result, error) {
		entered <- struct{}{}
		<-release
		return tool.Result{}, nil
	}}}
	s.With("hooks = true\n\"run-tool\" = true", fake.Line("on_event", event.FileChanged, fake.Line("run_tool", "stall")))
	s.Host.Emit(t.Context(), event.FileChangedData{})
	<-entered
	for range instance.MaxQueued + 50 {
		s.Host.Emit(t.Context(), event.FileChangedData{})
	}
	s.Do("set_timeout", 0, fake.Line("log", "due"))
	time.Sleep(20 * time.Millisecond) // for it to find the queue full
	close(release)
	s.Until("the timer", func() bool { return s.Logs() == "due" })
	s.Must(s.Host.Wait(t.Context()))
	s.Is(len(entered), instance.MaxQueued)
	s.Has(s.Warnings(), `plugin "p" missed 50 events`)
}

func TestAHandlerThatAlwaysOverrunsIsSwitchedOff(t *testing.T) {
	s := fake.NewSite(t)
	s.Configure(fake.ShortLimits)
	s.With("hooks = true", fake.Line("on_event", event.FileChanged, fake.Line("log", "try")+"loop"))
	for range 100 {
		s.Host.Emit(t.Context(), event.FileChangedData{})
	}
	s.Is(strings.Count(s.Logs(), "try"), instance.MaxOverruns)
	s.Has(s.Warnings(), "it is off until")
}

func TestALateHandlerIsStillBoundByItsSession(t *testing.T) {
	s := fake.NewSite(t)
	release := make(chan struct{})
	s.Opts.InProcess = true
	s.Tools = []tool.Tool{{Name: "stall", Run: func(context.Context, tool.Call) (tool.Result, error) {
		<-release
		return tool.Result{}, nil
	}}}
	s.With("hooks = true\n\"fs.write\" = [\"**\"]\n\"run-tool\" = true",
		fake.Line("on_event", event.FileChanged, fake.Line("run_tool", "stall"))+fake.Line("on_event", event.TurnFinished, fake.Line("fs_write", "late", "x")))
	planning, err := s.Host.NewSession(&core.SessionOptions{Mode: "plan"})
	s.Must(err)
	s.Host.Emit(t.Context(), event.FileChangedData{})
	s.Host.Emit(planning.Context(t.Context()), event.TurnFinishedData{})
	s.Must(planning.Close())
	close(release)
	s.Must(s.Host.Wait(t.Context()))
	s.Has(s.Warnings(), "plan mode does not allow it")
}
