package acp_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/sandbox"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp"
	"kcode.invalid/kcode.git/tools/internal/cli"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
	"kcode.invalid/kcode.git/tools/internal/wiring"
)

func TestMain(m *testing.M) {
	wiring.ServeAsHelper()
	if slices.Equal(os.Args[1:], []string{"acp"}) {
		os.Exit(cli.Main())
	}
	os.Exit(m.Run())
}

func edit() scripted.Step {
	return scripted.Call("fs_edit", `{"path": "a.txt", "old_string": "one", "new_string": "two"}`)
}

func TestATurnIsShownAsItHappensAndReplayedLater(t *testing.T) {
	e := newEditor(t, `{}`,
		scripted.Parts(scripted.Think("Hm."), scripted.Call("todo", `{"items": [{"text": "Edit", "status": "in_progress"}]}`),
			scripted.Call("fs_read", `{"path": "a.txt", "offset": 2}`)),
		edit(), scripted.Call("bash", `{"command": "cat a.txt; false"}`), scripted.Say("Done."))
	path, _ := json.Marshal(e.write("a.txt", "zero\none\n"))
	session := e.open(e.dir)
	if len(e.updates) > 0 {
		t.Errorf("updates came before the reply: %s", e.shown())
	}
	e.say(session, "Change it")
	e.has(e.asked(), "Always allow fs_edit(a.txt)", `"newText":"zero\ntwo\n","oldText":"zero\none\n","path":`+string(path), `"Edit a.txt"`)
	e.has(e.shown(), "Hm.", "agent_thought_chunk", `"kind":"read","locations":[{"line":2,"path":`+string(path),
		`"kind":"edit"`, `"in_progress"`, `"oldText":"zero\none\n"`, `"line":2`, `"completed"`, `"kind":"execute"`, "two", `"failed"`, "Done.")
	for _, kind := range []string{`"plan"`, "usage_update", `"title":"Change it"`, "available_commands_update", `"name":"compact"`} {
		e.has(e.shown(), kind)
	}
	e.lacks(e.shown(), `"name":"resume"`)

	e.quit()
	e.connect(`{}`)
	e.has(e.ask("session/list", object{"cwd": e.dir}), session, "Change it")
	place := object{"sessionId": session, "cwd": e.dir, "mcpServers": []object{}}
	e.has(e.ask("session/load", place), "configOptions")
	e.has(e.shown(), "Change it", "user_message_chunk", "Hm.", `"kind":"read"`, `"oldText":"zero\none\n"`, `"failed"`, "Done.", `"plan"`)
	e.has(e.ask("session/close", object{"sessionId": session}), "{}")
	e.updates = nil
	e.has(e.ask("session/resume", place), "configOptions")
	e.lacks(e.shown(), "Done.")
	for range 20 { // other projects, whose stores find the session too
		e.has(e.ask("session/list", object{"cwd": t.TempDir()}), `"sessions":[]`)
	}
	e.has(e.ask("session/delete", object{"sessionId": session}), "{}")
	e.has(e.ask("session/list", object{}), `"sessions":[]`)
	e.has(e.ask("session/load", place), "-32002")
}

func TestCancellingDuringAnApprovalChangesNothing(t *testing.T) {
	e := newEditor(t, `{}`, edit(), edit(), scripted.Say("Done."), scripted.Call("fs_write", `{"path": "a.txt", "content": "three"}`))
	path := e.write("a.txt", "one")
	session := e.open(e.dir)
	e.answer = ""
	e.start("session/prompt", prompt(session, "go"))
	for len(e.questions) == 0 {
		e.next()
	}
	e.send(object{"method": "session/cancel", "params": object{"sessionId": session}})
	e.has(e.reply(), `"stopReason":"cancelled"`)
	e.has(e.shown(), `"failed"`)
	if text, _ := os.ReadFile(path); string(text) != "one" {
		t.Errorf("the file holds %q", text)
	}
	e.answer = "Refuse"
	e.say(session, "again")
	e.has(e.sent(), "refused")
}

func TestASubagentAsksInItsParentsSession(t *testing.T) {
	e := newEditor(t, `{}`, scripted.Call("subagent", `{"prompt": "edit it"}`), edit(), scripted.Say("Child's report."), scripted.Say("Done."))
	e.write("a.txt", "one")
	session := e.open(e.dir)
	e.say(session, "go")
	e.has(e.asked(), `"sessionId":"`+session, "Edit a.txt")
	for _, update := range e.updates {
		e.has(update, `"sessionId":"`+session)
		if strings.Contains(update, "Child's") {
			e.has(update, "tool_call_update")
		}
	}
}

func TestSessionsInTwoFoldersRunAtOnceAndEndWithTheInput(t *testing.T) {
	e := newEditor(t, `{}`, scripted.Stall(), scripted.Call("fs_read", `{"path": "b.txt"}`), scripted.Say("Read."))
	other := filepath.Dir(e.write(filepath.Join(tempDir(t), "b.txt"), "elsewhere"))
	first, second := e.open(e.dir), e.open(other)
	e.start("session/prompt", prompt(first, "wait"))
	for len(e.model.Requests()) == 0 {
		time.Sleep(time.Millisecond)
	}
	e.say(second, "read")
	e.has(e.sent(), "elsewhere")
	e.quit()
	e.has(e.reply(), "cancelled")
}

func TestOptionsAndCommands(t *testing.T) {
	e := newEditor(t, `{"session": {"notices": {}, "compaction": {}}}`, edit(), scripted.Say("Done."), scripted.Say("A summary."))
	e.write("a.txt", "one")
	session := e.open(e.dir)
	set := func(id, value string) string {
		return e.ask("session/set_config_option", object{"sessionId": session, "configId": id, "value": value})
	}
	e.has(set("model", "test/m2"), `"currentValue":"test/m2"`)
	e.has(set("effort", "low"), `"currentValue":"low"`)
	e.has(set("effort", "extreme"), "-32602", "minimal")
	e.has(set("colour", "red"), "-32602")
	e.ask("session/set_mode", object{"sessionId": session, "modeId": "accept-edits"})
	e.say(session, "go")
	if len(e.questions) > 0 || e.model.Requests()[0].Model != "m2" {
		t.Errorf("asked %q, of the model %q", e.asked(), e.model.Requests()[0].Model)
	}
	e.say(session, "/mode plan")
	e.has(e.shown(), `"currentModeId":"accept-edits"`, `"currentModeId":"plan"`)
	e.say(session, "/compact")
	e.has(e.shown(), `"compaction_update","status":"in_progress"`, `"compaction_update","status":"completed"`)
	e.answer = "high"
	e.say(session, "/effort")
	e.has(e.shown(), `"currentValue":"high"`)
	e.has(e.ask("session/prompt", prompt(session, "/resume")), "the editor")
	e.has(e.ask("session/prompt", prompt(session, "/nonsense")), "unknown command")
}

func TestTheModelsQuestionIsAsked(t *testing.T) {
	const question = `{"questions": [{"question": "Which?", "multiSelect": true, "options": [{"label": "Plum"}, {"label": "Pear"}]}]}`
	for capabilities, want := range map[string]string{`{}`: "Which? → Pear", `{"elicitation": {"form": {}}}`: `Which? → Plum, Pear, "Fig"`} {
		e := newEditor(t, capabilities, scripted.Call("ask_user", question), scripted.Say("Done."))
		e.answer, e.form = "Pear", object{"choice": []string{"0", "1"}, "text": "Fig"}
		e.say(e.open(e.dir), "go")
		e.has(e.sent(), want)
	}
}

func TestAPlanIsCarriedOutOnceTheUserAgrees(t *testing.T) {
	for answer, want := range map[string]string{"Keep": "one", "Carry it out": "two", "Carry it out in a fresh": "two"} {
		e := newEditor(t, `{}`, scripted.Say("Change it."), edit(), scripted.Say("Finished."))
		path := e.write("a.txt", "one")
		e.answer = answer
		session := e.open(e.dir)
		e.say(session, "/plan fix it")
		if text, _ := os.ReadFile(path); string(text) != want || len(e.questions) != 1 {
			t.Errorf("%s: the file holds %q, after %d questions", answer, text, len(e.questions))
		}
		if want == "two" {
			e.has(e.shown(), `"currentModeId":"accept-edits"`)
			e.has(e.shown(), "Finished.")
			e.say(session, "more")
		}
	}
}

func TestAFileAfterACommandIsAttachedOnce(t *testing.T) {
	e := newEditor(t, `{}`, scripted.Say("A plan."))
	e.write("a.txt", "on disk")
	e.answer = "Keep"
	e.say(e.open(e.dir), "/plan fix @a.txt")
	if n := strings.Count(e.sent(), "on disk"); n != 1 {
		t.Errorf("the model got it %d times", n)
	}
}

func TestACommandWaitsForItsApproval(t *testing.T) {
	if !sandbox.Probe().Available {
		t.Skip("there is no sandbox here")
	}
	e := newEditor(t, `{}`, scripted.Call("bash", `{"command": "echo started; sh -c 'echo two > a.txt'"}`), scripted.Say("Done."))
	path := e.write("a.txt", "one\n")
	e.say(e.open(e.dir), "go")
	e.has(e.asked(), "The command waits to", "a.txt", "echo started")
	if text, _ := os.ReadFile(path); string(text) != "two\n" {
		t.Errorf("the file holds %q", text)
	}
}

func TestAFormAsksWhereTheEditorHasThem(t *testing.T) {
	e := newEditor(t, `{"elicitation": {"form": {}}}`)
	session := e.open(e.dir)
	e.form = object{"text": "Plums"}
	e.say(session, "/rename")
	e.has(e.shown(), `"title":"Plums"`)
	e.form = object{"choice": "2"}
	e.say(session, "/effort")
	e.has(e.asked(), `"oneOf"`)
	e.has(e.shown(), "config_option_update")
}

func TestAttachmentsReachTheModelUnlessARuleDeniesThem(t *testing.T) {
	e := newEditor(t, `{}`, scripted.Say("Seen."))
	settings := filepath.Join(e.home, ".kcode/config.toml")
	old, _ := os.ReadFile(settings)
	e.write(settings, string(old)+"[permissions]\ndeny = ['fs_read(private.txt)']\n")
	uri := func(path string) string { return (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String() }
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	e.say(e.open(e.dir), "Compare",
		object{"type": "resource_link", "name": "a", "uri": uri(e.write("my notes.txt", "on disk"))},
		object{"type": "resource", "resource": object{"uri": uri(filepath.Join(e.dir, "b.go")) + "#L1:2", "text": "not saved"}},
		object{"type": "resource", "resource": object{"uri": uri(filepath.Join(e.dir, "private.txt")), "text": "hush"}},
		object{"type": "image", "mimeType": "image/jpeg", "data": picture.Bytes(), "_meta": object{"filler": strings.Repeat("x", 11<<20)}},
	)
	for _, want := range []string{`Compare @"my notes.txt" @b.go#L1:2`, "on disk", "not saved"} {
		e.has(e.sent(), want)
	}
	e.lacks(e.sent(), "hush")
	e.has(e.shown(), "private.txt is not attached")
	request, _ := json.Marshal(e.model.Requests()[0].Messages)
	e.has(string(request), "image/png")
}

func TestAProjectIsTrustedOnlyOnceTheUserSaysSo(t *testing.T) {
	for answer, wantModel := range map[string]string{"Go on": "m1", "Trust for now": "theirs"} {
		e := newEditor(t, `{}`, scripted.Say("One."), scripted.Say("Two."))
		e.write(".kcode/config.toml", "default_model = 'test/theirs'")
		e.answer = answer
		session := e.open(e.dir)
		e.say(session, "go")
		e.say(session, "again")
		if got := e.model.Requests()[0].Model; got != wantModel || len(e.questions) != 1 {
			t.Errorf("%s: the model was %q, after %d questions", answer, got, len(e.questions))
		}
		if warned := strings.Contains(e.shown(), "kcode trust"); warned != (wantModel == "m1") {
			t.Errorf("%s: warned is %v", answer, warned)
		}
	}
}

func TestTheEditorsServersAreConnected(t *testing.T) {
	listener, err := mcp.Listen("0", false)
	if err != nil {
		t.Fatal(err)
	}
	hello := func(context.Context, tool.Call) (tool.Result, error) {
		return tool.Result{Text: "Hello from the editor."}, nil
	}
	go func() { _ = mcp.ServeHTTP(t.Context(), listener, []tool.Tool{{Name: "hello", Run: hello}}, nil) }()
	e := newEditor(t, `{}`, scripted.Call("ide__hello", `{}`), scripted.Say("Done."))
	e.say(e.open(e.dir,
		object{"type": "http", "name": "ide", "url": "http://" + listener.Addr().String() + "/mcp", "headers": []object{}},
		object{"name": "gone", "command": "/no/such/program", "args": []string{}, "env": []object{}},
	), "go")
	e.has(e.sent(), "Hello from the editor.")
	e.has(e.shown(), "/no/such/program")
}

func TestAUserWithNoKeyIsShownTheWayIn(t *testing.T) {
	e := newEditor(t, `{}`)
	e.write(filepath.Join(e.home, ".kcode/config.toml"), "default_model = 'openai/gpt-4o'")
	e.has(e.ask("initialize", object{"protocolVersion": 1, "clientCapabilities": object{"auth": object{"terminal": true}}}), `"--login"`)
	e.has(e.ask("session/new", object{"cwd": e.dir, "mcpServers": []object{}}), "-32000", "kcode login")
	e.has(e.ask("authenticate", object{"methodId": "login"}), "-32000")
	env := &command.Env{Stdin: strings.NewReader("sk-test-0123456789"), Stdout: io.Discard, Stderr: io.Discard}
	env.Environ = []string{}
	cli.Run(t.Context(), env, []string{"login", "openai", "--project", e.dir})
	e.has(e.ask("authenticate", object{"methodId": "login"}), "{}")
	e.open(e.dir)
}

func TestBadRequestsGetErrorsAndEndNothing(t *testing.T) {
	e := newEditor(t, `{}`, scripted.Say("Fine."))
	for line, want := range map[string]string{"{oops\n": "-32700", "\r\n[1]\r\n": "-32600"} {
		fmt.Fprint(e.in, line)
		e.has(e.reply(), want)
	}
	e.has(e.ask("session/new", object{"cwd": "relative", "mcpServers": []object{}}), "-32602", "absolute")
	e.has(e.ask("session/new", object{"cwd": filepath.Join(e.dir, "missing"), "mcpServers": []object{}}), "-32602", "missing")
	e.has(e.ask("session/prompt", prompt("nobody", "go")), "-32002")
	e.has(e.ask("session/list", object{"cursor": "x"}), "-32602")
	e.has(e.ask("no/such", object{}), "-32601")
	session := e.open(e.dir)
	e.has(e.ask("session/prompt", prompt(session, " ")), "empty")
	e.has(e.ask("session/prompt", prompt(session, "a", object{"type": "image", "mimeType": "image/png", "data": "aGk="})), "PNG")
	e.say(session, "go")
}

func TestAcpxDrivesATurnWithAnApproval(t *testing.T) {
	if _, err := exec.LookPath("acpx"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("npm's acpx is not installed")
	}
	e := newEditor(t, `{}`, edit(), scripted.Say("Finished."))
	path := e.write("a.txt", "one\n")
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "acpx", "--agent", self+" acp", "--approve-all", "--format", "json", "exec", "edit it")
	cmd.Dir, cmd.Env = e.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + e.home}
	out, err := cmd.CombinedOutput()
	if text, _ := os.ReadFile(path); err != nil || string(text) != "two\n" {
		t.Fatalf("%v; the file holds %q after:\n%s", err, text, out)
	}
	e.has(string(out), "session/request_permission", `"type":"diff"`, "Finished.", "end_turn")
}
