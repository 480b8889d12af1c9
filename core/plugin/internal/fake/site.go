package fake

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/support/rawjson"
	"kcode.invalid/kcode.git/core/tool"
)

// ShortLimits are settings under which a runaway is soon stopped.
const ShortLimits = "[plugin_limits]\ntool_time = \"300ms\"\nhook_time = \"150ms\"\nmemory_mb = 64"

// Site is a user's home and a project, with a host in it once Open is called.
type Site struct {
	testing.TB
	Project *project.Project
	Opts    plugin.Options
	Model   *scripted.Provider
	Tools   []tool.Tool
	Environ []string
	Host    *core.Host
	Loader  *plugin.Loader

	mu     sync.Mutex
	events []event.Event
}

// NewSite returns a site with no plugins, whose host is not open yet.
func NewSite(t testing.TB) *Site {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	root, home := filepath.Join(dir, "project"), filepath.Join(dir, "home")
	s := &Site{TB: t, Model: scripted.New(), Opts: plugin.Options{Runtimes: []plugin.Runtime{Runtime{}}}}
	s.Project = &project.Project{Root: root, Dir: root, UserHome: home, Home: filepath.Join(home, ".kcode")}
	s.Write("README", "")
	s.Configure("")
	return s
}

// Path is relative to the project, or after "~/" to the user's kcode folder.
func (s *Site) Path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(s.Project.Home, rest)
	}
	return filepath.Join(s.Project.Root, name)
}

// Must ends the test on an error.
func (s *Site) Must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// Write writes a file, and makes its folders.
func (s *Site) Write(name, text string) {
	s.Helper()
	s.Must(os.MkdirAll(filepath.Dir(s.Path(name)), 0o700))
	s.Must(os.WriteFile(s.Path(name), []byte(text), 0o600))
}

// Configure writes the user's settings.
func (s *Site) Configure(text string) { s.Write("~/config.toml", "default_model = \"a/b\"\n"+text) }

// Plugin writes a plugin into a folder such as "~/plugins/p". manifest follows the four required keys.
func (s *Site) Plugin(dir, manifest, program string) {
	const template = "name = %q\nversion = \"1.0.0\"\ndescription = \"d\"\nkind = \"Lua\"\n%s\n"
	s.Write(dir+"/plugin.toml", fmt.Sprintf(template, filepath.Base(dir), manifest))
	s.Write(dir+"/main.lua", program)
}

// Open returns the error of the host's start.
func (s *Site) Open() error {
	s.Helper()
	load := func() (*config.Config, error) {
		cfg, _, err := config.Load(s.Project, &config.Options{Flags: []config.Flag{{Key: "permissions.mode", Value: "bypass"}}})
		return cfg, err
	}
	cfg, err := load()
	s.Must(err)
	s.Host, err = core.Open(context.Background(), &core.Options{
		Project: s.Project, Config: cfg, Reconfigure: load,
		Environ: append(s.Environ, "PATH="+os.Getenv("PATH")), Provider: s.Model, Tools: s.Tools,
	})
	s.Must(err)
	host := s.Host
	s.Cleanup(func() { s.Must(host.Close()) })
	host.Listen(func(e event.Event) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.events = append(s.events, e)
	})
	s.Loader = plugin.Attach(host, &s.Opts)
	return host.Ready(context.Background())
}

// With opens the site with one plugin, p, which has the eval tools.
func (s *Site) With(capabilities, program string) *Site {
	s.Helper()
	s.Plugin("~/plugins/p", "[capabilities]\n"+capabilities, EvalTool+program)
	s.Must(s.Open())
	if s.State("p") != plugin.Loaded {
		s.Fatalf("p is not loaded: %v", s.Loader.Plugins())
	}
	return s
}

// Call calls a tool as the user.
func (s *Site) Call(ctx context.Context, name string, args any) tool.Result {
	encoded, _ := rawjson.Marshal(args)
	return s.Host.Call(ctx, tool.Call{Name: name, Args: encoded})
}

// Eval runs a program inside p.
func (s *Site) Eval(program string) tool.Result {
	return s.Call(s.Context(), "eval", Obj{"code": program})
}

// Do calls a host function inside p, and returns its result as JSON or "error: " and the message.
func (s *Site) Do(function string, args ...any) string {
	result := s.Eval("wrap " + Line(function, args...))
	if result.IsError {
		return "error: " + result.Text
	}
	if wire.IsNil([]byte(result.Text)) {
		return "nil"
	}
	return result.Text
}

// Session returns the active session.
func (s *Site) Session() *core.Session {
	session, err := s.Host.Active()
	s.Must(err)
	return session
}

// Said returns a field of each event of a kind so far, one to a line.
func (s *Site) Said(kind, field string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var lines []string
	for _, e := range s.events {
		if e.Kind == kind {
			lines = append(lines, e.Fields().String(field))
		}
	}
	return strings.Join(lines, "\n")
}

// Warnings returns the warnings so far.
func (s *Site) Warnings() string { return s.Said(event.Warning, "message") }

// Logs waits for the handlers, and returns what plugins have logged.
func (s *Site) Logs() string {
	s.Must(s.Host.Wait(s.Context()))
	return s.Said(event.PluginLog, "message")
}

// State returns that of the named plugin.
func (s *Site) State(name string) plugin.State {
	infos := s.Loader.Plugins()
	if i := slices.IndexFunc(infos, func(i plugin.Info) bool { return i.Name == name && i.State != plugin.Overridden }); i >= 0 {
		return infos[i].State
	}
	return ""
}

// Has fails unless got holds each part.
func (s *Site) Has(got any, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if text := fmt.Sprint(got); !strings.Contains(text, part) {
			s.Errorf("%.2000q lacks %q", text, part)
		}
	}
}

// Is fails unless the two print alike.
func (s *Site) Is(got, want any) {
	s.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.Errorf("got %.2000q, want %q", fmt.Sprint(got), fmt.Sprint(want))
	}
}

// Until waits for a condition.
func (s *Site) Until(what string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("still waiting for %s; warnings:\n%s", what, s.Warnings())
		}
	}
}

// Prompt submits a prompt or a command, with the replies that the model will give.
func (s *Site) Prompt(text string, replies ...scripted.Step) error {
	s.Model.Add(replies...)
	_, err := s.Session().Submit(s.Context(), core.Input{Text: text})
	return err
}

// LastRequest returns what the model last saw.
func (s *Site) LastRequest() model.Request {
	requests := s.Model.Requests()
	return requests[len(requests)-1]
}

// Extension returns what the named plugin has mounted, which is empty if it is not loaded.
func (s *Site) Extension(name string) *core.Extension {
	for _, ext := range s.Host.Extensions() {
		if ext.Name == "plugin:"+name {
			return ext
		}
	}
	return &core.Extension{}
}

// Command submits a slash command, waits for all that follows, and returns its text or "error: " and the message.
func (s *Site) Command(line string) string {
	result, err := s.Session().Submit(s.Context(), core.Input{Text: line})
	s.Must(s.Host.Wait(s.Context()))
	if err != nil {
		return "error: " + err.Error()
	}
	return result.Output.Text
}

// Read returns a file, or "" if there is none.
func (s *Site) Read(name string) string {
	data, _ := os.ReadFile(s.Path(name))
	return string(data)
}

// Direct runs a program inside p as no tool's call, so that no permission is needed. It answers as Command does.
func (s *Site) Direct(ctx context.Context, program string) string {
	args, _ := rawjson.Marshal(Obj{"code": program})
	result, err := s.Extension("p").Tools[0].Run(ctx, tool.Call{Args: args})
	if err != nil {
		return "error: " + err.Error()
	}
	return result.Text
}

// Set stores a setting of a plugin, as `kcode plugins set` does.
func (s *Site) Set(name, key, text string) error {
	settings, err := plugin.OpenSettings(s.Project, config.Defaults(), func(string) string { return "" }, "", name)
	s.Must(err)
	return settings.Set(key, text)
}

// UI is a person who gives these answers in turn, cancels when they run out, and notes what was asked.
type UI struct {
	mu      sync.Mutex
	Answers []string
	Asked   []string
}

// Approve takes the answer "yes" for an approval.
func (ui *UI) Approve(ctx context.Context, a core.Approval) (core.Verdict, error) {
	if answer, _ := ui.Ask(ctx, core.Dialog{Kind: "approval", Title: a.Call.Name, Message: a.Reason}); answer.Text == "yes" {
		return core.Once, nil
	}
	return core.Refuse, nil
}

// Ask implements [core.UI].
func (ui *UI) Ask(_ context.Context, d core.Dialog) (core.Answer, error) {
	ui.mu.Lock()
	defer ui.mu.Unlock()
	ui.Asked = append(ui.Asked, fmt.Sprintf("%s %s: %s", d.Kind, d.Title, d.Message))
	if len(ui.Answers) == 0 {
		return core.Answer{}, core.ErrCancelled
	}
	answer := core.Answer{Text: ui.Answers[0]}
	ui.Answers = ui.Answers[1:]
	return answer, nil
}
