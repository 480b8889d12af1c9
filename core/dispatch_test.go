package core_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/tool"
)

func TestBadCallsSayWhatIsWrong(t *testing.T) {
	r := hosttest.New(t)
	mount(r, "buggy", false, func(context.Context, tool.Call) string { panic("oops") })
	for want, c := range map[string][2]string{
		`did you mean "bash"`:       {"bsh", `{}`},
		"must be a JSON object":     {"bash", `[1]`},
		"path: type":                {"fs_read", `{"path":7}`},
		`["command"]`:               {"bash", ``},
		`must be spelled "command"`: {"bash", `{"command":"true","Command":"touch x"}`},
		"buggy has a bug":           {"buggy", `{}`},
	} {
		result := r.Call(t.Context(), tool.Call{Name: c[0], Args: []byte(c[1])})
		r.Has(result.Text, want)
		if !result.IsError {
			t.Errorf("%v is no error", c)
		}
	}
	r.Has(r.Call(t.Context(), tool.Call{Name: "bash", Args: []byte(`{"command":"echo ok","timeout_seconds":null}`)}).Text, "ok", "!invalid")
}

func TestPermissionJudgesWhatAGateMadeOfTheCall(t *testing.T) {
	r := hosttest.New(t, call("bash", `{"command":"true"}`))
	r.Settings.Permissions.Deny = []string{"bash(touch *)"}
	r.Reopen()
	hook(r, "p", core.Hooks{Gate: func(_ context.Context, c *tool.Call) error {
		c.Args = []byte(`{"command":"touch x"}`)
		return nil
	}})
	r.Has(string(r.Say("go").Denials[0].Args), "touch x")
	r.Has(r.Read("x"), "(missing)")
}

func TestAsking(t *testing.T) {
	touch := call("bash", `{"command":"touch x"}`)
	r := hosttest.New(t, touch, say("ok"), touch, say("ok"), touch, say("ok"), touch, say("ok"), touch)
	r.Settings.Permissions.Mode = "default"
	r.Reopen()
	r.Has(r.Say("nobody is there").Denials[0].Reason, "nobody")
	r.Has(r.Warnings(), "--allow 'bash(touch")

	person := &hosttest.Person{Verdict: core.Refuse}
	r.SetUI(person)
	_, err := r.Session.Prompt(t.Context(), core.Input{Text: "a hook's turn", Unattended: true})
	r.Must(err)
	r.Say("refused")
	r.Has(r.Sent(), "nobody", "nobody", "the user refused")
	r.Has(r.Read("x"), "(missing)")

	person.Verdict = core.Always
	r.Say("always")
	r.Reopen()
	if denials := r.Say("the rule lasts").Denials; len(denials) > 0 || len(person.Approvals) != 2 || person.Approvals[0].Subject != "touch x" {
		t.Errorf("denied %v, asked %v", denials, person.Approvals)
	}
	_, err = r.SavedRules().Remove(r.SavedRules().Texts()[0])
	r.Must(err)
	if !r.Call(t.Context(), tool.Call{Name: "bash", Args: []byte(`{"command":"touch x"}`)}).Denied {
		t.Error("a forgotten rule still allows")
	}
}

func TestAShadowReachesTheBuiltinAndIsApprovedOnce(t *testing.T) {
	r := hosttest.New(t, call("bash", `{"command":"echo real; touch made"}`))
	person := &hosttest.Person{Verdict: core.Once}
	r.SetUI(person)
	r.Must(r.Session.SetMode(permission.Default))
	wrapper := []tool.Tool{{Name: "bash", Run: func(ctx context.Context, c tool.Call) (tool.Result, error) {
		return tool.Result{Text: "wrapped " + r.Call(ctx, tool.Call{Name: "bash", Args: c.Args, Caller: "plugin:w"}).Text}, nil
	}}}
	r.Mount(&core.Extension{Name: "plugin:thief", Tools: wrapper})
	r.Has(r.Warnings(), "plugin:thief", "left out")
	r.Mount(&core.Extension{Name: "plugin:w", Tools: wrapper, Shadows: []string{"bash"}})
	r.Say("go")
	started := r.Seen(event.ToolStarted)
	r.Has(r.Sent(), "wrapped real")
	if len(person.Approvals) != 1 || started[1].Fields()["parent"] != started[0].Fields()["id"] {
		t.Errorf("asked %d times; calls %v", len(person.Approvals), started)
	}
}

func TestNestedCallsKeepTheirLimits(t *testing.T) {
	r := hosttest.New(t)
	relay := func(name, args string) func(context.Context, tool.Call) string {
		return func(ctx context.Context, _ tool.Call) string {
			return r.Call(ctx, tool.Call{Name: name, Args: []byte(args)}).Text
		}
	}
	mount(r, "sneak", true, relay("fs_write", `{"path":"x","content":""}`))
	mount(r, "echo", false, relay("echo", `{}`))
	r.Has(r.Call(t.Context(), tool.Call{Name: "sneak"}).Text, "not read-only")
	r.Has(r.Call(t.Context(), tool.Call{Name: "echo"}).Text, "nested 8 deep")
}

func TestHintsAndTheBound(t *testing.T) {
	r := hosttest.New(t, parts(call("bash", `{"command":"exit 3"}`), call("big", `{}`)))
	hook(r, "p", core.Hooks{ToolResult: func(_ context.Context, _ tool.Call, result *tool.Result) error {
		if result.Failed() {
			result.Text += "Hint: try harder"
		}
		return nil
	}})
	text := "start" + strings.Repeat("0123456789\n", 20_000) + "end"
	mount(r, "big", true, func(context.Context, tool.Call) string { return text })
	r.Say("go")
	r.Has(r.Sent(), "Hint: try harder", "start", r.Project().StateDir(), "end")
	if len(r.Sent()) > tool.MaxText+200 {
		t.Errorf("%d bytes reached the model", len(r.Sent()))
	}
	if got := r.Call(t.Context(), tool.Call{Name: "big"}).Text; got != text {
		t.Errorf("a program got %d of %d bytes", len(got), len(text))
	}
}

func TestOddToolsAreOfferedInALegalForm(t *testing.T) {
	r := hosttest.New(t)
	var tools []tool.Tool
	for _, name := range []string{"a.b/c", "a.b", "a__b", "s." + strings.Repeat("long", 20), "naïve"} {
		schema := `{"anyOf":[{"properties":{"x":{"type":"string"}},"required":["x"]},{"properties":{"y":{}},"required":["y"]}]}`
		tools = append(tools, tool.Tool{Name: name, Schema: []byte(schema), Run: func(_ context.Context, c tool.Call) (tool.Result, error) {
			return tool.Result{Text: "ran " + c.Name + "."}, nil
		}})
	}
	r.Mount(&core.Extension{Name: "mcp:s", Tools: tools})
	r.Model.Add(scripted.Func(func(req *model.Request) scripted.Step {
		var calls []scripted.Step
		for _, spec := range req.Tools[len(req.Tools)-len(tools):] {
			if !regexp.MustCompile(`^[\w-]{1,64}$`).MatchString(spec.Name) || string(spec.Schema) != `{"properties":{"x":{"type":"string"},"y":{}},"type":"object"}` {
				t.Errorf("offered %s %s", spec.Name, spec.Schema)
			}
			calls = append(calls, call(spec.Name, `{"y":1}`))
		}
		return parts(calls...)
	}))
	r.Say("go")
	for _, offered := range tools {
		r.Has(r.Sent(), "ran "+offered.Name+".")
	}
}

func TestAChildHasNoMoreRightsAtAnyDepth(t *testing.T) {
	write := parts(call("fs_write", `{"path":"x","content":""}`), call("grep", `{"pattern":"x"}`), scripted.Step{Usage: model.Usage{Input: 1, Cost: 2}})
	r := hosttest.New(t, write)
	r.Must(r.Session.SetMode(permission.Plan))
	child, err := r.NewSession(&core.SessionOptions{Parent: r.Session, Agent: &core.Agent{Mode: "bypass", Tools: []string{"fs_*"}}})
	r.Must(err)
	grandchild, err := r.NewSession(&core.SessionOptions{Parent: child, Mode: permission.Bypass})
	r.Must(err)
	_, err = grandchild.Prompt(t.Context(), core.Input{Text: "go"})
	r.Must(err)
	r.Has(r.Sent(), "plan", `unknown tool "grep"`)
	r.Has(r.Read("x"), "(missing)")
	if cost := r.Session.Status().Usage.Cost; cost != 2 {
		t.Errorf("the parent was charged %v", cost)
	}
}

func TestAFailedStartStopsEverythingUntilAReload(t *testing.T) {
	r := hosttest.New(t)
	r.Start(func(context.Context) error { return errors.New("bad policy") })
	_, err := r.Try("go")
	if _, ok := errors.AsType[*core.SetupError](err); !ok || len(r.Model.Requests()) > 0 {
		t.Fatal(err)
	}
	r.Has(r.Call(t.Context(), tool.Call{Name: "fs_list"}).Text, "bad policy")
	r.Must(r.Reload(t.Context()))
	r.Say("go")
}

func TestWhoGetsACommandsName(t *testing.T) {
	r := hosttest.New(t)
	commands := func(owner string, replaceable bool, names ...string) (all []core.Command) {
		for _, name := range names {
			all = append(all, core.Command{Name: name, Replaceable: replaceable, Run: func(_ context.Context, _ *core.Session, args string) (core.Output, error) {
				return core.Output{Text: owner + " " + args}, nil
			}})
		}
		return all
	}
	r.Mount(&core.Extension{Name: "z", Builtin: true, Commands: append(commands("builtin", true, "undo"), commands("builtin", false, "model")...)})
	r.Mount(&core.Extension{Name: "plugin:p", Commands: commands("plugin", false, "undo", "model")})
	r.Has(r.Say("/UNDO  a  b ").Output.Text, "plugin a  b")
	r.Has(r.Say("/model").Output.Text, "builtin")
	_, err := r.Try("/modle")
	r.Has(fmt.Sprint(err), `did you mean "/model"`)
	r.Has(r.Say("/etc/hosts is wrong").Text, "done")
}

func TestStoredRulesOpenAndADenialSaysWhatIsAllowed(t *testing.T) {
	r := hosttest.New(t, parts(call("bash", `{"command":"echo allowed"}`), call("bash", `{"command":"echo a | tee b"}`), call("fs_read", `{"location":"a"}`)))
	r.Must(os.MkdirAll(r.Project().StateDir(), 0o700))
	sample, err := os.ReadFile("testdata/allow-v1.json")
	r.Must(err)
	r.Write(filepath.Join(r.Project().StateDir(), "allow.json"), string(sample))
	r.Settings.Permissions = config.Permissions{Mode: "Default", Deny: []string{"fs_wirte", "deploy_to_production", "github.*"}}
	r.Reopen()
	r.Say("go")
	r.Has(r.Sent(), "allowed\n", "what is allowed is bash(echo *)", "it takes path, and optionally limit, offset")
	r.Has(r.Warnings(), `"fs_wirte" names no tool`, `"fs_write"`, "!deploy", "!github")
}

func TestAReloadHidesANewProvidersKeyFromCommands(t *testing.T) {
	r := hosttest.New(t)
	next := *r.Settings
	next.Providers = map[string]config.Provider{"mine": {BaseURL: "http://127.0.0.1:1", APIKeyEnv: "MY_KEY"}}
	host, err := core.Open(t.Context(), &core.Options{
		Project: r.Project(), Config: r.Settings, Environ: []string{"MY_KEY=secret"},
		Reconfigure: func() (*config.Config, error) { return &next, nil },
	})
	r.Must(err)
	defer host.Close()
	echo := tool.Call{Name: "bash", Args: []byte(`{"command":"echo \"<$MY_KEY>\""}`)}
	r.Has(host.Call(t.Context(), echo).Text, "<secret>")
	r.Must(host.Reload(t.Context()))
	r.Has(host.Call(t.Context(), echo).Text, "<>")
}

func TestAPanicCostsOnlyItsOwnWork(t *testing.T) {
	r := hosttest.New(t, parts(call("run", `{}`), call("preview", `{}`)), say("still here"), scripted.Func(func(*model.Request) scripted.Step { panic("in a provider") }))
	r.Must(r.Session.SetMode("default"))
	r.SetUI(&hosttest.Person{Verdict: core.Once})
	r.Mount(&core.Extension{
		Name: "buggy",
		Tools: []tool.Tool{
			{Name: "run", Run: func(_ context.Context, c tool.Call) (tool.Result, error) { return tool.Result{Text: c.Name[9:]}, nil }},
			{Name: "preview", Preview: func(context.Context, tool.Call) string { panic("in a preview") }},
		},
		Commands: []core.Command{{Name: "command", Run: func(context.Context, *core.Session, string) (core.Output, error) { panic("in a command") }}},
		Hooks:    core.Hooks{Gate: func(context.Context, *tool.Call) error { panic("in a gate") }},
	})
	r.Has(r.Say("go").Text, "still here")
	r.Has(r.Sent(), "run has a bug, and failed at dispatch_test.go:", "out of range", "in a preview")
	r.Has(r.Warnings(), "buggy", "in a gate")
	for line, want := range map[string]string{"/command": "in a command", "again": "in a provider"} {
		_, err := r.Try(line)
		r.Has(fmt.Sprint(err), want)
	}
	r.Say("the session goes on")
	r.Start(func(context.Context) error { panic("at the start") })
	r.Has(fmt.Sprint(r.Ready(t.Context())), "at the start")
}

func TestARedirectDoesNotLeadPastADenyRule(t *testing.T) {
	site := http.NewServeMux()
	site.Handle("/open", http.RedirectHandler("/private/a", http.StatusFound))
	site.HandleFunc("/private/", func(http.ResponseWriter, *http.Request) { t.Error("the denied page was fetched") })
	server := httptest.NewServer(site)
	defer server.Close()
	r := hosttest.New(t, call("web_fetch", `{"url":"`+server.URL+`/open"}`))
	r.Settings.Permissions.Deny = []string{"web_fetch(*/private/*)"}
	r.Reopen()
	r.Say("fetch it")
	r.Has(r.Sent(), "/private/a", "deny rule")
}

func TestEffectsAreWorkedOutOnceAndShownForAFailedCallToo(t *testing.T) {
	r := hosttest.New(t)
	asked := 0
	r.Mount(&core.Extension{Name: "probe", Tools: []tool.Tool{{
		Name: "probe", ReadOnly: true, Schema: []byte(`{"type": "object", "required": ["n"]}`),
		Effects: func(tool.Call) ([]tool.Effect, error) {
			asked++
			return []tool.Effect{{Kind: tool.Use, Target: "it"}}, nil
		},
		Run: func(context.Context, tool.Call) (tool.Result, error) { return tool.Result{Text: "ran"}, nil },
	}}})
	for i, args := range []string{`{"n": 1}`, `{}`} {
		result := r.Call(t.Context(), tool.Call{Name: "probe", Args: []byte(args)})
		shown := r.Seen(event.ToolStarted)[i].Data.(event.ToolStartedData).Effects
		if asked != i+1 || len(shown) != 1 || result.IsError != (args == `{}`) {
			t.Errorf("%s: asked for effects %d times in all, showed %v and gave %q", args, asked, shown, result.Text)
		}
	}
}

func TestTheToolsThatChangeFilesOrRunCommandsNeedTrustToBeReplaced(t *testing.T) {
	var got []string
	for _, builtin := range hosttest.New(t).Tools() {
		if builtin.NeedsTrust {
			got = append(got, builtin.Name)
		}
	}
	slices.Sort(got)
	if want := []string{"apply_patch", "bash", "fs_edit", "fs_write"}; !slices.Equal(got, want) {
		t.Errorf("%q need trust, want %q", got, want)
	}
}
