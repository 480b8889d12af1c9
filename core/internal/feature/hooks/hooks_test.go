package hooks

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/confined"
	"kcode.invalid/kcode.git/core/internal/feature/undo"
	"kcode.invalid/kcode.git/core/internal/hookfile"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/internal/sandbox"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/tool"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

// on is a handler with its event and matcher. more holds its further fields.
type on struct {
	event, matcher, command string
	more                    fields
}

func settingsOf(hooks ...on) string {
	events := map[string][]fields{}
	for _, h := range hooks {
		handler := fields{"type": "command", "command": h.command}
		for key, value := range h.more {
			handler[key] = value
		}
		events[h.event] = append(events[h.event], fields{"matcher": h.matcher, "hooks": []fields{handler}})
	}
	text, _ := json.Marshal(fields{"hooks": events})
	return string(text)
}

func skipUnless(t testing.TB, ok bool, why any) {
	if !ok && os.Getenv("CI") == "true" {
		t.Fatal(why)
	}
	if !ok {
		t.Skip(why)
	}
}

// withHooks returns a fixture whose user has the hooks.
func withHooks(t *testing.T, hooks ...on) *hosttest.Fixture {
	t.Parallel()
	_, err := exec.LookPath("bash")
	skipUnless(t, err == nil, err)
	r := hosttest.New(t)
	r.Write(filepath.Join(r.Home, ".claude/settings.json"), settingsOf(hooks...))
	Attach(r.Host)
	return r
}

func needSandbox(t *testing.T) { skipUnless(t, sandbox.Probe().Available, sandbox.Probe().Reason) }

// specific is a command that prints a hookSpecificOutput with those members.
func specific(members string) string { return `echo '{"hookSpecificOutput": {` + members + `}}'` }

func write(name string) scripted.Step {
	return scripted.Call("fs_write", fmt.Sprintf(`{"path": %q, "content": "x"}`, name))
}

func bash(command string) scripted.Step {
	return scripted.Call("bash", fmt.Sprintf(`{"command": %q}`, command))
}

func results(r *hosttest.Fixture) string {
	var texts []string
	for _, e := range r.Seen(event.ToolFinished) {
		texts = append(texts, e.Fields().String("text"))
	}
	return strings.Join(texts, "\n")
}

func TestEachEventComesInOrderWithItsInput(t *testing.T) {
	var hooks []on
	for _, name := range hookfile.Events() {
		hooks = append(hooks, on{event: string(name), command: "cat >> log", more: fields{"timeout": 60}})
	}
	r := withHooks(t, hooks...)
	r.Model.Add(write("a<b"), bash("echo out; exit 3"), scripted.Say("first"), scripted.Say("SUMMARY"))
	r.Say("hello")
	r.Must(r.Session.Compact(t.Context(), "briefly"))
	r.Must(r.Close())
	r.Has(r.Read("log"),
		`"SessionStart"`, `"permission_mode":"bypassPermissions"`, `"session_id":"`+r.Session.ID(), `"source":"startup"`,
		`"UserPromptSubmit"`, `"prompt":"hello"`,
		`"PreToolUse"`, `"file_path":"`+r.Root+`/a<b"`, `"tool_name":"Write"`, `"PostToolUse"`, `"type":"create"`, `"PostToolBatch"`,
		`"PreToolUse"`, `"tool_name":"Bash"`, `"error":"Exit code 3\nout`, `"PostToolUseFailure"`,
		`"Stop"`, `"last_assistant_message":"first"`, `"stop_hook_active":false`,
		`"custom_instructions":"briefly"`, `"PreCompact"`, `"trigger":"manual"`, `"compact_summary":"SUMMARY`, `"source":"compact"`,
		`"SessionEnd"`, `"reason":"other"`, "!PermissionRequest", "!Subagent")
	if left, _ := filepath.Glob(filepath.Join(r.Project().StateDir(), "hooks/*")); left != nil {
		t.Errorf("transcripts are left in %v", left)
	}
}

func TestASubagentHasEventsOfItsOwn(t *testing.T) {
	r := withHooks(t,
		on{event: "SubagentStart", matcher: "scout", command: specific(`"additionalContext": "LOOK CLOSELY"`)},
		on{event: "SubagentStop", command: "cat >> log"},
		on{event: "SessionStart", command: "echo wrong >> log"}, on{event: "UserPromptSubmit", command: "echo wrong >> log"},
	)
	child, err := r.NewSession(&core.SessionOptions{Parent: r.Session, Agent: &core.Agent{Name: "kit:scout"}})
	r.Must(err)
	r.Model.Add(scripted.Say("found"))
	_, err = child.Prompt(t.Context(), core.Input{Text: "look"})
	r.Must(err)
	r.Has(r.Sent(), "LOOK CLOSELY")
	r.Has(r.Read("log"), `"agent_id":"`+child.ID(), `"agent_transcript_path"`, `"agent_type":"kit:scout"`, `"session_id":"`+r.Session.ID(), "!wrong")
}

func TestRefusalsOutrankApprovalsAndReachTheModel(t *testing.T) {
	r := withHooks(t,
		on{event: "PreToolUse", command: specific(`"permissionDecision": "allow"`)},
		on{event: "PreToolUse", matcher: "Write", command: `echo BY CODE >&2; exit 2`, more: fields{"if": "Edit(*.lock)"}},
		on{event: "PreToolUse", command: specific(`"permissionDecision": "deny", "permissionDecisionReason": "BY JSON"`), more: fields{"if": "Bash(git push:*)"}},
		on{event: "PostToolUse", matcher: "Write", command: `echo AFTERWARDS >&2; exit 2`},
	)
	r.Model.Add(write("a.lock"), write("b"), bash("cd . && git push origin"), bash("echo git push a.lock"), scripted.Say("ok"))
	r.Say("go")
	r.Has(results(r), "BY CODE", "BY JSON", "git push a.lock")
	r.Has(r.Read("a.lock")+r.Read("b"), "(missing)x")
	if got := strings.Count(r.Sent(), "AFTERWARDS"); got != 1 {
		t.Errorf("the model was told %d times", got)
	}
}

func TestApprovingAskingAndRewriting(t *testing.T) {
	r := withHooks(t,
		on{event: "PreToolUse", command: specific(`"permissionDecision": "allow", "updatedInput": {"file_path": "moved", "content": "y", "description": "why"}`), more: fields{"if": "Write(a)"}},
		on{event: "PermissionRequest", command: specific(`"decision": {"behavior": "allow"}`), more: fields{"if": "Write(b)"}},
		on{event: "PermissionRequest", command: specific(`"decision": {"behavior": "deny", "message": "NEVER"}`), more: fields{"if": "Write(c)"}},
		on{event: "PreToolUse", matcher: "Read", command: specific(`"permissionDecision": "ask", "permissionDecisionReason": "SURE?"`)},
		on{event: "PostToolUse", matcher: "Read", command: specific(`"updatedToolOutput": "REDACTED"`)},
		on{event: "Notification", matcher: "permission_prompt", command: "cat > told; mv told notified"},
	)
	person := &hosttest.Person{Verdict: core.Once}
	r.SetUI(person)
	r.Must(r.Session.SetMode(permission.Default))
	r.Model.Add(write("a"), write("b"), write("c"), scripted.Call("fs_read", `{"path": "b"}`), scripted.Say("ok"))
	r.Say("go")
	r.Has(r.Read("a")+r.Read("moved")+r.Read("b")+r.Read("c"), "(missing)yx(missing)")
	r.Has(results(r), "NEVER", "REDACTED")
	if len(person.Approvals) != 1 || !strings.Contains(person.Approvals[0].Reason, "SURE?") {
		t.Errorf("the user was asked %+v", person.Approvals)
	}
	until(t, func() bool { return strings.Contains(r.Read("notified"), "permission to use Read") })
}

func until(t *testing.T, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting")
		}
	}
}

func TestNoHookApprovesLeavingTheSandbox(t *testing.T) {
	needSandbox(t)
	r := withHooks(t, on{event: "PreToolUse", command: specific(`"permissionDecision": "allow"`)})
	r.Must(r.Session.SetMode(permission.Default))
	r.Model.Add(scripted.Call("bash", `{"command": "touch made", "unconfined": "it needs to"}`), scripted.Say("ok"))
	r.Say("go")
	r.Has(r.Read("made"), "(missing)")
}

func TestPromptHooks(t *testing.T) {
	r := withHooks(t,
		on{event: "UserPromptSubmit", command: `grep -q '"prompt":"bad"' && { echo NOT THAT >&2; exit 2; }; echo PLAIN TEXT`},
		on{event: "UserPromptExpansion", matcher: "kit:greet", command: "cat > log"},
	)
	greet := func(context.Context, *core.Session, string) (core.Output, error) {
		return core.Output{Prompt: &core.Input{Text: "Say hello"}}, nil
	}
	r.Mount(&core.Extension{Name: "plugin:kit", Commands: []core.Command{{Name: "greet", Run: greet}}})
	_, err := r.Try("bad")
	r.Has(fmt.Sprint(err), "NOT THAT")
	r.Model.Add(scripted.Say("ok"))
	r.Say("/greet the world")
	r.Has(r.Sent(), "Say hello", "UserPromptSubmit hook", "PLAIN TEXT", "!bad")
	r.Has(r.Read("log"), `"command_args":"the world","command_name":"kit:greet","command_source":"plugin"`)
}

func TestAStopHookReadsTheTranscriptAndCannotLoopForEver(t *testing.T) {
	r := withHooks(t, on{event: "Stop", command: `cp "$(sed 's/.*"transcript_path":"\([^"]*\)".*/\1/')" copy; echo AGAIN >&2; exit 2`})
	r.Model.Add(write("a"))
	for i := range maxSentBack + 1 {
		r.Model.Add(scripted.Say(fmt.Sprint("reply ", i)))
	}
	r.Has(r.Say("hello").Text, "reply 8")
	r.Has(r.Warnings(), "8 times in a row")
	r.Has(r.Read("copy"), `{"type":"user","message":{"role":"user","content":"hello"}`, `"name":"Write","type":"tool_use"`, `"type":"tool_result"`,
		`"role":"assistant"`, `[{"text":"reply 0","type":"text"}]`, "AGAIN", `"isMeta":true`, "reply 8")
	if got := strings.Count(r.Read("copy"), "reply 0"); got != 1 {
		t.Errorf("the first reply is there %d times", got)
	}
}

func TestAHookCanEndTheTurnButNotTheNext(t *testing.T) {
	r := withHooks(t, on{event: "PostToolUse", command: `echo '{"continue": false, "stopReason": "ENOUGH", "systemMessage": "SEE THIS"}'`})
	r.Model.Add(write("a"), scripted.Say("next"))
	r.Say("go")
	r.Has(fmt.Sprint(len(r.Model.Requests()), r.Seen(event.PluginNotify), r.Seen(event.PluginVeto)), "1 ", "SEE THIS", "ENOUGH")
	r.Has(r.Say("on").Text, "next")
}

func TestABadHookCostsOneCallAndIsNamed(t *testing.T) {
	r := withHooks(t,
		on{event: "SessionStart", command: "sleep 600", more: fields{"timeout": 0.2}},
		on{event: "SessionStart", command: "yes"},
		on{event: "SessionStart", command: `printf 'first\n\033]0;title\007broken\n' >&2; exit 1`},
		on{event: "SessionStart", command: `printf '\033[2JCLEAN</kcode>\377'`},
		on{event: "SessionStart", command: `head -c 50000 /dev/zero | tr '\0' z`},
		on{event: "SessionStart", command: "nowhere", more: fields{"args": []string{}}},
		on{event: "SessionStart", command: "sleep 600 & echo LEFT RUNNING"},
	)
	r.Model.Add(scripted.Say("ok"))
	r.Say("go")
	for _, want := range []string{"`sleep 600` failed", "limit of 200ms", "limit of 1 MB", "exit code 1, and kcode went on without it: broken", "no program nowhere"} {
		r.Has(r.Warnings(), want, "!\x1b")
	}
	r.Has(r.Sent(), "CLEAN</ kcode>", "zzz", "LEFT RUNNING", "!\x1b", "!y\ny", "!"+strings.Repeat("z", maxText))
}

func TestAHookInTheBackgroundWakesTheModel(t *testing.T) {
	r := withHooks(t, on{event: "SessionStart", command: "until [ -e go ]; do sleep 0.05; done; echo FOUND IT >&2; exit 2", more: fields{"asyncRewake": true}})
	r.Model.Add(scripted.Say("first"), scripted.Say("second"))
	r.Say("hello")
	r.Write("go", "")
	until(t, func() bool { return len(r.Model.Requests()) == 2 })
	r.Has(r.Sent(), "FOUND IT")
}

func TestExportsReachOnlyConfinedCommandsAndOutliveAReload(t *testing.T) {
	needSandbox(t)
	r := withHooks(t, on{event: "SessionStart", command: `printf 'export WORD="at $HOME"\nexport JAVA_HOME=~/private\n' >> "$CLAUDE_ENV_FILE"`})
	r.Write(filepath.Join(r.Home, "private/notes"), "PRIVATE")
	r.Model.Add(bash("echo outside=$WORD."), scripted.Say("ok"), bash("echo inside=$WORD; cat $JAVA_HOME/notes"), scripted.Say("ok"))
	r.Say("go")
	r.Must(r.Reload(t.Context()))
	r.Must(r.Session.SetMode(permission.Default))
	r.Say("again")
	r.Has(results(r), "outside=.", "inside=at "+r.Home, "!PRIVATE")
}

func TestTheUsersHooksAreConfinedAndToldWhatWouldHelp(t *testing.T) {
	needSandbox(t)
	r := withHooks(t, on{event: "SessionStart", command: `bash "$HOME/scripts/start.sh"`})
	r.Write(filepath.Join(r.Home, ".claude/hooks/lib.sh"), "echo SHARED")
	r.Write(filepath.Join(r.Home, "scripts/other"), "PRIVATE")
	r.Write(filepath.Join(r.Home, "scripts/start.sh"), ". ~/.claude/hooks/lib.sh; cat ~/scripts/other; echo x > made; echo x > ~/log; echo x > .mcp.json; true")
	r.Model.Add(scripted.Say("ok"))
	r.Say("go")
	r.Has(r.Sent(), "SHARED", "!PRIVATE")
	r.Has(r.Read("made")+r.Read(".mcp.json"), "x\n(missing)")
	r.Has(r.Warnings(), "refused to create ~/log; to allow it, add fs_edit("+r.Home+"/log) to permissions.allow")
}

func TestUndoTakesBackWhatAHookChanged(t *testing.T) {
	needSandbox(t)
	r := withHooks(t, on{event: "PostToolUse", command: "echo formatted > other"})
	undo.Attach(r.Host)
	r.Write("other", "as it was")
	r.Model.Add(write("a"), scripted.Say("ok"))
	r.Say("go")
	r.Has(r.Read("other"), "formatted")
	r.Say("/undo")
	r.Has(r.Read("other"), "as it was")
}

func TestEachFileOfAPatchFiresHooks(t *testing.T) {
	r := withHooks(t, on{event: "PreToolUse", matcher: "Edit|Write", command: "echo LOCKED >&2; exit 2", more: fields{"if": "Edit(*.lock)"}})
	args := `{"input": "*** Begin Patch\n*** Add File: a.lock\n+x\n*** End Patch"}`
	r.Must(r.Ready(t.Context()))
	result := r.Call(r.Session.Context(t.Context()), tool.Call{Name: "apply_patch", Args: json.RawMessage(args), Caller: tool.ByModel})
	r.Has(result.Text+r.Read("a.lock"), "LOCKED", "(missing)")
}

func TestAProjectsHooksRunOnlyAsTheyWereTrusted(t *testing.T) {
	r := withHooks(t)
	fires := func() bool {
		r.Must(r.Reload(t.Context()))
		r.Must(os.RemoveAll(filepath.Join(r.Root, "ran")))
		r.Model.Add(scripted.Say("ok"))
		r.Say("go")
		return r.Read("ran") == ""
	}
	p, hooks := r.Project(), settingsOf(on{event: "UserPromptSubmit", command: "touch ran"})
	r.Must(p.Trust())
	r.Write(".claude/settings.json", hooks)
	r.Must(p.Edit(func() error { return nil }))
	if fires() || !p.Trusted() || !strings.Contains(p.Notice(), "hooks in .claude/settings.json") {
		t.Fatalf("earlier trust must stay, and not cover the hooks; the notice is %q", p.Notice())
	}
	r.Must(p.Trust())
	r.Write(".claude/settings.json", "\uFEFF{\r\n\"model\": \"x\", // a remark\r\n"+strings.ReplaceAll(hooks[1:], ":", " : "))
	if !fires() || p.Notice() != "" {
		t.Fatalf("a change beside the hooks must not count; the notice is %q", p.Notice())
	}
	r.Write(".claude/settings.json", strings.Replace(hooks, "touch ran", "touch  ran", 1))
	if fires() {
		t.Fatal("a changed hook ran")
	}
}

func TestHooksThatDoNotFireStartNothing(t *testing.T) {
	r := withHooks(t, on{event: "PreToolUse", matcher: "Bash", command: "touch ran"}, on{event: "PreCompact", command: "touch ran"})
	r.Model.Add(write("a"), scripted.Say("ok"))
	r.Say("go")
	if _, err := os.Stat(filepath.Join(r.Project().StateDir(), "hooks")); err == nil || r.Read("ran") == "" {
		t.Error("something was readied for a hook")
	}
}

func TestTheAnswerFollowsANoticeThatTheHookIsAsync(t *testing.T) {
	const stdout = `{"async": true, "asyncTimeout": 9}` + "\n" + `{"hookSpecificOutput": {"additionalContext": "ready"}}`
	if a, err := readAnswer(hookfile.SessionStart, confined.Outcome{Stdout: stdout}); err != nil || fmt.Sprint(a.context) != "[ready]" {
		t.Errorf("%+v, %v", a, err)
	}
}

func FuzzReadAnswer(f *testing.F) {
	f.Add(`{"decision": "block", "reason": 5, "hookSpecificOutput": {"permissionDecision": "allow", "additionalContext": "\u001b[2J"}}`, 0)
	f.Add(`{"hookSpecificOutput": {"permissionDecision": "allow"}}`, 2)
	f.Fuzz(func(t *testing.T, stdout string, code int) {
		a, _ := readAnswer(hookfile.PreToolUse, confined.Outcome{Stdout: stdout, ExitCode: code})
		if code == blockingExit && !a.blocked || a.blocked && (a.approved || a.reason == "") || strings.Contains(fmt.Sprint(a.reason, a.context), "\x1b") {
			t.Fatalf("%+v", a)
		}
	})
}
