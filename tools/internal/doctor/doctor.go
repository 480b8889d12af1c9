// Package doctor finds out what works in a set-up, and says how to mend what does not.
//
// It starts the plugins and the MCP servers, as a session would. It sends no request to a model, runs
// no key command, and changes nothing.
package doctor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/provider"
	"kcode.invalid/kcode.git/core/sandbox"
	"kcode.invalid/kcode.git/core/stock"
	"kcode.invalid/kcode.git/core/support/git"
	"kcode.invalid/kcode.git/mcp"
	"kcode.invalid/kcode.git/tools/internal/wiring"
)

// OK is the level of a check that found nothing to do.
const OK wiring.Level = "ok"

// Check is one thing that was looked at.
type Check struct {
	// Topic is "sandbox", "programs", "settings", "model", "instructions", "hooks", "plugins", "mcp" or "lsp".
	Topic   string       `json:"topic"`
	Level   wiring.Level `json:"level"`
	Message string       `json:"message"`
	// Fix is empty where the message says what to do, or nothing needs doing.
	Fix string `json:"fix,omitempty"`
}

// report gathers the checks, topic by topic.
type report struct {
	topic  string
	checks []Check
}

func (r *report) add(level wiring.Level, message, fix string) {
	r.checks = append(r.checks, Check{r.topic, level, message, fix})
}

func (r *report) ok(format string, args ...any) { r.add(OK, fmt.Sprintf(format, args...), "") }

// Examine returns every check. The error is that of ctx.
func Examine(ctx context.Context, setup *wiring.Setup) ([]Check, error) {
	r := &report{}
	agent, err := setup.Open(ctx, nil)
	if err != nil {
		r.sandbox(sandbox.Probe())
		r.programs(ctx, setup)
		r.topic = "settings"
		r.add(wiring.Error, err.Error(), "mend that, and run `kcode doctor` again for the rest")
		return r.checks, context.Cause(ctx)
	}
	host := agent.Host
	defer host.Close()
	var mu sync.Mutex
	var warnings []string
	defer host.Listen(func(e event.Event) {
		if d, ok := e.Data.(event.WarningData); ok {
			mu.Lock()
			defer mu.Unlock()
			warnings = append(warnings, d.Message)
		}
	})()
	startProblem := host.Ready(ctx)

	r.sandbox(sandbox.Status(host.Sandbox()))
	r.programs(ctx, setup)
	r.model(ctx, setup, host)
	r.settings(setup, host)
	r.instructions(ctx, host)
	r.claudeSettings(host)
	r.plugins(agent.Plugins.Plugins())
	r.mcp(agent.MCP.Catalog().Sources)
	r.languageServers(host)
	mu.Lock()
	defer mu.Unlock()
	if startProblem != nil {
		r.addUnsaid(wiring.Error, startProblem.Error())
	}
	for _, message := range warnings {
		r.addUnsaid(wiring.Warning, message)
	}
	return r.checks, context.Cause(ctx)
}

// addUnsaid adds something that a start would say to the settings' checks, unless a check has said it.
func (r *report) addUnsaid(level wiring.Level, message string) {
	for _, c := range r.checks {
		_, cause, _ := strings.Cut(c.Message, ": ")
		if c.Level != OK && (strings.Contains(c.Message, message) || strings.Contains(message, cmp.Or(cause, c.Message))) {
			return
		}
	}
	r.addToSettings(level, message, "")
}

// addToSettings adds a check to that topic, after the next one has begun.
func (r *report) addToSettings(level wiring.Level, message, fix string) {
	at := slices.IndexFunc(r.checks, func(c Check) bool { return c.Topic == "instructions" })
	r.checks = slices.Insert(r.checks, at, Check{"settings", level, message, fix})
}

func (r *report) sandbox(status sandbox.Status) {
	r.topic = "sandbox"
	if !status.Available {
		r.add(wiring.Warning, "there is none: "+status.Reason+". Commands need approval, unless they only read.", status.Fix)
		return
	}
	r.ok("commands run confined (Landlock %d with seccomp)", status.Landlock)
	for _, limit := range status.Limits {
		r.add(wiring.Note, limit, "")
	}
}

func (r *report) programs(ctx context.Context, setup *wiring.Setup) {
	r.topic = "programs"
	if path, err := exec.LookPath("bash"); err != nil {
		r.add(wiring.Warning, "bash is not on PATH, and the model writes its commands for it", "install bash; on Windows it comes with Git")
	} else {
		r.ok("bash is %s", path)
	}
	dir := os.TempDir()
	if setup.Project != nil {
		dir = setup.Project.Root
	}
	version, err := git.Output(ctx, dir, setup.Environ, "version")
	switch {
	case errors.Is(err, exec.ErrNotFound):
		r.add(wiring.Warning, "git is not on PATH, so there are no worktrees", "install git 2.31 or newer")
	case err != nil:
		r.add(wiring.Warning, err.Error(), "")
	default:
		r.ok("%s", bytes.TrimSpace(version))
	}
}

func (r *report) model(ctx context.Context, setup *wiring.Setup, host *core.Host) {
	r.topic = "model"
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second) // a local server is asked what it has
	defer cancel()
	providers := host.Providers()
	info, err := providers.Inquire(ctx, host.Config().DefaultModel)
	if _, choice := errors.AsType[*provider.ChoiceError](err); choice {
		r.add(wiring.Warning, err.Error(), "")
	} else if err != nil {
		r.add(wiring.Error, err.Error(), "")
	} else {
		name, _, _ := strings.Cut(info.Name, "/")
		if source, _ := providers.KeySource(name); source != "" {
			r.ok("%s, with the key from %s (not tried)", info.Name, source)
		} else {
			r.ok("%s, with no key", info.Name)
		}
		if info.Window == 0 {
			fix := fmt.Sprintf("set context_window under [models.%q]", info.Name)
			r.add(wiring.Note, "its context window is not known, so a long conversation is summarised at a guessed size", fix)
		}
	}
	usual := providers.Check(host.Config().DefaultModel)
	for _, finding := range setup.CheckProviders(host.Config()) {
		if usual == nil || finding.Message != usual.Error() {
			r.add(finding.Level, finding.Message, "")
		}
	}
}

func (r *report) settings(setup *wiring.Setup, host *core.Host) {
	r.topic = "settings"
	p := host.Project()
	files := []string{config.UserFile(p), setup.ConfigFile}
	if p.Trusted() && !p.AtHome() {
		files = slices.Insert(files, 1, filepath.Join(p.Root, ".kcode", "config.toml"))
	}
	files = slices.DeleteFunc(files, func(file string) bool {
		_, err := os.Stat(file)
		return err != nil
	})
	r.ok("%s, in %s mode", cmp.Or(strings.Join(files, " and "), "the defaults"), host.Config().Permissions.Mode)
	if p.Trusted() {
		r.ok("%s is trusted", p.Root)
	} else if len(p.Pending()) == 0 {
		r.ok("%s has no settings, plugins or servers of its own to trust", p.Root)
	}
	cfg, warnings, err := setup.LoadConfig()
	if err != nil {
		r.add(wiring.Error, err.Error(), "")
		return
	}
	for _, finding := range setup.CheckSettings(cfg, warnings) {
		r.add(finding.Level, finding.Message, "")
	}
}

func (r *report) instructions(ctx context.Context, host *core.Host) {
	r.topic = "instructions"
	s, err := host.NewSession(nil) // it has no message, so it is not stored
	if err != nil {
		r.add(wiring.Error, err.Error(), "")
		return
	}
	files, problems := s.InstructionFiles(ctx)
	s.SystemPrompt(ctx) // it warns of the rest that a first turn would, such as a deny rule for no tool
	for _, file := range files {
		r.ok("%s", file)
	}
	for _, problem := range problems {
		r.add(wiring.Warning, problem.Error(), "")
	}
	if len(files) == 0 {
		r.add(wiring.Note, "there is no AGENTS.md or CLAUDE.md", "/init writes one for the project")
	}
}

func (r *report) plugins(infos []plugin.Info) {
	r.topic = "plugins"
	if len(infos) == 0 {
		r.ok("none is installed")
	}
	for _, info := range infos {
		name := strings.TrimSpace(info.Name + " " + info.Version)
		problem := fmt.Sprintf("%s is %s: %s", name, info.State, info.Problem)
		switch {
		case info.State == plugin.Loaded && info.Problem == "":
			r.ok("%s (%s)", name, info.Scope)
		case info.State == plugin.Overridden:
			r.add(wiring.Note, problem, "")
		case info.State == plugin.Untrusted:
			r.add(wiring.Warning, problem, "read it, then run `kcode trust`")
		case info.State == plugin.Blocked:
			r.add(wiring.Warning, problem, "remove it, or change the policy")
		default:
			r.add(wiring.Error, problem, "mend or remove it; `kcode plugins validate "+info.Path+"` checks it")
		}
	}
}

func (r *report) mcp(sources []mcp.Source) {
	r.topic = "mcp"
	if len(sources) == 0 {
		r.ok("no server is configured")
	}
	for _, s := range sources {
		switch {
		case s.Server.Disabled:
			r.ok("%s is turned off", s.Name)
		case s.Err == nil:
			r.ok("%s: %s", s.Name, s.Summary())
		case s.Status == mcp.Unavailable:
			r.add(wiring.Error, s.Err.Error(), fmt.Sprintf("check its entry in %s; its log is %s", cmp.Or(s.Server.File, "its plugin"), s.Log))
		default:
			r.add(wiring.Warning, s.Err.Error(), "")
		}
		for _, q := range s.Quarantined {
			r.add(wiring.Warning, fmt.Sprintf("%s leaves out the tool %q: %s", s.Name, q.Tool, q.Reason), "tell the server's authors")
		}
	}
}

func (r *report) languageServers(host *core.Host) {
	r.topic = "lsp"
	servers := stock.LanguageServers(host)
	if len(servers) == 0 {
		r.ok("no language server is turned on, and none that kcode knows is on PATH")
	}
	for _, s := range servers {
		switch {
		case !s.On:
			fix := fmt.Sprintf("add to %s:\n[lsp.%s]\ncommand = %q\n", config.UserFile(host.Project()), s.Name, s.Command)
			if !host.Project().Trusted() {
				fix = "run `kcode trust`, and " + fix
			}
			if len(s.Args) > 0 {
				fix += "args = " + tomlList(s.Args) + "\n"
			}
			message := s.Command + " is on PATH, and could tell the model of the errors that its edits cause"
			r.add(wiring.Note, message, fix+"extensions = "+tomlList(s.Extensions))
		case s.Problem != nil:
			r.add(wiring.Warning, fmt.Sprintf("%s would not start: %v", s.Name, s.Problem), "")
		default:
			r.ok("%s: %s, for %s", s.Name, s.Command, strings.Join(s.Extensions, " "))
		}
	}
}

// tomlList takes words that need no escaping.
func tomlList(words []string) string { return `["` + strings.Join(words, `", "`) + `"]` }
