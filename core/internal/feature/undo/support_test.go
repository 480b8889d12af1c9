package undo_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/feature/undo"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/tool"
)

// fixture is a host with undo, and two tools that run a test's own functions as the agent's work.
type fixture struct {
	*hosttest.Fixture
	undo *undo.Service
	work []func(tool.Call) tool.Result
}

func newFixture(t testing.TB) *fixture {
	f := &fixture{Fixture: hosttest.New(t)}
	f.attach()
	return f
}

func (f *fixture) attach() {
	f.undo = undo.Attach(f.Host)
	run := tool.Func(func(_ context.Context, call tool.Call, args struct{ N int }) (tool.Result, error) {
		return f.work[args.N](call), nil
	})
	f.Mount(&core.Extension{Name: "test", Tools: []tool.Tool{
		{Name: "unannounced", Run: run},
		{Name: "announced", Run: run, Effects: func(tool.Call) ([]tool.Effect, error) { return nil, nil }},
	}})
}

// restart is a new process that resumes the session.
func (f *fixture) restart() {
	id := f.Session.ID()
	f.Must(f.Close())
	f.Host = f.Another()
	f.attach()
	var err error
	f.Session, err = f.OpenSession(id)
	f.Must(err)
}

// call is a step in which the model has work done by one of the two tools.
func (f *fixture) call(name string, work func(tool.Call)) scripted.Step {
	return f.callFor(name, func(call tool.Call) tool.Result {
		work(call)
		return tool.Result{Text: "ok"}
	})
}

func (f *fixture) callFor(name string, work func(tool.Call) tool.Result) scripted.Step {
	f.work = append(f.work, work)
	return scripted.Call(name, fmt.Sprintf(`{"n":%d}`, len(f.work)-1))
}

func bash(command string) scripted.Step {
	args, _ := json.Marshal(map[string]string{"command": command})
	return scripted.Call("bash", string(args))
}

func write(path, content string) scripted.Step {
	args, _ := json.Marshal(map[string]string{"path": path, "content": content})
	return scripted.Call("fs_write", string(args))
}

// meanwhile does something while the model thinks, which then takes the step.
func meanwhile(do func(), next scripted.Step) scripted.Step {
	return scripted.Func(func(*model.Request) scripted.Step {
		do()
		return next
	})
}

func done() scripted.Step { return scripted.Say("done") }

func (f *fixture) turn(steps ...scripted.Step) {
	f.Model.Add(append(steps, done())...)
	f.Say("work")
}

// run is a turn of one command.
func (f *fixture) run(command string) { f.turn(bash(command)) }

func (f *fixture) text(line string) string { return f.Say(line).Output.Text }

// failure returns all that a line which must fail has said.
func (f *fixture) failure(line string) string {
	result, err := f.Try(line)
	if err == nil {
		f.Must(fmt.Errorf("%s succeeded, and said: %s", line, result.Output.Text))
	}
	return result.Output.Text + "\n" + err.Error()
}

func (f *fixture) path(name string) string { return filepath.Join(f.Root, name) }

// tree maps each path below a folder, but for git's own, to its mode and content.
type tree map[string]string

func readTree(dir string) tree {
	all := tree{}
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return nil
		}
		if d.Name() == ".git" && d.IsDir() {
			return fs.SkipDir
		}
		info, _ := d.Info()
		content, _ := os.Readlink(path)
		if d.Type().IsRegular() {
			data, _ := os.ReadFile(path)
			content = string(data)
		}
		all[path[len(dir)+1:]] = fmt.Sprint(info.Mode(), " ", content)
		return nil
	})
	return all
}

// differences is empty if the folder holds exactly the tree.
func (want tree) differences(dir string) string {
	got := readTree(dir)
	both := maps.Clone(got)
	maps.Copy(both, want)
	var lines []string
	for _, path := range slices.Sorted(maps.Keys(both)) {
		if got[path] != want[path] {
			lines = append(lines, fmt.Sprintf("%q: got %.60q, want %.60q", path, got[path], want[path]))
		}
	}
	return strings.Join(lines[:min(len(lines), 20)], "\n")
}

// expect submits a line, after which the project must be the tree.
func (f *fixture) expect(line string, want tree) string {
	text := f.text(line)
	if differences := want.differences(f.Root); differences != "" {
		f.Must(fmt.Errorf("%s said: %s\n%s", line, text, differences))
	}
	return text
}

// stored returns how many bytes undo has in the user's folder.
func (f *fixture) stored() (size int) {
	for _, content := range readTree(f.Store().UndoDir(f.Session.ID())) {
		size += len(content)
	}
	return size
}

// killedNow returns a function that puts the user's kcode folder back as it is now, and resumes the session.
func (f *fixture) killedNow() (resume func()) {
	home, saved := f.Project().Home, filepath.Join(f.Home, "saved")
	f.Must(os.CopyFS(saved, os.DirFS(home)))
	return func() {
		f.Must(f.Close())
		f.Must(os.RemoveAll(home))
		f.Must(os.Rename(saved, home))
		f.restart()
	}
}
