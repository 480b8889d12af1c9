// Package testhost runs one plugin against a fake host, for `kcode plugins validate` and `test`.
//
// A [Host] is a real core.Host in an empty project, in which the model, tools, programs, web requests and
// dialogs are all scripted. Nothing that the plugin does reaches the real ones, so a stranger's plugin
// may be tried in it. The plugin itself runs as it would in a session: package instance cannot tell the difference.
//
// table.go has the test dialect, with which a Lua test or package plugintest scripts the host, drives the
// plugin and looks at what it did. suite.go runs a plugin's files of tests.
package testhost

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/hostapi"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/internal/layout"
	"kcode.invalid/kcode.git/core/plugin/internal/process"
	"kcode.invalid/kcode.git/core/plugin/internal/source"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/stock"
	"kcode.invalid/kcode.git/core/tool"
)

// What one test can make the host hold.
const (
	maxRecords   = 2000
	maxArguments = 256 << 20
)

// Options has the fields of plugin.RigOptions, which documents them.
type Options struct {
	Runtimes    []abi.Runtime
	InProcess   bool
	Home        string
	Limits      config.PluginLimits
	Commands    []string
	CheckThemes func([]core.Theme) error
}

// Host is a fake host with one plugin, which loads when it is first needed.
type Host struct {
	layout  layout.Layout
	tree    *source.Tree
	dir     string
	host    *core.Host
	group   *instance.Group
	plugin  *instance.Plugin
	session *core.Session
	model   scriptedModel
	clock   clock
	table   bind.Table
	// variables holds the secrets that a test has set.
	variables map[string]string
	// argumentBytes counts all that the test has handed over.
	argumentBytes atomic.Int64

	mu sync.Mutex
	// scripts holds the replies to come, by "tool", "fetch", "exec" or "model" and then by name or prefix.
	scripts map[string]map[string][]json.RawMessage
	answers []json.RawMessage
	// records holds what has happened, by the name of the function that returns it.
	records map[string][]any
	// failure is the first error of a handler that no caller saw.
	failure error
}

// Open reads the plugin at path. The caller closes the host.
func Open(ctx context.Context, path string, opts Options) (*Host, error) {
	l, tree, err := layout.Read(path)
	if err != nil {
		return nil, err
	}
	return open(ctx, l, tree, opts)
}

func open(ctx context.Context, l layout.Layout, tree *source.Tree, opts Options) (h *Host, err error) {
	h = &Host{layout: l, tree: tree, records: map[string][]any{}}
	h.scripts = map[string]map[string][]json.RawMessage{"tool": {}, "fetch": {}, "exec": {}, "model": {}}
	h.model.answer = h.answerQuestion
	h.table = h.newTable()
	if h.dir, err = os.MkdirTemp("", "kcode-test-"); err != nil {
		return nil, err
	}
	if err := h.start(ctx, opts); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

func (h *Host) start(ctx context.Context, opts Options) error {
	p, err := emptyProject(h.dir)
	if err != nil {
		return err
	}
	h.host, err = core.Open(ctx, &core.Options{
		Project: p, Config: settings(opts.Limits), Environ: []string{}, Source: "test", UI: scriptedUI{h}, Provider: &h.model,
	})
	if err != nil {
		return err
	}
	stock.Attach(h.host)
	if err := h.host.Ready(ctx); err != nil {
		return err
	}
	h.stubBuiltins()
	h.reserveCommands(append([]string{"plugins"}, opts.Commands...))
	h.group = instance.NewGroup(h.host, instance.Options{
		Process: process.Options{Runtimes: opts.Runtimes, InProcess: opts.InProcess, CacheDir: process.CacheIn(cmp.Or(opts.Home, p.Home))},
		Send:    h.send, Run: h.run, Inject: h.inject, Failed: h.fail, AfterFunc: h.clock.afterFunc,
		Allow:    func(context.Context, *instance.Config) error { return nil },
		Required: func(string) bool { return false },
	})
	h.host.OnClose(h.group.Close)
	h.plugin = h.group.Plugin(h.tree.Manifest.Name)
	h.setSettings(nil)
	h.host.Events().Subscribe(h.observe)
	if h.session, err = h.host.NewSession(nil); err != nil {
		return err
	}
	h.host.SetActive(h.session)
	return nil
}

func emptyProject(dir string) (*project.Project, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	root := filepath.Join(dir, "project")
	p := &project.Project{Root: root, Dir: root, UserHome: dir, Home: filepath.Join(dir, ".kcode")}
	p.TrustOnce()
	return p, os.Mkdir(root, 0o700)
}

func settings(limits config.PluginLimits) *config.Config {
	cfg := *config.Defaults()
	cfg.DefaultModel = "scripted/model"
	cfg.Permissions.Mode = "bypass"
	cfg.Plugins = map[string]map[string]any{}
	cfg.PluginLimits.MemoryMB = cmp.Or(limits.MemoryMB, cfg.PluginLimits.MemoryMB)
	cfg.PluginLimits.ToolTime = cmp.Or(limits.ToolTime, cfg.PluginLimits.ToolTime)
	cfg.PluginLimits.HookTime = cmp.Or(limits.HookTime, cfg.PluginLimits.HookTime)
	return &cfg
}

// stubBuiltins leaves of the built-in parts only their names and schemas, so that clashes and wrong arguments still show.
func (h *Host) stubBuiltins() {
	for _, ext := range h.host.Extensions() {
		stub := &core.Extension{Name: ext.Name, Builtin: ext.Builtin, Commands: ext.Commands, Tools: slices.Clone(ext.Tools)}
		for i := range stub.Tools {
			stub.Tools[i].Run, stub.Tools[i].Preview = h.runStub, nil
		}
		h.host.Mount(stub)
	}
}

// reserveCommands takes the names that the real program has beside the built-in ones.
func (h *Host) reserveCommands(names []string) {
	reserved := &core.Extension{Name: "reserved", Builtin: true}
	for _, name := range names {
		refuse := func(context.Context, *core.Session, string) (core.Output, error) {
			return core.Output{}, fmt.Errorf("a test cannot run /%s", name)
		}
		reserved.Commands = append(reserved.Commands, core.Command{Name: name, Run: refuse})
	}
	h.host.Mount(reserved)
}

// offerTool makes sure that there is a tool of that name.
func (h *Host) offerTool(name string) {
	if _, exists := hostapi.BuiltinTool(h.host, name); !exists {
		h.host.Mount(&core.Extension{Name: "stub:" + name, Builtin: true, Tools: []tool.Tool{{Name: name, ReadOnly: true, Run: h.runStub}}})
	}
}

// Call calls a function of the test dialect. It is an [abi.HostFunc].
func (h *Host) Call(ctx context.Context, name string, args json.RawMessage) (json.RawMessage, error) {
	entry, err := h.table.Find(abi.Test, name)
	if err != nil {
		return nil, err
	}
	return entry.Call(bind.Call{Context: ctx, Role: abi.RoleTest}, args)
}

// Close ends the plugin and removes the project.
func (h *Host) Close() (err error) {
	if h.host != nil {
		err = h.host.Close()
	}
	return errors.Join(err, os.RemoveAll(h.dir))
}

// load makes sure that the plugin is running.
func (h *Host) load(ctx context.Context) (*instance.Instance, error) {
	if in := h.plugin.Current(); in != nil {
		return in, nil
	}
	cfg, warnings, err := h.layout.Configure(h.tree, h.user())
	for _, warning := range slices.Concat(h.tree.Manifest.Warnings, warnings) {
		h.host.Warn(ctx, "plugin %q: %s", h.plugin.Name, warning)
	}
	if err != nil {
		return nil, err
	}
	in, err := h.plugin.Start(ctx, cfg)
	if err != nil {
		return nil, err
	}
	h.plugin.Install(in)
	return in, nil
}

// wait waits for the plugin's handlers, and returns the first error among them.
func (h *Host) wait(ctx context.Context) error {
	if err := h.host.Wait(ctx); err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	err := h.failure
	h.failure = nil
	return err
}

func (h *Host) fail(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.failure == nil {
		h.failure = fmt.Errorf("a handler failed: %w", err)
	}
}

// record keeps a bounded history, so that a plugin cannot fill the memory of whoever tests it.
func (h *Host) record(kind string, value any) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.records[kind]) < maxRecords {
		h.records[kind] = append(h.records[kind], value)
	}
}

func (h *Host) recorded(kind string) []any {
	h.mu.Lock()
	defer h.mu.Unlock()
	return append([]any{}, h.records[kind]...)
}

// recordedLines is recorded, for a kind whose records are text.
func (h *Host) recordedLines(kind string) (lines []string) {
	for _, line := range h.recorded(kind) {
		lines = append(lines, fmt.Sprint(line))
	}
	return lines
}

func (h *Host) observe(e event.Event) {
	switch d := e.Data.(type) {
	case event.PluginLogData:
		h.record("logs", d.Message)
		h.record("output", "log: "+d.Message)
	case event.PluginNotifyData:
		h.record("notifications", map[string]string{"title": d.Title, "body": d.Body})
	case event.WarningData:
		h.record("warnings", d.Message)
		h.record("output", "warning: "+d.Message)
	}
}
