package agent_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
)

// The turn streams, thinks, and makes parallel, ordered and large calls.
func longTurn() []scripted.Step {
	return []scripted.Step{
		scripted.Parts(scripted.Think("where to begin"), scripted.Say("reply one"), scripted.Call("fs_list", `{}`), scripted.Call("glob", `{"pattern":"*"}`)),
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
	kcode := func(script *scripted.Provider, args ...string) *exec.Cmd {
		stop, err := serve(home, script)
		if t.Cleanup(stop); err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command("kcode", append(args, "-p", "--permission-mode", "bypass", "--session", "work")...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}
		return cmd
	}
	shown, events := watch(t, kcode(scripted.New(longTurn()...), "the first prompt", "--output-format", "ndjson"), after, delay)

	resumed := scripted.New()
	if out, err := kcode(resumed, "carry on").CombinedOutput(); err != nil || len(resumed.Requests()) != 1 {
		t.Fatalf("the resume failed: %v\n%s", err, out)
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
			shown = append(shown, string(model.Assistant)+e.Data.String("text"))
		case event.ToolFinished:
			shown = append(shown, string(model.ToolResult)+e.Data.String("text"))
		}
		if events++; events == after {
			time.Sleep(delay)
			_ = cmd.Process.Kill() // it may have ended
		}
	}
}
