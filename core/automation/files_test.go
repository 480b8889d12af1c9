package automation

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/watch"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/tool"
)

func write(path string) scripted.Step {
	return scripted.Call("fs_write", `{"path":"`+path+`","content":"x"}`)
}

// changed tells the host of changes, as its watcher would.
func (p *process) changed(paths ...string) {
	var changes []watch.Change
	for _, path := range paths {
		changes = append(changes, watch.Change{Path: path, At: time.Now()})
	}
	p.runner.FilesChanged(p.runner.Hooks(), changes)
}

// mountCommand adds a tool that stands for a confined command.
func (p *process) mountCommand(work func(tool.Call)) {
	p.Mount(&core.Extension{Name: "test", Tools: []tool.Tool{{Name: "command", Run: func(_ context.Context, call tool.Call) (tool.Result, error) {
		work(call)
		return tool.Result{Text: "ok"}, nil
	}}}})
}

func TestEverySaveDuringAHooksCommandFiresIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `on = "fs:file-changed"; prompt = "Test."; concurrency = "replace"`)
	const saves = 5
	w.Model.Add(slices.Repeat([]scripted.Step{scripted.Call("bash", `{"command":"sleep 600"}`)}, saves)...)
	p := w.daemon()
	for n := range saves {
		w.Write("saved", string(rune('a'+n)))
		w.until("the command", func() bool { return len(p.seen(event.ToolStarted, "tool")) > n })
	}
}

func TestOnlyWhatAHookAnnouncedIsItsOwn(t *testing.T) {
	w := newWorld(t, `on = "fs:file-changed"; prompt = "Format."`)
	w.Write("dir/inside", "x")
	p := w.run()
	p.mountCommand(func(call tool.Call) {
		for _, name := range []string{"own", "saved-during", "saved-after", "only-announced"} {
			w.Must(call.BeforeChange(filepath.Join(w.Root, name)))
		}
		for _, name := range []string{"own", "saved-during", "saved-after", "unannounced"} {
			w.Write(name, "formatted")
		}
		from, to := filepath.Join(w.Root, "dir"), filepath.Join(w.Root, "moved")
		w.Must(call.BeforeMove(from, to))
		w.Must(os.Rename(from, to))
		p.changed("saved-during", "dir", "moved/inside")
		w.Write("saved-during", "the user's, longer")
	})
	w.Model.Add(scripted.Call("command", `{}`))
	p.changed("first")
	p.finishes("done")
	w.Write("saved-after", "the user's, longer")
	w.Write("only-announced", "the user's")
	p.changed("only-announced", "own", "saved-after", "saved-during", "unannounced")
	p.finishes("done", "done")
	w.Has(w.Sent(), "only-announced\nsaved-after\nsaved-during\nunannounced", "!own\n")
}

func TestOutputThatIsWrittenAgainFiresNothing(t *testing.T) {
	w := newWorld(t, `on = "fs:file-changed"; prompt = "Build."`)
	p := w.run()
	p.mountCommand(func(tool.Call) {
		w.Write("generated", "the same")
		p.changed("generated")
	})
	w.Model.Add(slices.Repeat([]scripted.Step{scripted.Call("command", `{}`), scripted.Say("built")}, 3)...)
	p.changed("source")
	p.finishes("done", "done")
}

func TestASaveThatIsOverTheRateJoinsTheNextRun(t *testing.T) {
	w := newWorld(t, `on = "fs:file-changed"; prompt = "Test."; max_per_hour = 1`)
	p := w.run()
	p.changed("first")
	p.finishes("done")
	p.changed("second")
	p.finishes("done", "dropped")
	w.Must(os.Remove(filepath.Join(w.Project().StateDir(), "hooks.json")))
	p.changed("third")
	p.finishes("done", "dropped", "done")
	w.Has(w.prompts()[1], "second\nthird")
}

func TestASaveOverWhatARunningCallHasJustWrittenFires(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux confines commands, and tells when a write is over")
	}
	w := newWorld(t, `on = "fs:file-changed"; prompt = "Format."`)
	p := w.run()
	p.mountCommand(func(call tool.Call) {
		w.Must(call.BeforeChange(filepath.Join(w.Root, "both")))
		w.Write("both", "formatted")
		time.Sleep(500 * time.Millisecond) // no event marks the look at the file
		w.Write("both", "the user's, longer")
		p.changed("both")
	})
	w.Model.Add(scripted.Call("command", `{}`))
	p.changed("first")
	p.finishes("done", "done")
	w.Has(w.Sent(), "both")
}
