package plugin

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
	"kcode.invalid/kcode.git/core/plugin/policy"
)

// says is a program with one tool, which returns text.
func says(text string) string { return line("register_tool", "which", "", `return "`+text+`"`) }

func (s *site) which() string { return s.call(s.Context(), "which", obj{}).Text }

func (s *site) content(dir string) {
	s.write(dir+"/plugin.toml", "name = \"words\"\nversion = \"1.0.0\"\nkind = \"Content\"")
	s.write(dir+"/commands/greet.md", "Say hello")
}

func (s *site) hasCommand(name string) bool {
	_, ok := s.host.Command(name)
	return ok
}

func TestABrokenPluginRegistersNothingAndTheRestLoad(t *testing.T) {
	s := newSite(t)
	s.configure("[plugins.picky]\ntone = 5")
	s.plugin("~/plugins/broken", "", line("register_tool", "half", "", "echo")+"raise main.lua:2: boom")
	s.write("~/plugins/broken/commands/half.md", "text")
	s.plugin("~/plugins/picky", "[settings.tone]\ntype = \"enum\"\noptions = [\"dry\", \"warm\"]", "")
	s.plugin("~/plugins/misplaced", "", "")
	s.must(os.Rename(s.path("~/plugins/misplaced"), s.path("~/plugins/other")))
	s.write("~/plugins/empty/README.md", "")
	s.write("~/plugins/.staging/plugin.toml", "ignored")
	s.write("~/plugins/notes.txt", "ignored")
	s.write("~/plugins/single_test.lua", "raise ignored")
	s.content("~/plugins/words")
	s.write("~/plugins/words/agents/bad.md", "---\ntools: [\n---\ntext")
	s.plugin("~/plugins/good", "", says("good"))
	s.must(s.open())
	s.has(s.warnings(), `"broken" was not loaded: main.lua:2: boom`, "tone is 5, but must be one of dry, warm", `holds the plugin "misplaced"`, "has no plugin.toml", "bad.md")
	s.is(len(s.loader.Plugins()), 6)
	s.is(s.which(), "good")
	s.has(s.call(t.Context(), "half", obj{}).Text, "unknown tool")
	s.is([]bool{s.hasCommand("/half"), s.hasCommand("/greet")}, []bool{false, true})
	if s.loader.running("words").process != nil {
		t.Error("a Content plugin started a process")
	}
}

func TestTheProjectsPluginWinsOnlyOnceTrusted(t *testing.T) {
	s := newSite(t)
	s.plugin("~/plugins/p", "", says("user"))
	s.plugin(".kcode/plugins/p", "", says("project"))
	s.content(".kcode/plugins/words")
	s.must(s.open())
	s.is([]any{s.which(), s.state("words"), s.hasCommand("/greet")}, []any{"user", Untrusted, false})
	s.must(s.project.Trust())
	s.must(s.host.Reload(t.Context()))
	s.is([]any{s.which(), s.hasCommand("/greet")}, []any{"project", true})

	// An edit lapses trust: the code that was trusted goes on, and the new code waits.
	s.plugin(".kcode/plugins/p", "", says("pulled"))
	s.must(s.loader.Reload(t.Context()))
	s.is(s.which(), "project")
	s.has(s.warnings(), "kcode trust --dev p")
	s.is(strings.Count(s.warnings(), "was not reloaded"), 1)
	s.must(s.host.Reload(t.Context()))
	s.is(s.which(), "user")
}

func TestPolicyHoldsOnEveryPath(t *testing.T) {
	s := newSite(t)
	s.write(".kcode/policy.toml", "[plugins]\nblocklist = [\"wor*\"]\ndeny_capabilities = [\"kv\", \"net\"]")
	s.configure("[plugins.capabilities]\nsingle = [\"net\"]")
	s.content("~/plugins/words")
	s.write("~/plugins/single.lua", "")
	s.plugin("~/plugins/p", "", says("plain"))
	s.must(s.open())
	s.is([]any{s.state("words"), s.state("single"), s.hasCommand("/greet")}, []any{Blocked, Blocked, false})
	s.has(s.warnings(), s.path(".kcode/policy.toml"), `blocklist has "wor*"`, `deny_capabilities has "net.http"`)

	s.plugin("~/plugins/p", "[capabilities]\nkv = true", says("greedy"))
	s.must(s.loader.Reload(t.Context()))
	s.has(s.which(), "unknown tool")
}

func TestAnUnmetPolicyStopsSessionsUntilItIsMet(t *testing.T) {
	s := newSite(t)
	s.write("~/policy.toml", "[plugins]\nrequired = [\"p\"]")
	s.plugin("~/plugins/p", "", "raise boom")
	s.has(s.open(), `"p" is required by the policy`, "boom")
	s.has(s.prompt("hi"), "required")

	s.plugin("~/plugins/p", "", says("here"))
	s.must(s.loader.Reload(t.Context()))
	s.is(s.which(), "here")

	s.write("~/policy.toml", "[plugins]\nrequierd = [\"p\"]")
	s.has(s.loader.Reload(t.Context()), "requierd")
	s.has(s.prompt("hi"), "requierd")
	s.is(len(s.model.Requests()), 0)
}

func TestAPolicyOnOriginsFailsClosed(t *testing.T) {
	var tampered error
	origin := func(_ context.Context, b *Bundle) (*policy.Origin, error) {
		if string(b.Files["main.lua"]) != says("signed") || b.Scope != "user" {
			t.Errorf("the hook was shown %+v", b)
		}
		return &policy.Origin{Repository: "example.com/team/p", Unchanged: func() error { return tampered }}, nil
	}
	s := newSite(t)
	s.write("~/policy.toml", "[registry]\nallow = [\"example.com/team/*\"]")
	s.plugin("~/plugins/p", "", says("signed"))
	s.must(s.open())
	s.is(s.state("p"), Blocked)
	s.opts.Origin = origin
	s.must(s.open())
	s.is(s.which(), "signed")
	tampered = errors.New("a skill differs")
	s.must(s.loader.Reload(t.Context()))
	s.is(s.state("p"), Blocked)
}

func TestSavingReloads(t *testing.T) {
	s := newSite(t)
	s.opts.Watch = true
	s.must(s.open())
	becomes := func(text string) { s.Helper(); s.until(text, func() bool { return strings.Contains(s.which(), text) }) }
	s.plugin("~/plugins/p", "", says("created"))
	s.plugin("~/plugins/bystander", "", "")
	becomes("created")
	s.until("the bystander", func() bool { return s.loader.running("bystander") != nil })
	bystander := s.loader.running("bystander")

	s.write("~/plugins/p/.main.lua.tmp", says("renamed"))
	s.must(os.Rename(s.path("~/plugins/p/.main.lua.tmp"), s.path("~/plugins/p/main.lua")))
	becomes("renamed")

	s.write("~/plugins/p/main.lua", "raise main.lua:1: typo")
	s.until("the warning", func() bool { return strings.Contains(s.warnings(), "runs as before: main.lua:1: typo") })
	s.is(s.which(), "renamed")

	s.write("~/plugins/p/main.lua", says("mended"))
	becomes("mended")
	s.write("~/plugins/p/commands/deep/new.md", "text")
	s.until("the command", func() bool { return len(s.loader.running("p").extension().Commands) == 1 })

	s.write(".kcode/policy.toml", "[plugins]\nblocklist = [\"p\"]")
	becomes("unknown tool")
	s.must(os.Remove(s.path(".kcode/policy.toml")))
	becomes("mended")
	s.must(os.RemoveAll(s.path("~/plugins/p")))
	becomes("unknown tool")
	if s.loader.running("bystander") != bystander {
		t.Error("a plugin that did not change was restarted")
	}
}

func TestTakingAGrantAwayEndsTheVersionThatHeldIt(t *testing.T) {
	s := newSite(t).with("kv = true", line("kv_get", "k"))
	s.plugin("~/plugins/p", "", evalTool+line("kv_get", "k"))
	s.must(s.loader.Reload(t.Context()))
	s.is(s.state("p"), Failed)
	s.has(s.do("kv_get", "k"), "unknown tool")
}

func TestALinkedPluginReloadsToo(t *testing.T) {
	s := newSite(t)
	s.opts.Watch = true
	s.plugin("../repo/p", "", says("one"))
	s.write("~/plugins/.keep", "")
	s.must(os.Symlink(s.path("../repo/p"), s.path("~/plugins/p")))
	s.must(s.open())
	s.is(s.which(), "one")
	s.write("../repo/p/main.lua", says("two"))
	s.until("the edit", func() bool { return s.which() == "two" })
}

func TestAReloadWaitsForTheTurn(t *testing.T) {
	s := newSite(t)
	s.plugin("~/plugins/p", "", says("old"))
	s.must(s.open())
	reloaded := make(chan error)
	s.must(s.prompt("go", scripted.Func(func(*model.Request) scripted.Step {
		s.plugin("~/plugins/p", "", says("new")+line("log", "loaded"))
		go func() { reloaded <- s.loader.Reload(t.Context()) }()
		s.until("the load", func() bool { return s.said("core.plugin.log", "message") != "" })
		return scripted.Call("which", "{}")
	}), scripted.Say("done")))
	s.is(s.lastRequest().Messages[2].Text(), "old")
	s.must(<-reloaded)
	s.is(s.which(), "new")
}

func TestReloadsLeaveNothingBehind(t *testing.T) {
	s := newSite(t).with("", "")
	first := s.loader.running("p").process
	before := runtime.NumGoroutine()
	for range 20 {
		s.must(s.host.Reload(t.Context()))
	}
	s.until("goroutines to end", func() bool { return runtime.NumGoroutine() <= before+2 })
	s.is(len(s.loader.guests), 1)
	last := s.loader.running("p").process
	s.must(s.host.Close())
	if first.Err() == nil || last.Err() == nil {
		t.Error("a worker outlived its plugin")
	}
}

func TestThePluginsCommand(t *testing.T) {
	s := newSite(t)
	s.opts.Subcommands = []core.Command{{Name: "install", Hint: "REF", Run: func(_ context.Context, _ *core.Session, ref string) (core.Output, error) {
		return core.Output{Text: "installing " + ref}, nil
	}}}
	s.with(`"net.http" = ["api.example.com"]`, "")
	run := func(text string) any {
		result, err := s.session().Submit(t.Context(), core.Input{Text: text})
		if err != nil {
			return err
		}
		return result.Output.Text
	}
	s.has(run("/plugins"), "p 1.0.0", "user, loaded", "net.http (api.example.com)")
	s.has(run("/plugins p"), "tools: eval, peek", "Risky", "send what it knows to api.example.com")
	s.is(run("/plugins install  a/b"), "installing a/b")
	s.has(run("/plugins q"), "no plugin", "install REF")
}
