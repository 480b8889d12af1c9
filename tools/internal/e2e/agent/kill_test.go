package agent_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// The turn streams, thinks, and makes parallel, ordered and large calls.
func longTurn() []scripted.Step {
	return []scripted.Step{
		scripted.Parts(scripted.Think("where to begin"), scripted.Say("reply one"),
			scripted.Call("fs_list", `{}`), scripted.Call("glob", `{"pattern":"*"}`)),
		scripted.Parts(scripted.Call("fs_write", `{"path":"a","content":"one"}`), scripted.Call("bash", `{"command":"seq 9000"}`)),
		scripted.Parts(scripted.Say("reply three"), scripted.Call("fs_edit", `{"path":"a","old_string":"one","new_string":"two"}`)),
		scripted.Say("reply four, the last"),
	}
}

// TestAKillLosesNothingThatWasShown kills a run at 200 seeded points: a moment after one of its events.
// The model server refuses what a real service would, so a resume that succeeds sent an acceptable request.
func TestAKillLosesNothingThatWasShown(t *testing.T) {
	_, events := killAndResume(t, -1, 0)
	random, midTurn := rand.New(rand.NewPCG(1, 2)), 0
	for point := range 200 {
		after, delay := 1+random.IntN(events-1), time.Duration(random.IntN(300))*time.Microsecond
		t.Run(fmt.Sprint(point), func(t *testing.T) {
			if unfinished, _ := killAndResume(t, after, delay); unfinished {
				midTurn++
			}
		})
	}
	if midTurn < 20 {
		t.Errorf("only %d kills came in the middle of the turn", midTurn)
	}
}

func killAndResume(t *testing.T, after int, delay time.Duration) (unfinished bool, events int) {
	home, dir := t.TempDir(), t.TempDir()
	play := func(steps ...scripted.Step) *scripted.Provider {
		script := scripted.New(steps...)
		stop, err := serve(home, script)
		t.Cleanup(stop)
		if err != nil {
			t.Fatal(err)
		}
		return script
	}
	play(longTurn()...)
	cmd := exec.Command("kcode", "-p", "the first prompt", "--permission-mode", "bypass", "--session", "work", "--output-format", "ndjson")
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}
	shown, events := watch(t, cmd, after, delay)

	resumed := play()
	if err := resume(t.Context(), home, dir); err != nil || len(resumed.Requests()) != 1 {
		t.Fatal("the resume failed:", err)
	}
	var sent strings.Builder
	for _, m := range resumed.Requests()[0].Messages {
		sent.WriteString(string(m.Role) + m.Text())
	}
	for _, text := range shown {
		if !strings.Contains(sent.String(), text) {
			t.Errorf("%.100q was shown, and is lost", text)
		}
	}
	if data, err := os.ReadFile(filepath.Join(dir, "a")); err == nil && string(data) != "one" && string(data) != "two" {
		t.Errorf("the file is torn: %q", data)
	}
	return len(shown) > 0 && !strings.Contains(sent.String(), "the last"), events
}

// resume goes on with the session in this process, which halves the cost of the test.
func resume(ctx context.Context, home, dir string) error {
	p, err := project.Find(dir, home)
	if err != nil {
		return err
	}
	host, err := core.Open(ctx, &core.Options{Project: p, Environ: []string{}})
	if err != nil {
		return err
	}
	defer host.Close()
	s, err := host.Titled("work")
	// A child that was forked just before the kill shares the lock until it has started its program.
	for try := 0; try < 1000 && errors.Is(err, sessionlog.ErrInUse); try++ {
		time.Sleep(5 * time.Millisecond)
		s, err = host.Titled("work")
	}
	if err == nil {
		_, err = s.Prompt(ctx, core.Input{Text: "carry on"})
	}
	return err
}

// watch returns the messages that the run's events showed as finished.
func watch(t *testing.T, cmd *exec.Cmd, after int, delay time.Duration) (shown []string, events int) {
	stdout, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("kcode did not start", err)
	}
	defer func() { _ = cmd.Wait() }() // it fails when killed
	for lines := bufio.NewReader(stdout); ; {
		line, err := lines.ReadBytes('\n')
		var e event.Event
		if err != nil || json.Unmarshal(line, &e) != nil {
			return shown, events
		}
		switch e.Kind {
		case event.MessageStart:
			shown = append(shown, string(model.User)+"the first prompt")
		case event.MessageEnd:
			shown = append(shown, string(model.Assistant)+e.Fields().String("text"))
		case event.ToolFinished:
			shown = append(shown, string(model.ToolResult)+e.Fields().String("text"))
		}
		events++
		if events == after {
			time.Sleep(delay)
			_ = cmd.Process.Kill() // it may have ended
		}
	}
}
