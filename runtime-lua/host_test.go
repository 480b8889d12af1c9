package lua_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/core/worker"
	lua "kcode.invalid/kcode.git/runtime-lua"
)

func TestMain(m *testing.M) {
	worker.Main(plugin.Worker(lua.Runtime{}))
	m.Run()
}

// agent is a real host with a scripted model, and the single-file plugin "p" in a worker.
type agent struct {
	testing.TB
	host    *core.Host
	session *core.Session
	model   *scripted.Provider
	root    string

	mu    sync.Mutex
	heard map[string][]string
}

// start takes the plugin's source, the items of its line under [plugins.capabilities], and further
// files of ~/.kcode as names and contents. Those of config.toml are added to what it has.
func start(t testing.TB, source, grants string, files ...string) *agent {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	a := &agent{TB: t, model: scripted.New(), root: filepath.Join(home, "project"), heard: map[string][]string{}}
	contents := map[string]string{
		"plugins/p.lua":        source,
		"config.toml":          "default_model = 'scripted/model'\nplugins.capabilities.p = [" + grants + "]\n",
		"../project/README.md": "héllo",
	}
	for i := 0; i < len(files); i += 2 {
		contents[files[i]] += files[i+1]
	}
	for name, content := range contents {
		path := filepath.Join(home, ".kcode", name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(content), 0o600))
	}
	p := &project.Project{Root: a.root, Dir: a.root, UserHome: home, Home: filepath.Join(home, ".kcode")}
	cfg, _, err := config.Load(p, &config.Options{Environ: []string{}})
	must(t, err)
	a.host, err = core.Open(context.Background(), &core.Options{Project: p, Config: cfg, Provider: a.model, Environ: []string{"PATH=" + os.Getenv("PATH")}})
	must(t, err)
	t.Cleanup(func() { a.host.Close() })
	a.host.Events().Subscribe(func(e event.Event) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.heard[e.Kind] = append(a.heard[e.Kind], e.Fields().String("message")+e.Fields().String("title"))
	})
	plugin.Attach(a.host, &plugin.Options{Runtimes: []plugin.Runtime{lua.Runtime{}}})
	must(t, a.host.Ready(t.Context()))
	a.session, err = a.host.NewSession(nil)
	must(t, err)
	return a
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// submit returns the command's output or the error's text, once all that followed has ended.
func (a *agent) submit(text string, steps ...scripted.Step) string {
	a.Helper()
	a.model.Add(steps...)
	result, err := a.session.Submit(a.Context(), core.Input{Text: text})
	must(a, a.host.Wait(a.Context()))
	if err != nil {
		return "error: " + err.Error()
	}
	return result.Output.Text
}

func (a *agent) call(name, args string) tool.Result {
	return a.host.Call(a.session.Context(a.Context()), tool.Call{Name: name, Args: []byte(args)})
}

// events returns the messages of one kind since it was last asked, a line for each.
func (a *agent) events(kind string) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	defer delete(a.heard, kind)
	return strings.Join(a.heard[kind], "\n")
}

func (a *agent) display() core.Display {
	for _, ext := range a.host.Extensions() {
		if ext.Name == "plugin:p" {
			return ext.Display
		}
	}
	a.Fatalf("the plugin did not load: %s", a.events(event.Warning))
	return core.Display{}
}

func (a *agent) equal(got, want string) {
	a.Helper()
	if got != want {
		a.Errorf("\n got %s\nwant %s\nwarnings: %s", got, want, a.events(event.Warning))
	}
}

func (a *agent) contains(got, part string) {
	a.Helper()
	if !strings.Contains(got, part) {
		a.Errorf("%q lacks %q; warnings: %s", got, part, a.events(event.Warning))
	}
}

// commands returns Lua that registers each name and body as a command. "raw" is what was typed.
func commands(namesAndBodies ...string) (source string) {
	for i := 0; i < len(namesAndBodies); i += 2 {
		source += "\nkage.register_command{name = '" + namesAndBodies[i] + "', handler = function(raw) " + namesAndBodies[i+1] + " end}"
	}
	return source
}
