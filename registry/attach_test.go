package registry

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/plugin/source"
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
	swapped := &source.Tree{Path: w.file(User, ""), Scope: "user", Manifest: &manifest.Manifest{Name: "notes"},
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
