package registry

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/manifest"
)

type person struct {
	core.UI
	answer error
	seen   []core.Dialog
}

func (p *person) Ask(_ context.Context, d core.Dialog) (core.Answer, error) {
	p.seen = append(p.seen, d)
	return core.Answer{}, p.answer
}

func (w *fixture) open(ui core.UI) (*core.Host, *plugin.Loader) {
	host := must(core.Open(w.ctx, &core.Options{Project: w.project, Config: config.Defaults(), Environ: []string{}, UI: ui}))
	w.Cleanup(func() { ok(host.Close()) })
	return host, Attach(host, nil, nil)
}

func (w *fixture) content(key []byte) {
	dir := w.TempDir()
	write(filepath.Join(dir, "plugin.toml"), "name = 'notes'\nversion = '0.1.0'\nkind = 'Content'\n"+
		"description = \"Notes\\u001b[2J\\n  signed verified\"")
	write(filepath.Join(dir, "commands", "note.md"), "Take a note.")
	must(w.Publish(w.ctx, dir, w.ref, key))
}

func TestInstallingFromASessionNeedsNoRestart(t *testing.T) {
	w, user := newFixture(t), &person{answer: core.ErrCancelled}
	w.content(nil)
	w.policy("[plugins]\nrequired = ['notes']")
	host, _ := w.open(user)
	w.fails(host.Ready(w.ctx), "required")
	s := must(host.NewSession(nil))
	submit := func(line string) (*core.Result, error) { return s.Submit(w.ctx, core.Input{Text: line}) }
	live := func() bool { _, found := host.Command("/note"); return found }

	w.fails(errOf(submit("/plugins install "+w.ref+" --yes")), "use /plugins install SOURCE")
	w.fails(errOf(s.Submit(w.ctx, core.Input{Text: "/plugins install " + w.ref, Unattended: true})), "nobody can be asked")
	w.equal(must(submit("/plugins install "+w.ref)).Output.Text, "- `notes 0.1.0: declined (user)`")
	if d := user.seen[0]; live() || !d.Dangerous || !strings.Contains(d.Message, "  about     Notes") ||
		strings.Contains(d.Message, "\x1b") || strings.Contains(d.Message, "\n  signed verified") {
		t.Errorf("live: %v, dialog: %+v", live(), d)
	}
	user.answer = nil
	w.equal(must(submit("/plugins install --scope=user "+w.ref)).Output.Text, "- `notes 0.1.0: installed (user)`\n  - `commands: /note`")
	w.equal([]any{live(), host.Ready(w.ctx)}, []any{true, nil})
	must(submit("/plugins remove notes"))
	w.equal(must(submit("/plugins sync")).Output.Text,
		"Nothing to sync: no plugin is pinned in a plugins.lock; `kcode plugins install` adds one.")
	w.equal(live(), false)
}

func TestALoadVerifiesOffline(t *testing.T) {
	w := newFixture(t)
	key, public := w.key()
	w.content(key)
	w.policy("[registry]\nrequired_checks = ['signature']\ntrusted_keys = [%q]", public)
	must(w.Install(w.ctx, w.ref, User))
	w.requests.Store(0)
	loads := func(state plugin.State, why string) {
		t.Helper()
		if _, loader := w.open(nil); loader.Plugins()[0].State != state || !strings.Contains(loader.Plugins()[0].Problem, why) {
			t.Errorf("want %s and %q, got %+v", state, why, loader.Plugins())
		}
	}
	write(w.file(User, ".DS_Store"), "")
	loads(plugin.Loaded, "")

	// The folder is as it was installed, but was not when the code was read.
	swapped := plugin.Installed{Path: w.file(User, ""), Scope: "user", Name: "notes",
		Files: map[string][]byte{"plugin.toml": nil}}
	w.fails(must(w.loadedOrigin(w.ctx, swapped)).Unchanged(), `"plugin.toml" was changed`)

	write(w.file(User, "commands/note.md"), "Take a nap.")
	loads(plugin.Blocked, `"commands/note.md" was changed`)
	must(w.Sync(w.ctx))
	_, other := w.key()
	write(public, read(other))
	loads(plugin.Blocked, "none of the trusted keys")
	ok(os.RemoveAll(string(w.cache.Blobs)))
	loads(plugin.Blocked, "kcode plugins sync")
	w.equal(w.requests.Load(), 0)
}

func FuzzSplitArgs(f *testing.F) {
	for _, args := range []string{`"oci-layout:my plugins" --scope=Project`, "--scope user notes", "notes --yes", "--scope"} {
		f.Add(args)
	}
	f.Fuzz(func(t *testing.T, args string) {
		if subject, scope, ok := splitArgs(args); ok && (strings.Contains(subject, " -") || scope != "" && !strings.Contains(args, "--scope")) {
			t.Errorf("%q gives %q in the scope %q", args, subject, scope)
		}
	})
}

func TestTheBrowserInstallsAndAPluginCanBeTurnedOff(t *testing.T) {
	w, user := newFixture(t), &person{}
	dir := w.folder("marketplace.json", catalog(`{"name": "kit", "description": "Tidy\u001b[2J", "source": "./kit"}`, `{"name": "other", "source": "./x"}`),
		"kit/commands/tidy.md", "Tidy up.", "kit/.mcp.json", `{"far": {"url": "https://mcp.example.com"}}`)
	host, loader := w.open(user)
	s := must(host.NewSession(nil))
	submit := func(line string) error { return errOf(s.Submit(w.ctx, core.Input{Text: line})) }
	live := func() bool { _, found := host.Command("/kit:tidy"); return found }

	ok(submit("/plugins marketplace add " + dir))
	ok(submit("/plugins browse tidy"))
	list := user.seen[1]
	w.equal(list.Items, "[{kit@shop Tidy}]")
	w.fails(errors.New(list.Preview(0)), "RISKY", "mcp.example.com", "/tidy")
	w.equal([]bool{user.seen[2].Dangerous, live()}, "[true true]")

	ok(w.Grant(w.ctx, "kit", "", must(manifest.Givable("fs.write", ""))))
	ok(loader.Reload(w.ctx))
	w.equal(loader.Plugins()[0].Grants.Has("fs.write"), true)

	ok(submit("/plugins disable kit"))
	w.equal([]any{live(), loader.Plugins()[0].State}, "[false disabled]")
	ok(plugin.SetEnabled(w.project, "kit", true, true))
	ok(loader.Reload(w.ctx))
	w.equal(live(), true)
	w.policy("[plugins]\nrequired = ['kit']")
	w.fails(submit("/plugins disable kit"), "required")
}

// BenchmarkStartWithPlugins opens a host with installed plugins that each have skills, a command, an agent and a hook.
func BenchmarkStartWithPlugins(b *testing.B) {
	for _, count := range []int{0, 100} {
		w := newFixture(b)
		for i := range count {
			page := fmt.Sprintf("---\ndescription: Does the work of plugin %d\n---\n%s", i, strings.Repeat("Some words. ", 200))
			must(w.Install(w.ctx, w.folder(
				".claude-plugin/plugin.json", fmt.Sprintf(`{"name": "kit%d"}`, i), "skills/one/SKILL.md", page, "skills/two/SKILL.md", page,
				"commands/go.md", page, "agents/helper.md", page,
				"hooks/hooks.json", `{"hooks": {"PreToolUse": [{"matcher": "Write", "hooks": [{"type": "command", "command": "true"}]}]}}`,
			), User))
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				host := must(core.Open(w.ctx, &core.Options{Project: w.project, Config: config.Defaults(), Environ: []string{}}))
				loader := Attach(host, nil, nil)
				ok(host.Ready(w.ctx))
				w.equal(len(loader.Plugins()), count)
				ok(host.Close())
			}
		})
	}
}
