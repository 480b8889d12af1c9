package plugin_test

import (
	"context"
	"errors"
	"os"
	"runtime"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/internal/fake"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/plugin/policy"
)

func TestMain(m *testing.M) { fake.Main(m) }

type installer struct {
	origin   func(context.Context, plugin.Installed) (*policy.Origin, error)
	commands []core.Command
}

func (i installer) Origin(ctx context.Context, tree plugin.Installed) (*policy.Origin, error) {
	return i.origin(ctx, tree)
}

func (i installer) Commands(*plugin.Loader) []core.Command { return i.commands }

// says is a program with one tool, which returns text.
func says(text string) string { return fake.Line("register_tool", "which", "", `return "`+text+`"`) }

func which(s *fake.Site) string { return s.Call(s.Context(), "which", fake.Obj{}).Text }

func writeContent(s *fake.Site, dir string) {
	s.Write(dir+"/plugin.toml", "name = \"words\"\nversion = \"1.0.0\"\nkind = \"Content\"")
	s.Write(dir+"/commands/greet.md", "Say hello")
}

func hasCommand(s *fake.Site, name string) bool {
	_, ok := s.Host.Command(name)
	return ok
}

func TestABrokenPluginRegistersNothingAndTheRestLoad(t *testing.T) {
	s := fake.NewSite(t)
	s.Configure("[plugins.picky]\ntone = 5")
	s.Plugin("~/plugins/broken", "", fake.Line("register_tool", "half", "", "echo")+"raise main.lua:2: boom")
	s.Write("~/plugins/broken/commands/half.md", "text")
	s.Plugin("~/plugins/picky", "[settings.tone]\ntype = \"enum\"\noptions = [\"dry\", \"warm\"]", "")
	s.Plugin("~/plugins/misplaced", "", "")
	s.Must(os.Rename(s.Path("~/plugins/misplaced"), s.Path("~/plugins/other")))
	s.Write("~/plugins/empty/README.md", "")
	s.Write("~/plugins/.staging/plugin.toml", "ignored")
	s.Write("~/plugins/notes.txt", "ignored")
	s.Write("~/plugins/single_test.lua", "raise ignored")
	writeContent(s, "~/plugins/words")
	s.Write("~/plugins/words/agents/bad.md", "---\ntools: [\n---\ntext")
	s.Plugin("~/plugins/good", "", says("good"))
	s.Must(s.Open())
	s.Has(s.Warnings(), `"broken" was not loaded: main.lua:2: boom`, "tone is 5, but must be one of dry, warm", `holds the plugin "misplaced"`, "has no plugin.toml", "bad.md")
	s.Is(len(s.Loader.Plugins()), 6)
	s.Is(which(s), "good")
	s.Has(s.Call(t.Context(), "half", fake.Obj{}).Text, "unknown tool")
	s.Is([]bool{hasCommand(s, "/half"), hasCommand(s, "/greet")}, []bool{false, true})
}

func TestTheProjectsPluginWinsOnlyOnceTrusted(t *testing.T) {
	s := fake.NewSite(t)
	s.Plugin("~/plugins/p", "", says("user"))
	s.Plugin(".kcode/plugins/p", "", says("project"))
	writeContent(s, ".kcode/plugins/words")
	s.Must(s.Open())
	s.Is([]any{which(s), s.State("words"), hasCommand(s, "/greet")}, []any{"user", plugin.Untrusted, false})
	s.Must(s.Project.Trust())
	s.Must(s.Host.Reload(t.Context()))
	s.Is([]any{which(s), hasCommand(s, "/greet")}, []any{"project", true})

	// An edit lapses trust: the code that was trusted goes on, and the new code waits.
	s.Plugin(".kcode/plugins/p", "", says("pulled"))
	s.Must(s.Loader.Reload(t.Context()))
	s.Is(which(s), "project")
	s.Has(s.Warnings(), "kcode trust --dev p")
	s.Is(strings.Count(s.Warnings(), "was not reloaded"), 1)
	s.Must(s.Host.Reload(t.Context()))
	s.Is(which(s), "user")
}

func TestPolicyHoldsOnEveryPath(t *testing.T) {
	s := fake.NewSite(t)
	s.Write(".kcode/policy.toml", "[plugins]\nblocklist = [\"wor*\"]\ndeny_capabilities = [\"kv\", \"net\"]")
	s.Configure("[plugins.capabilities]\nsingle = [\"net\"]")
	writeContent(s, "~/plugins/words")
	s.Write("~/plugins/single.lua", "")
	s.Plugin("~/plugins/p", "", says("plain"))
	s.Must(s.Open())
	s.Is([]any{s.State("words"), s.State("single"), hasCommand(s, "/greet")}, []any{plugin.Blocked, plugin.Blocked, false})
	s.Has(s.Warnings(), s.Path(".kcode/policy.toml"), `blocklist has "wor*"`, `deny_capabilities has "net.http"`)

	s.Plugin("~/plugins/p", "[capabilities]\nkv = true", says("greedy"))
	s.Must(s.Loader.Reload(t.Context()))
	s.Has(which(s), "unknown tool")
}

func TestAnUnmetPolicyStopsSessionsUntilItIsMet(t *testing.T) {
	s := fake.NewSite(t)
	s.Write("~/policy.toml", "[plugins]\nrequired = [\"p\"]")
	s.Plugin("~/plugins/p", "", "raise boom")
	s.Has(s.Open(), `"p" is required by the policy`, "boom")
	s.Has(s.Prompt("hi"), "required")

	s.Plugin("~/plugins/p", "", says("here"))
	s.Must(s.Loader.Reload(t.Context()))
	s.Is(which(s), "here")

	s.Write("~/policy.toml", "[plugins]\nrequierd = [\"p\"]")
	s.Has(s.Loader.Reload(t.Context()), "requierd")
	s.Has(s.Prompt("hi"), "requierd")
	s.Is(len(s.Model.Requests()), 0)
}

func TestAPolicyOnOriginsFailsClosed(t *testing.T) {
	var tampered error
	origin := func(_ context.Context, b plugin.Installed) (*policy.Origin, error) {
		if string(b.Files["main.lua"]) != says("signed") || b.Scope != "user" {
			t.Errorf("the hook was shown %+v", b)
		}
		return &policy.Origin{Repository: "example.com/team/p", Unchanged: func() error { return tampered }}, nil
	}
	s := fake.NewSite(t)
	s.Write("~/policy.toml", "[registry]\nallow = [\"example.com/team/*\"]")
	s.Plugin("~/plugins/p", "", says("signed"))
	s.Must(s.Open())
	s.Is(s.State("p"), plugin.Blocked)
	s.Opts.Installer = installer{origin: origin}
	s.Must(s.Open())
	s.Is(which(s), "signed")
	tampered = errors.New("a skill differs")
	s.Must(s.Loader.Reload(t.Context()))
	s.Is(s.State("p"), plugin.Blocked)
}

func TestSavingReloads(t *testing.T) {
	s := fake.NewSite(t)
	s.Opts.Watch = true
	s.Must(s.Open())
	becomes := func(text string) { s.Helper(); s.Until(text, func() bool { return strings.Contains(which(s), text) }) }
	s.Plugin("~/plugins/p", "", says("created"))
	s.Plugin("~/plugins/bystander", "", "")
	becomes("created")
	s.Until("the bystander", func() bool { return s.State("bystander") == plugin.Loaded })
	bystander := s.Extension("bystander")

	s.Write("~/plugins/p/.main.lua.tmp", says("renamed"))
	s.Must(os.Rename(s.Path("~/plugins/p/.main.lua.tmp"), s.Path("~/plugins/p/main.lua")))
	becomes("renamed")

	s.Write("~/plugins/p/main.lua", "raise main.lua:1: typo")
	s.Until("the warning", func() bool { return strings.Contains(s.Warnings(), "runs as before: main.lua:1: typo") })
	s.Is(which(s), "renamed")

	s.Write("~/plugins/p/main.lua", says("mended"))
	becomes("mended")
	s.Write("~/plugins/p/commands/deep/new.md", "text")
	s.Until("the command", func() bool { return len(s.Extension("p").Commands) == 1 })

	s.Write(".kcode/policy.toml", "[plugins]\nblocklist = [\"p\"]")
	becomes("unknown tool")
	s.Must(os.Remove(s.Path(".kcode/policy.toml")))
	becomes("mended")
	s.Must(os.RemoveAll(s.Path("~/plugins/p")))
	becomes("unknown tool")
	if s.Extension("bystander") != bystander {
		t.Error("a plugin that did not change was restarted")
	}
}

func TestTakingAGrantAwayEndsTheVersionThatHeldIt(t *testing.T) {
	s := fake.NewSite(t).With("kv = true", fake.Line("kv_get", "k"))
	s.Plugin("~/plugins/p", "", fake.EvalTool+fake.Line("kv_get", "k"))
	s.Must(s.Loader.Reload(t.Context()))
	s.Is(s.State("p"), plugin.Failed)
	s.Has(s.Do("kv_get", "k"), "unknown tool")
}

func TestALinkedPluginReloadsToo(t *testing.T) {
	s := fake.NewSite(t)
	s.Opts.Watch = true
	s.Plugin("../repo/p", "", says("one"))
	s.Write("~/plugins/.keep", "")
	s.Must(os.Symlink(s.Path("../repo/p"), s.Path("~/plugins/p")))
	s.Must(s.Open())
	s.Is(which(s), "one")
	s.Write("../repo/p/main.lua", says("two"))
	s.Until("the edit", func() bool { return which(s) == "two" })
}

func TestAReloadWaitsForTheTurn(t *testing.T) {
	s := fake.NewSite(t)
	s.Plugin("~/plugins/p", "", says("old"))
	s.Must(s.Open())
	reloaded := make(chan error)
	s.Must(s.Prompt("go", scripted.Func(func(*model.Request) scripted.Step {
		s.Plugin("~/plugins/p", "", says("new")+fake.Line("log", "loaded"))
		go func() { reloaded <- s.Loader.Reload(t.Context()) }()
		s.Until("the load", func() bool { return s.Said("core.plugin.log", "message") != "" })
		return scripted.Call("which", "{}")
	}), scripted.Say("done")))
	s.Is(s.LastRequest().Messages[2].Text(), "old")
	s.Must(<-reloaded)
	s.Is(which(s), "new")
}

func TestReloadsLeaveNothingBehind(t *testing.T) {
	s := fake.NewSite(t).With("", "")
	workers := []string{s.Eval("pid").Text}
	before := runtime.NumGoroutine()
	for range 20 {
		s.Must(s.Host.Reload(t.Context()))
	}
	s.Until("goroutines to end", func() bool { return runtime.NumGoroutine() <= before+2 })
	workers = append(workers, s.Eval("pid").Text)
	s.Must(s.Host.Close())
	for _, pid := range workers {
		if _, err := os.Stat("/proc/" + pid); err == nil {
			t.Errorf("the worker %s outlived its plugin", pid)
		}
	}
}

func TestThePluginsCommand(t *testing.T) {
	s := fake.NewSite(t)
	commands := []core.Command{{Name: "install", Hint: "REF", Run: func(_ context.Context, _ *core.Session, ref string) (core.Output, error) {
		return core.Output{Text: "installing " + ref}, nil
	}}}
	s.Opts.Installer = installer{commands: commands}
	s.With(`"net.http" = ["api.example.com"]`, "")
	run := func(text string) any {
		result, err := s.Session().Submit(t.Context(), core.Input{Text: text})
		if err != nil {
			return err
		}
		return result.Output.Text
	}
	s.Has(run("/plugins"), "p 1.0.0", "user, loaded", "net.http (api.example.com)")
	s.Has(run("/plugins p"), "tools: eval, peek", "Risky", "send what it knows to api.example.com")
	s.Is(run("/plugins install  a/b"), "installing a/b")
	s.Has(run("/plugins q"), "no plugin", "install REF")
}

func (installer) Given(plugin.Installed) manifest.Grants                       { return nil }
func (installer) Give(context.Context, plugin.Installed, manifest.Grant) error { return nil }
