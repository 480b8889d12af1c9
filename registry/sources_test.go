package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/registry/internal/disk"
)

// folder writes files, given as pairs of a path and a text.
func (w *fixture) folder(files ...string) string {
	dir := filepath.Join(must(filepath.EvalSymlinks(w.TempDir())), "kit")
	for i := 0; i < len(files); i += 2 {
		write(filepath.Join(dir, files[i]), files[i+1])
	}
	return dir
}

func (w *fixture) claudePlugin(files ...string) string {
	return w.folder(append([]string{".claude-plugin/plugin.json", `{"name": "kit"}`, "skills/tidy/SKILL.md", "one"}, files...)...)
}

func git(dir string, args ...string) string {
	cmd := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		panic(string(out))
	}
	return strings.TrimSpace(string(out))
}

// commitAll returns the new commit.
func commitAll(dir string) string {
	git(dir, "init", "-q")
	git(dir, "add", "-A")
	git(dir, "commit", "-qm", "work")
	return git(dir, "rev-parse", "HEAD")
}

func fileURL(dir string) string { return "file:///" + strings.TrimPrefix(filepath.ToSlash(dir), "/") }

func catalog(entries ...string) string {
	return `{"name": "shop", "renames": {"old": "kit", "gone": null}, "plugins": [` + strings.Join(entries, ",") + `]}`
}

func (w *fixture) installed(scope Scope, name string) string {
	return read(filepath.Join(w.home(scope), "plugins", "kit", name))
}

func TestAnInstallNamesWhatGitDidNotBring(t *testing.T) {
	t.Parallel()
	w := newFixture(t)
	dir := w.claudePlugin("data.bin", "version https://git-lfs.github.com/spec/v1\noid sha256:"+strings.Repeat("0", 64)+"\nsize 12345\n")
	git(dir, "update-index", "--add", "--cacheinfo", "160000,"+commitAll(dir)+",skills/shared")
	git(dir, "commit", "-qm", "submodule")
	must(w.Install(w.ctx, fileURL(dir), Project))
	w.fails(errors.New(w.proposals[0].String()), "It lacks", "skills/shared, which is a submodule", "data.bin, whose content is in Git LFS")
}

func TestGitIsPinnedSyncedUpdatedAndRolledBack(t *testing.T) {
	t.Parallel()
	w := newFixture(t)
	dir := w.claudePlugin(".mcp.json", `{"far": {"url": "https://mcp.example.com"}}`, "hooks/run.cmd", ": no shebang", "workflows/a.js", "")
	ok(os.Chmod(filepath.Join(dir, "hooks/run.cmd"), 0o755))
	first := commitAll(dir)
	w.equal(must(w.Install(w.ctx, fileURL(dir), Project)).Commit, first)
	w.fails(errors.New(w.proposals[0].String()), first, "skills: tidy", "servers: far", "does not use its workflows")
	w.fails(errors.New(read(w.lockPath(Project))), "version = 2", `commit = "`+first)
	if info := must(os.Stat(filepath.Join(w.home(Project), "plugins/kit/hooks/run.cmd"))); runtime.GOOS != "windows" && info.Mode()&0o100 == 0 {
		t.Error("a program can no longer be run")
	}

	write(filepath.Join(dir, "skills/tidy/SKILL.md"), "two")
	second := commitAll(dir)
	teammate := w.as(w.TempDir())
	write(teammate.lockPath(Project), read(w.lockPath(Project)))
	must(teammate.Sync(w.ctx))
	w.equal(teammate.installed(Project, "skills/tidy/SKILL.md"), "one")
	write(filepath.Join(teammate.home(Project), "plugins/kit/.mcp.json"), "{}")
	w.fails(errOf(teammate.Check(w.ctx)), `".mcp.json" was changed`)

	w.equal(must(w.Update(w.ctx, "kit", ""))[0].Commit, second)
	w.equal(w.proposals[1].Unsupported, []string{})
	w.equal(must(w.Update(w.ctx, "", ""))[0].State, Unchanged)
	ok(os.RemoveAll(dir))
	w.equal(must(w.Rollback(w.ctx, "kit", "")).Commit, first)
	w.equal(w.installed(Project, "skills/tidy/SKILL.md"), "one")
	must(w.Check(w.ctx))
}

func TestRefsThatMove(t *testing.T) {
	t.Parallel()
	w := newFixture(t)
	dir := w.claudePlugin()
	first := commitAll(dir)
	git(dir, "tag", "-am", "one", "v1.0")
	pinning := w.as(w.TempDir())
	must(w.Install(w.ctx, fileURL(dir)+"#v1.0", User))
	must(pinning.Install(w.ctx, fileURL(dir)+"#"+first, User))
	write(filepath.Join(dir, "skills/tidy/SKILL.md"), "two")
	second := commitAll(dir)
	git(dir, "tag", "-f", "v1.0")
	w.fails(errOf(w.Update(w.ctx, "", "")), "the tag v1.0 has moved", first, second)
	w.equal(must(pinning.Update(w.ctx, "", ""))[0].State, Unchanged)
	w.refuses(fileURL(dir)+"#"+strings.Repeat("1", 40), "has no commit")
	w.refuses(fileURL(dir)+"#nowhere", "no branch or tag")
	w.refuses(fileURL(dir)+"#:nowhere", `there is no "nowhere"`)
}

func TestAFolderIsPinnedAndLeavesItsOwnersFilesBehind(t *testing.T) {
	w := newFixture(t)
	dir := w.folder("commands/a.md", "one", ".env", "KEY=1", ".git/config", "", ".claude/settings.local.json", "{}", ".claude/hooks/x.sh", "")
	must(w.Install(w.ctx, dir, User))
	var paths []string
	for _, f := range w.proposals[0].Files {
		paths = append(paths, f.Path)
	}
	w.equal(paths, "[.claude/hooks/x.sh .kcode-plugin/entry.json commands/a.md]")

	write(filepath.Join(dir, "commands/a.md"), "two")
	other := w.as(w.TempDir())
	write(other.lockPath(User), read(w.lockPath(User)))
	w.fails(errOf(other.Sync(w.ctx)), "no longer those that the lock pins")
	must(w.Update(w.ctx, "", ""))
	w.equal(w.installed(User, "commands/a.md"), "two")
	w.equal(must(w.Install(w.ctx, w.source("notes", "0.1.0", "kv = true"), User)).Version, "0.1.0")
	w.refuses(w.folder("README.md", ""), "not a folder with a plugin.toml")
	w.refuses(w.folder(".claude-plugin/marketplace.json", catalog()), "marketplace add")
	w.refuses(w.folder(".claude-plugin/plugin.json", `{"name": "x", "hooks": "../../hooks.json"}`), "leaves the plugin's folder")
}

func TestAnUpdateThatOnlyMakesAFileAProgram(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it has no such permission")
	}
	w := newFixture(t)
	dir := w.claudePlugin("bin/tidy", "no shebang")
	must(w.Install(w.ctx, dir, User))
	ok(os.Chmod(filepath.Join(dir, "bin/tidy"), 0o755))
	must(w.Update(w.ctx, "", ""))
	w.equal(must(os.Stat(filepath.Join(w.home(User), "plugins/kit/bin/tidy"))).Mode()&0o100 != 0, true)
}

func TestAMarketplaceCostsOneInstallForEachBadEntry(t *testing.T) {
	t.Parallel()
	w := newFixture(t)
	elsewhere := w.claudePlugin()
	commitAll(elsewhere)
	bad := [][2]string{
		{`"../kit"`, "leaves its folder"},
		{`"/etc"`, "leaves its folder"},
		{`"./linked"`, "leads out"},
		{`"./leaky"`, `"commands/key.md" is a link that leads out`},
		{`{"source": "url", "url": "` + fileURL(elsewhere) + `"}`, "added from a folder"},
		{`{"source": "url", "url": "` + filepath.ToSlash(elsewhere) + `"}`, "not a git URL"},
		{`{"source": "oci", "reference": "oci-layout:/tmp/x"}`, "added from a folder"},
		{`{"source": "url", "url": "--upload-pack=touch x@y:z"}`, "URL"},
		{`{"source": "url", "url": "` + fileURL(elsewhere) + `", "ref": "--upload-pack=x"}`, "not the name of a branch"},
		{`{"source": "git-subdir", "url": "` + fileURL(elsewhere) + `", "path": "a/../../b"}`, "leaves its folder"},
		{`{"source": "command", "command": "touch x"}`, "runs nothing"},
		{`7`, "a path or an object"},
	}
	entries := []string{`{"name": "kit", "source": "./kit", "tags": 5}`}
	for i, b := range bad {
		entries = append(entries, fmt.Sprintf(`{"name": "bad%d", "source": %s}`, i, b[0]))
	}
	dir := w.folder(".claude-plugin/marketplace.json", "\ufeff"+catalog(entries...), "kit/commands/a.md", "a", "shared/b.md", "b", "leaky/commands/a.md", "a")
	for link, target := range map[string]string{"linked": elsewhere, "leaky/commands/key.md": "../../../key", "kit/agents": "../shared", "kit/self": "."} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Skip(err)
		}
	}
	commitAll(dir)
	must(w.AddMarketplace(w.ctx, fileURL(dir)))
	for i, b := range bad {
		w.refuses(fmt.Sprintf("bad%d@shop", i), b[1])
	}
	w.refuses("gone@shop", "withdrawn")
	w.refuses("kid@shop", `"kit"`)
	w.refuses("kit@shoe", "has not been added")
	ok(os.RemoveAll(dir)) // what the marketplace holds needs no request
	must(w.Install(w.ctx, "old@shop", User))
	w.equal(w.installed(User, "agents/b.md"), "b")
	w.fails(errOf(w.AddMarketplace(w.ctx, w.folder("marketplace.json", catalog()))), "already there")
}

func TestAnEntryDefinesAPluginAndAnUpdateFollowsIt(t *testing.T) {
	t.Parallel()
	w := newFixture(t)
	const entry = `{"name": "kit", "strict": false, "source": %s, "lspServers": {%q: {"command": "x", "extensionToLanguage": {".x": "x"}}}}`
	dir := w.folder("marketplace.json", catalog(fmt.Sprintf(entry, `"./kit"`, "first")), "kit/README.md", "")
	w.fails(errOf(w.Search(w.ctx, "")), "marketplace add anthropics/claude-plugins-official")
	must(w.AddMarketplace(w.ctx, dir))
	must(w.Install(w.ctx, "kit", User))
	w.equal(w.proposals[0].Brings, "[language-servers: first]")
	w.equal(must(w.Search(w.ctx, "KIT"))[0].Installed, true)
	grant := must(manifest.Givable("fs.write", ""))
	ok(w.Grant(w.ctx, "kit@shop", "", grant))
	w.equal(must(w.lockedPlace("kit", "")).entry.Given, "[fs.write **]")
	ok(w.Revoke(w.ctx, "kit@shop", "", grant))
	w.equal(must(w.lockedPlace("kit", "")).entry.Given, "[]")
	other := w.as(w.TempDir())
	write(other.lockPath(User), read(w.lockPath(User)))
	must(other.Sync(w.ctx)) // with no marketplace
	w.fails(errOf(other.Update(w.ctx, "", "")), "has not been added")

	moved := w.folder("README.md", "")
	commitAll(moved)
	write(filepath.Join(dir, "marketplace.json"), catalog(fmt.Sprintf(entry, `{"source": "url", "url": "`+fileURL(moved)+`"}`, "second")))
	must(w.Update(w.ctx, "kit@shop", ""))
	w.equal(fmt.Sprint(w.proposals[1].Brings, w.proposals[1].NeedsConsent), "[language-servers: second] true")
	ok(w.RemoveMarketplace("shop"))
	w.fails(errors.New(strings.Join(w.warnings, "")), "stay installed", "kit")
}

func TestASignedMirror(t *testing.T) {
	t.Parallel()
	w := newFixture(t)
	key, public := w.key()
	upstream := w.claudePlugin()
	write(filepath.Join(upstream, ".claude-plugin/plugin.json"), `{"name": "kit", "version": "1.0.0"}`)
	commitAll(upstream)
	dir := w.folder("marketplace.json", catalog(`{"name": "kit", "source": {"source": "url", "url": "`+fileURL(upstream)+`"}}`,
		`{"name": "tiny", "source": "./tiny.lua"}`), "tiny.lua", "-- tiny", "tiny_test.lua", "-- test")
	mirror := w.host + "/team/plugins"
	w.equal(len(must(w.PublishMarketplace(w.ctx, dir, mirror, key)).Plugins), 2)

	w.policy("[registry]\nallow = [%q]\nrequired_checks = [\"signature\"]\ntrusted_keys = [%q]\n", mirror+"/*", public)
	w.refuses(fileURL(upstream), "[registry] allow")
	w.refuses(mirror+"/..", "not a reference")
	must(w.AddMarketplace(w.ctx, mirror))
	must(w.Install(w.ctx, "kit@shop", User))
	w.equal(must(w.Install(w.ctx, mirror+"/tiny", User)).Name, "tiny")
	w.fails(errors.New(w.preview(w.ctx, must(w.Search(w.ctx, "kit"))[0])), "skills: tidy")

	write(filepath.Join(upstream, "skills/tidy/SKILL.md"), "two") // with the same version
	commitAll(upstream)
	write(filepath.Join(dir, "tiny.lua"), "-- two")
	must(w.PublishMarketplace(w.ctx, dir, mirror, key))
	for _, r := range must(w.Update(w.ctx, "", "")) {
		w.equal(r.State, Replaced)
	}
	must(w.Check(w.ctx))
}

func TestATagGivesAPluginAVersion(t *testing.T) {
	w := newFixture(t)
	must(w.Publish(w.ctx, w.claudePlugin(), w.ref+":1.2.0", nil))
	w.equal(must(w.Install(w.ctx, w.ref, User)).Version, "1.2.0")
	w.fails(errors.New(read(w.lockPath(User))), "version = 1\n")
}

func TestGivenGrantsLastAndObeyThePolicy(t *testing.T) {
	w := newFixture(t)
	dir := w.claudePlugin()
	host := must(manifest.Givable("net.http", "api.example.com"))
	must(w.Install(w.ctx, dir, User))
	ok(w.Grant(w.ctx, "kit", "", host))
	write(filepath.Join(dir, "skills/tidy/SKILL.md"), "two")
	must(w.Update(w.ctx, "", ""))
	must(w.Sync(w.ctx))
	w.fails(errors.New(read(w.lockPath(User))), "given = [\n  \"net.http api.example.com\",\n]")
	w.policy("[plugins]\ndeny_capabilities = [\"net.http\"]\n")
	w.fails(errOf(w.Check(w.ctx)), "deny_capabilities")
	w.fails(w.Grant(w.ctx, "kit", "", host), "deny_capabilities")
	ok(w.Revoke(w.ctx, "kit", "", host))
	must(w.Rollback(w.ctx, "kit", ""))
	must(w.Check(w.ctx))
	w.fails(w.Revoke(w.ctx, "kit", "", host), "have not given")
}

func TestImport(t *testing.T) {
	w := newFixture(t)
	shop := w.folder("marketplace.json", catalog(`{"name": "kit", "source": "./kit"}`), "kit/commands/a.md", "a")
	claude := func(name string, value any) {
		write(filepath.Join(w.project.UserHome, ".claude", name), string(must(json.Marshal(value))))
	}
	type object = map[string]any
	copied := []object{{"scope": "user", "installPath": w.folder("commands/b.md", "b")}}
	claude("plugins/installed_plugins.json", object{"version": 2, "plugins": object{
		"kit@shop": copied, "lone@lost": copied, "off@shop": copied, "far@shop": []object{{"scope": "project", "projectPath": "/far"}},
	}})
	claude("plugins/known_marketplaces.json", object{"shop": object{"source": object{"source": "directory", "path": shop}}})
	claude("settings.json", object{"enabledPlugins": object{"kit@shop": true, "off@shop": false}})
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	w.fails(errors.New(w.ImportOffer()), "kit and 1 more")
	w.equal(must(w.Import(w.ctx)), "[kit: installed (user) lone: installed (user)]")
	w.equal(disk.Exists(filepath.Join(w.home(User), "plugins/kit/commands/a.md")), true)
	w.equal(w.ImportOffer(), "")
	w.equal(must(w.Update(w.ctx, "lone", "")), "[lone: unchanged (user)]")
}

func BenchmarkSearch5000(b *testing.B) {
	w := newFixture(b)
	entries := make([]string, 5000)
	for i := range entries {
		entries[i] = fmt.Sprintf(`{"name": "plugin-%d", "description": "%s topic%d", "category": "development", "homepage": "https://example.com/%[1]d", `+
			`"source": {"source": "url", "url": "https://example.com/%[1]d.git", "sha": "%040[1]d"}}`, i, strings.Repeat("Words about it. ", 15), i%100)
	}
	dir := w.folder("marketplace.json", catalog(entries...))
	commitAll(dir)
	must(w.AddMarketplace(w.ctx, fileURL(dir)))
	for b.Loop() {
		w.equal(len(must(w.Search(context.Background(), "words topic42"))), 50)
	}
}
