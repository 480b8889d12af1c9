package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/stock"
	"kcode.invalid/kcode.git/core/tool"
)

// RigOptions set up a [Rig].
type RigOptions struct {
	// Runtimes and InProcess are as in [Options].
	Runtimes  []Runtime
	InProcess bool
	// Home is the user's kcode folder, whose cache spares compiling Wasm again. Empty means none.
	Home string
	// Limits are the defaults where they are zero.
	Limits config.PluginLimits
	// Commands names the slash commands that the program has beside those of package stock, which no
	// plugin can take.
	Commands []string
	// CheckThemes, if set, is what [Validate] asks about the plugin's themes, which only a front end can read.
	CheckThemes func([]core.Theme) error
}

// Rig runs one plugin against a fake host: an empty project, a scripted model, and tools, programs,
// web requests and dialogs that are all scripted. Nothing that the plugin does reaches the real ones,
// so a stranger's plugin may be tried in it. Package plugintest wraps it for Go tests.
type Rig struct {
	dir     string
	bundle  *Bundle
	host    *core.Host
	loader  *Loader
	session *core.Session
	model   *rigModel

	mu sync.Mutex
	// scripts holds the replies to come, by "tool", "fetch" or "exec" and then by name or prefix.
	scripts map[string]map[string][]json.RawMessage
	answers []json.RawMessage
	// records holds what has happened, by the name of the function that returns it.
	records map[string][]any
	// given counts the bytes of the arguments that the rig was called with.
	given atomic.Int64
	// failure is the first error of a handler that no caller saw.
	failure error
}

// OpenRig reads the plugin at path, which loads when it is first needed. The caller closes the rig.
func OpenRig(ctx context.Context, path string, opts *RigOptions) (*Rig, error) {
	b, err := readBundle(path)
	if err != nil {
		return nil, err
	}
	return openRig(ctx, b, *cmp.Or(opts, &RigOptions{}))
}

func openRig(ctx context.Context, b *Bundle, opts RigOptions) (r *Rig, err error) {
	r = &Rig{bundle: b, model: &rigModel{}, records: map[string][]any{}}
	r.scripts = map[string]map[string][]json.RawMessage{"tool": {}, "fetch": {}, "exec": {}}
	if r.dir, err = os.MkdirTemp("", "kcode-rig-"); err != nil {
		return nil, err
	}
	if err = r.openHost(ctx, opts); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (r *Rig) openHost(ctx context.Context, opts RigOptions) error {
	dir, err := filepath.EvalSymlinks(r.dir)
	root := filepath.Join(dir, "project")
	if err = cmp.Or(err, os.Mkdir(root, 0o700)); err != nil {
		return err
	}
	p := &project.Project{Root: root, Dir: root, UserHome: dir, Home: filepath.Join(dir, ".kcode")}
	p.TrustOnce()
	cfg := *config.Defaults()
	cfg.DefaultModel, cfg.Permissions.Mode, cfg.Plugins = "scripted/model", "bypass", map[string]map[string]any{}
	own, usual := opts.Limits, cfg.PluginLimits
	cfg.PluginLimits = config.PluginLimits{
		MemoryMB: cmp.Or(own.MemoryMB, usual.MemoryMB), ToolTime: cmp.Or(own.ToolTime, usual.ToolTime), HookTime: cmp.Or(own.HookTime, usual.HookTime),
	}
	r.host, err = core.Open(ctx, &core.Options{Project: p, Config: &cfg, Environ: []string{}, Source: "test", UI: rigUI{r}, Provider: r.model})
	if err != nil {
		return err
	}
	stock.Attach(r.host)
	if err := r.host.Ready(ctx); err != nil {
		return err
	}
	r.disarm()
	r.loader = newLoader(r.host, &Options{Runtimes: opts.Runtimes, InProcess: opts.InProcess})
	reserved := []core.Command{r.loader.command()}
	for _, name := range opts.Commands {
		reserved = append(reserved, core.Command{Name: name, Run: func(context.Context, *core.Session, string) (core.Output, error) {
			return core.Output{}, fmt.Errorf("a test cannot run /%s", name)
		}})
	}
	r.host.Mount(&core.Extension{Name: "reserved", Builtin: true, Commands: reserved})
	r.loader.cache = cacheIn(cmp.Or(opts.Home, p.Home))
	r.loader.outside = outside{send: r.send, run: r.run, failed: r.fail, inject: func(in core.Input) error {
		r.record("injected", in.Text)
		return nil
	}}
	r.host.Events().Subscribe(r.observe)
	if r.session, err = r.host.NewSession(nil); err == nil {
		r.host.SetActive(r.session)
	}
	return err
}

// disarm leaves of the built-in parts only their names and schemas, so that clashes and wrong arguments still show.
func (r *Rig) disarm() {
	for _, real := range r.host.Extensions() {
		fake := &core.Extension{Name: real.Name, Builtin: real.Builtin, Commands: real.Commands, Tools: slices.Clone(real.Tools)}
		for i := range fake.Tools {
			fake.Tools[i].Run, fake.Tools[i].Preview = r.runStub, nil
		}
		r.host.Mount(fake)
	}
}

// offer makes sure that there is a tool of that name.
func (r *Rig) offer(name string) {
	if _, exists := builtinTool(r.host, name); !exists {
		r.host.Mount(&core.Extension{Name: "stub:" + name, Builtin: true, Tools: []tool.Tool{{Name: name, ReadOnly: true, Run: r.runStub}}})
	}
}

// Call calls a function of the [Test] dialect. It is a [Host].
func (r *Rig) Call(ctx context.Context, name string, args json.RawMessage) (json.RawMessage, error) {
	e, err := findEntry(Test, name)
	if err != nil {
		return nil, err
	}
	if name == "test" {
		return nil, errors.New("test: only a Lua file can add a test")
	}
	return (&call{ctx: ctx, rig: r}).perform(e, args)
}

// Close ends the plugin and removes the project.
func (r *Rig) Close() (err error) {
	if r.host != nil {
		err = r.host.Close()
	}
	return errors.Join(err, os.RemoveAll(r.dir))
}

// accept bounds what one test can make the host hold, in memory and on disk.
func (r *Rig) accept(args []json.RawMessage) error {
	const most = 256 << 20
	for _, arg := range args {
		if r.given.Add(int64(len(arg))) > most {
			return fmt.Errorf("one test may hand the host %d MB at most", most>>20)
		}
	}
	return nil
}

func (r *Rig) slot() *slot { return r.loader.slot(r.bundle.Manifest.Name) }

// load makes sure that the plugin is running.
func (r *Rig) load(ctx context.Context) (*guest, error) {
	if g := r.slot().current.Load(); g != nil {
		return g, nil
	}
	version, err := r.loader.specify(ctx, r.bundle, true)
	if err != nil {
		return nil, err
	}
	g, err := r.loader.start(ctx, r.slot(), version)
	if err == nil {
		r.slot().install(g)
	}
	return g, err
}

// settle waits for the plugin's handlers, and returns the first error among them.
func (r *Rig) settle(ctx context.Context) error {
	err := r.host.Wait(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	err, r.failure = cmp.Or(err, r.failure), nil
	return err
}

func (r *Rig) fail(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failure = cmp.Or(r.failure, fmt.Errorf("a handler failed: %w", err))
}

// record keeps a bounded history, so that a plugin cannot fill the memory of whoever tests it.
func (r *Rig) record(kind string, value any) {
	const most = 2000
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.records[kind]) < most {
		r.records[kind] = append(r.records[kind], value)
	}
}

func (r *Rig) recorded(kind string) []any {
	r.mu.Lock()
	defer r.mu.Unlock()
	return append([]any{}, r.records[kind]...)
}

func (r *Rig) observe(e event.Event) {
	switch e.Kind {
	case event.PluginLog:
		r.record("logs", e.Fields().String("message"))
		r.record("output", "log: "+e.Fields().String("message"))
	case event.PluginNotify:
		r.record("notifications", map[string]string{"title": e.Fields().String("title"), "body": e.Fields().String("body")})
	case event.Warning:
		r.record("warnings", e.Fields().String("message"))
		r.record("output", "warning: "+e.Fields().String("message"))
	}
}

func (r *Rig) script(kind, subject string, reply json.RawMessage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.scripts[kind][subject] = append(r.scripts[kind][subject], reply)
}

// reply decodes the next scripted reply into fields, or into text if it is a string. A tool's name must
// match whole; otherwise the longest prefix wins.
func (r *Rig) reply(kind, subject string, fields any, text *Bytes) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, prefix := range slices.Backward(slices.Sorted(maps.Keys(r.scripts[kind]))) {
		if prefix != subject && (kind == "tool" || !strings.HasPrefix(subject, prefix)) {
			continue
		}
		replies := r.scripts[kind][prefix]
		r.scripts[kind][prefix] = replies[min(1, len(replies)-1):]
		if shape(replies[0]) == "string" {
			return decode(replies[0], text)
		}
		return decode(replies[0], fields)
	}
	return fmt.Errorf("%w for %.200q; a test adds one with t.stub_%s", errUnscripted, subject, kind)
}

var errUnscripted = errors.New("no reply is scripted")

// maxRecorded bounds the arguments or the body that a record keeps.
const maxRecorded = 256 << 10

func (r *Rig) runStub(_ context.Context, call tool.Call) (tool.Result, error) {
	if len(call.Args) > maxRecorded {
		call.Args = json.RawMessage(`{"too_large_to_record":true}`)
	}
	r.record("calls", callPayload{Tool: call.Name, Args: call.Args})
	var result tool.Result
	err := r.reply("tool", call.Name, &result, (*Bytes)(&result.Text))
	if call.Name == "subagent" && errors.Is(err, errUnscripted) {
		var spec subagentSpec
		_ = json.Unmarshal(call.Args, &spec) // without a name it gets the default
		result.Structured, err = encode(map[string]string{"name": cmp.Or(spec.Name, "subagent-1")})
	}
	return result, err
}

func (r *Rig) send(req *http.Request, _ reach) (*http.Response, error) {
	var body []byte
	if req.Body != nil {
		body, _ = io.ReadAll(io.LimitReader(req.Body, maxRecorded)) // it is in memory
	}
	headers := map[string]string{}
	for name := range req.Header {
		headers[strings.ToLower(name)] = clip(req.Header.Get(name))
	}
	r.record("fetches", map[string]any{"method": req.Method, "url": clip(req.URL.String()), "headers": headers, "body": string(body)})
	reply := struct {
		Status  int
		Body    Bytes
		Headers lenient[map[string]string]
	}{Status: http.StatusOK}
	if err := r.reply("fetch", req.URL.String(), &reply, &reply.Body); err != nil {
		return nil, err
	}
	res := &http.Response{StatusCode: reply.Status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(string(reply.Body))), Request: req}
	for name, value := range reply.Headers.value {
		res.Header.Set(name, value)
	}
	return res, nil
}

func (r *Rig) run(_ context.Context, cmd *exec.Cmd) (int, error) {
	line := strings.Join(cmd.Args, " ")
	r.record("execs", clip(line))
	var reply struct {
		Code           int
		Stdout, Stderr Bytes
	}
	err := r.reply("exec", line, &reply, &reply.Stdout)
	_, outErr := io.WriteString(cmp.Or(cmd.Stdout, io.Discard), string(reply.Stdout))
	_, errErr := io.WriteString(cmp.Or(cmd.Stderr, io.Discard), string(reply.Stderr))
	return reply.Code, errors.Join(err, outErr, errErr)
}

// rigUI gives the scripted answers, and cancels once they run out.
type rigUI struct{ *Rig }

func (rigUI) Approve(context.Context, core.Approval) (core.Verdict, error) { return core.Once, nil }

func (r rigUI) Ask(_ context.Context, d core.Dialog) (core.Answer, error) {
	labels := []string{}
	for _, item := range d.Items {
		labels = append(labels, item.Label)
	}
	r.record("dialogs", map[string]any{"kind": d.Kind, "title": d.Title, "message": d.Message, "items": labels[:min(len(labels), 1000)]})
	var answer json.RawMessage
	r.mu.Lock()
	if len(r.answers) > 0 {
		answer, r.answers = r.answers[0], r.answers[1:]
	}
	r.mu.Unlock()
	if isNil(answer) || string(answer) == "false" {
		return core.Answer{}, core.ErrCancelled
	}
	if d.Kind != core.Select {
		return core.Answer{Text: asText(answer)}, nil
	}
	number := slices.Index(labels, asText(answer)) + 1
	if shape(answer) == "number" && json.Unmarshal(answer, &number) != nil || number < 1 || number > len(labels) {
		return core.Answer{}, fmt.Errorf("the scripted answer %.80s is none of %.200q", answer, labels)
	}
	return core.Answer{Index: number - 1}, nil
}
