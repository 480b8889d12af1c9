package plugin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/core/worker"
)

func TestMain(m *testing.M) {
	worker.Main(Worker(ScriptRuntime{}))
	os.Exit(m.Run())
}

// ScriptRuntime stands in for Lua, which core cannot import. A program is lines of `FUNCTION [ARGS]`,
// its value is that of the last, and a handler's ID is its program. A few words are its own: see run.
type ScriptRuntime struct{}

func (ScriptRuntime) Kind() Kind { return Lua }

func (r ScriptRuntime) Load(ctx context.Context, code *Code, host Host) (Instance, error) {
	_, err := r.Invoke(ctx, Invocation{Handler: string(code.Files[code.Entry])}, host)
	return r, err
}

func (ScriptRuntime) Close() error { return nil }

func (r ScriptRuntime) Invoke(ctx context.Context, call Invocation, host Host) (value json.RawMessage, err error) {
	var args []json.RawMessage
	_ = json.Unmarshal(call.Args, &args)
	for line := range strings.Lines(call.Handler) {
		if word, rest, _ := strings.Cut(strings.TrimSpace(line), " "); word != "" {
			if value, err = r.run(ctx, word, rest, append(args, nil)[0], host); err != nil {
				return nil, err
			}
		}
	}
	return value, nil
}

var hoard [][]byte

func (r ScriptRuntime) run(ctx context.Context, word, rest string, arg json.RawMessage, host Host) (json.RawMessage, error) {
	switch word {
	case "return":
		return json.RawMessage(rest), nil
	case "echo":
		return arg, nil
	case "eval": // runs the argument's "code"
		var args struct{ Code string }
		_ = json.Unmarshal(arg, &args)
		return r.Invoke(ctx, Invocation{Handler: args.Code}, host)
	case "wrap": // gives a host function's result as text, whatever its shape
		name, args, _ := strings.Cut(rest, " ")
		value, err := host(ctx, name, json.RawMessage(args))
		text, _ := encode(string(value))
		return text, err
	case "raise":
		return nil, errors.New(rest)
	case "crash":
		panic(rest)
	case "huge":
		return fmt.Appendf(nil, `"%s"`, bytes.Repeat([]byte("x"), maxData)), nil
	case "loop", "hang", "forever", "flood":
		for word == "hang" || ctx.Err() == nil {
			runtime.Gosched()
			if word == "flood" {
				hoard = append(hoard, bytes.Repeat([]byte{1}, 1<<20))
			} else if name, args, _ := strings.Cut(rest, " "); word == "forever" {
				_, _ = host(ctx, name, json.RawMessage(args))
			}
		}
		return nil, ctx.Err()
	}
	return host(ctx, word, json.RawMessage(strings.ReplaceAll(rest, `"$ARG"`, string(arg))))
}

// line returns one line of a program.
func line(function string, args ...any) string {
	encoded, _ := encode(append([]any{}, args...))
	return fmt.Sprintf("%s %s\n", function, encoded)
}

type obj = map[string]any

// evalTool lets a test run any program inside the plugin.
var evalTool = line("register_tool", "eval", "Runs a program", "eval") + line("register_tool", "peek", "Runs it read-only", "eval", obj{"read_only": true})

// site is a user's home and a project, with a host in it once open is called.
type site struct {
	testing.TB
	project *project.Project
	opts    Options
	model   *scripted.Provider
	tools   []tool.Tool
	environ []string
	host    *core.Host
	loader  *Loader

	mu     sync.Mutex
	events []event.Event
}

func newSite(t testing.TB) *site {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	root, home := filepath.Join(dir, "project"), filepath.Join(dir, "home")
	s := &site{TB: t, model: scripted.New(), opts: Options{Runtimes: []Runtime{ScriptRuntime{}}}}
	s.project = &project.Project{Root: root, Dir: root, UserHome: home, Home: filepath.Join(home, ".kcode")}
	s.write("README", "")
	s.configure("")
	return s
}

// path is relative to the project, or after "~/" to the user's kcode folder.
func (s *site) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(s.project.Home, rest)
	}
	return filepath.Join(s.project.Root, name)
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) write(name, text string) {
	s.Helper()
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
	s.must(os.WriteFile(s.path(name), []byte(text), 0o600))
}

func (s *site) configure(text string) { s.write("~/config.toml", "default_model = \"a/b\"\n"+text) }

// plugin writes a plugin into a folder such as "~/plugins/p". manifest follows the four required keys.
func (s *site) plugin(dir, manifest, program string) {
	s.write(dir+"/plugin.toml", fmt.Sprintf("name = %q\nversion = \"1.0.0\"\ndescription = \"d\"\nkind = \"Lua\"\n%s\n", filepath.Base(dir), manifest))
	s.write(dir+"/main.lua", program)
}

// open returns the error of the host's start.
func (s *site) open() error {
	s.Helper()
	load := func() (*config.Config, error) {
		cfg, _, err := config.Load(s.project, &config.Options{Flags: []config.Flag{{Key: "permissions.mode", Value: "bypass"}}})
		return cfg, err
	}
	cfg, err := load()
	s.must(err)
	s.host, err = core.Open(context.Background(), &core.Options{
		Project: s.project, Config: cfg, Reconfigure: load, Environ: append(s.environ, "PATH="+os.Getenv("PATH")), Provider: s.model, Tools: s.tools,
	})
	s.must(err)
	host := s.host
	s.Cleanup(func() { s.must(host.Close()) })
	host.Listen(func(e event.Event) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.events = append(s.events, e)
	})
	s.loader = Attach(host, &s.opts)
	return host.Ready(context.Background())
}

// with opens the site with one plugin, p, which has the eval tools.
func (s *site) with(capabilities, program string) *site {
	s.Helper()
	s.plugin("~/plugins/p", "[capabilities]\n"+capabilities, evalTool+program)
	s.must(s.open())
	if s.state("p") != Loaded {
		s.Fatalf("p is not loaded: %v", s.loader.Plugins())
	}
	return s
}

func (s *site) call(ctx context.Context, name string, args any) tool.Result {
	encoded, _ := encode(args)
	return s.host.Call(ctx, tool.Call{Name: name, Args: encoded})
}

func (s *site) eval(program string) tool.Result {
	return s.call(s.Context(), "eval", obj{"code": program})
}

// do calls a host function inside p, and returns its result as JSON or "error: " and the message.
func (s *site) do(function string, args ...any) string {
	result := s.eval("wrap " + line(function, args...))
	if result.IsError {
		return "error: " + result.Text
	}
	return show([]byte(result.Text))
}

func (s *site) session() *core.Session {
	session, err := s.host.Active()
	s.must(err)
	return session
}

// said returns a field of each event of a kind so far, one to a line.
func (s *site) said(kind, field string) string {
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

func (s *site) warnings() string { return s.said(event.Warning, "message") }

func (s *site) logs() string {
	s.must(s.host.Wait(s.Context()))
	return s.said(event.PluginLog, "message")
}

func (s *site) state(name string) State {
	infos := s.loader.Plugins()
	if i := slices.IndexFunc(infos, func(i Info) bool { return i.Name == name && i.State != Overridden }); i >= 0 {
		return infos[i].State
	}
	return ""
}

// has fails unless got holds each part.
func (s *site) has(got any, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if text := fmt.Sprint(got); !strings.Contains(text, part) {
			s.Errorf("%.2000q lacks %q", text, part)
		}
	}
}

func (s *site) is(got, want any) {
	s.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.Errorf("got %.2000q, want %q", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func (s *site) until(what string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("still waiting for %s; warnings:\n%s", what, s.warnings())
		}
	}
}
