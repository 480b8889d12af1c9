package plugins_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/stock"
)

// The plugin's own tests script git. This one shows that its git commands do what it takes them to.
func TestRewindRestoresARealWorkTree(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	home := t.TempDir()
	root, environ := filepath.Join(home, "project"), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1"}
	source, err := os.ReadFile("rewind.lua")
	must(err)
	write(t, filepath.Join(home, ".kcode", "plugins", "rewind.lua"), string(source))
	write(t, filepath.Join(home, ".kcode", "config.toml"), "default_model = 'scripted/model'\npermissions.mode = 'accept-edits'\nplugins.capabilities.rewind = ['session_write', 'exec']")
	write(t, filepath.Join(root, "a.txt"), "committed")
	for _, args := range [][]string{{"init"}, {"add", "."}, {"-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-m", "start"}} {
		git := exec.Command("git", args...)
		git.Dir, git.Env = root, environ
		must(git.Run())
	}
	p, err := project.Find(root, home)
	must(err)
	edit := func(text string) scripted.Step {
		return scripted.Call("fs_write", `{"path": "a.txt", "content": "`+text+`"}`)
	}
	host, err := core.Open(t.Context(), &core.Options{Project: p, Environ: environ, Provider: scripted.New(edit("one"), scripted.Say("ok"), edit("two"))})
	must(err)
	defer host.Close()
	stock.Attach(host)
	plugin.Attach(host, &plugin.Options{Runtimes: options.Runtimes})
	session, err := host.NewSession(nil)
	must(err)
	for _, step := range [][2]string{{"first", "one"}, {"second", "two"}, {"/undo", "one"}, {"/undo", "committed"}, {"/redo", "one"}, {"/rewind-redo", "two"}} {
		result, err := session.Submit(t.Context(), core.Input{Text: step[0]})
		must(err)
		if got, _ := os.ReadFile(filepath.Join(root, "a.txt")); string(got) != step[1] {
			t.Fatalf("after %s the file holds %q, want %q: %s", step[0], got, step[1], result.Output.Text)
		}
	}
}
