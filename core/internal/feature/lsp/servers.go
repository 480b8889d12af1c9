package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/internal/proc"
	"kcode.invalid/kcode.git/core/internal/sandbox"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/support/capped"
	"kcode.invalid/kcode.git/core/support/environ"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/tool"
)

// definition is a server that is turned on.
type definition struct {
	core.LanguageServer
	name string
}

// definitions returns the servers of the settings, and then those of the extensions. A file belongs to the first that serves it.
func definitions(h *core.Host) (all []definition) {
	configured := h.Config().LSP
	for _, name := range slices.Sorted(maps.Keys(configured)) {
		all = append(all, definition{core.LanguageServer{LanguageServer: configured[name]}, name})
	}
	for _, ext := range h.Extensions() {
		for _, name := range slices.Sorted(maps.Keys(ext.LanguageServers)) {
			if _, replaced := configured[name]; !replaced {
				all = append(all, definition{ext.LanguageServers[name], name})
			}
		}
	}
	all = slices.DeleteFunc(all, func(d definition) bool { return d.Disabled || d.Check() != nil })
	var taken []string
	for i, d := range all {
		all[i].Extensions = nil
		for _, extension := range slices.Concat(d.Extensions, slices.Sorted(maps.Keys(d.Languages))) {
			if extension = dotted(extension); !slices.Contains(taken, extension) {
				taken = append(taken, extension)
				all[i].Extensions = append(all[i].Extensions, extension)
			}
		}
	}
	return slices.DeleteFunc(all, func(d definition) bool { return len(d.Extensions) == 0 })
}

// dotted returns an extension as ".go", however it was written: "go", "*.go" or ".GO".
func dotted(extension string) string { return "." + strings.ToLower(strings.TrimLeft(extension, "*.")) }

// serves reports whether the server is given the file.
func (d definition) serves(path string) bool {
	path = strings.ToLower(path)
	return slices.ContainsFunc(d.Extensions, func(extension string) bool { return strings.HasSuffix(path, extension) })
}

// watches reports whether the server should hear of changes to the file: its own, and those that describe a project.
func (d definition) watches(path string) bool {
	switch filepath.Base(path) {
	case "go.mod", "go.sum", "go.work", "package.json", "tsconfig.json", "jsconfig.json", "pyproject.toml", "pyrightconfig.json",
		"Cargo.toml", "compile_commands.json":
		return true
	}
	return d.serves(path)
}

func (d definition) languageOf(path string) string {
	extension := strings.ToLower(filepath.Ext(path))
	for written, language := range d.Languages {
		if dotted(written) == extension {
			return language
		}
	}
	// Most languages are called as their extension is.
	const others = ` .py=python .pyi=python .ts=typescript .mts=typescript .cts=typescript .tsx=typescriptreact .js=javascript
		.mjs=javascript .cjs=javascript .jsx=javascriptreact .rs=rust .rb=ruby .h=c .cc=cpp .cxx=cpp .hpp=cpp .hh=cpp .cs=csharp
		.kt=kotlin .kts=kotlin .sh=shellscript .bash=shellscript .ex=elixir .exs=elixir .hs=haskell .ml=ocaml .m=objective-c`
	for pair := range strings.FieldsSeq(others) {
		if language, ok := strings.CutPrefix(pair, extension+"="); ok {
			return language
		}
	}
	return strings.TrimPrefix(extension, ".")
}

// initializationOptions adds to the user's options what some servers need here.
func (d definition) initializationOptions() object {
	options := object{}
	switch strings.TrimSuffix(filepath.Base(d.Command), filepath.Ext(d.Command)) {
	case "gopls":
		options["pullDiagnostics"] = true
		options["diagnosticsDelay"] = "24h" // after this it would check the whole workspace, for reports that nobody reads
		// Analysers give only warnings. These are the ones that go through every dependency, or are otherwise slow.
		options["staticcheck"] = false
		off := object{}
		for name := range strings.FieldsSeq("deprecated gofix inline lostcancel modernize nilness printf unusedparams unusedwrite yield") {
			off[name] = false
		}
		options["analyses"] = off
	case "typescript-language-server":
		options["disableAutomaticTypingAcquisition"] = true // it would download packages
	}
	maps.Copy(options, d.InitializationOptions)
	return options
}

// commandLine returns the server's command as a rule would name it.
func (d definition) commandLine() string {
	words := append([]string{d.Command}, d.Args...)
	for i, word := range words {
		if quoted, err := syntax.Quote(word, syntax.LangBash); err == nil {
			words[i] = quoted
		}
	}
	return strings.Join(words, " ")
}

var errNotTrusted = errors.New("the project is not trusted; run `kcode trust`")

// cannotStart is a failure that another try would not mend.
type cannotStart struct{ error }

// launcher returns how a checkout's server may be started, or why not. Servers run build scripts, which the
// model can write. So where there is no sandbox, starting one is judged, and asked about, as a command.
func (m *manager) launcher(ctx context.Context, d definition, root string) (proc.Launcher, error) {
	h := m.host
	if !h.Project().Trusted() {
		return nil, errNotTrusted
	}
	if h.Sandbox().Available {
		return func(cmd *exec.Cmd) (*proc.Group, error) {
			return m.sandbox.Launcher(m.profile(d, root, cmd.Path), nil)(cmd)
		}, nil
	}
	effect := tool.Effect{Kind: tool.Exec, Target: d.commandLine()}
	decision := h.Judge(ctx, effect)
	if decision.Outcome == permission.Allow || decision.Outcome == permission.Ask && h.Approve(ctx, core.Approval{
		Call:    tool.Call{Name: "language server", Args: json.RawMessage("{}"), Effects: []tool.Effect{effect}},
		Subject: effect.Target,
		Reason:  "There is no sandbox, and a language server can run the project's build scripts.",
		Rules:   decision.Rules,
	}, nil).Allows() {
		return proc.Start, nil
	}
	return nil, fmt.Errorf("there is no sandbox, so it needs approval, or the allow rule %q", "bash("+effect.Target+")")
}

// profile lets a server read the checkout and itself, and write caches and build output.
func (m *manager) profile(d definition, root, program string) sandbox.Profile {
	readable := slices.Clone(d.Readable)
	if resolved, err := filepath.EvalSymlinks(program); err == nil {
		if modules, _, fromNpm := strings.Cut(resolved, "/node_modules/"); fromNpm {
			resolved = modules + "/node_modules" // with the packages that it needs
		}
		readable = append(readable, resolved)
	}
	return sandbox.Profile{
		Root:    root,
		Read:    readable,
		Build:   true,
		KeepEnv: slices.Concat(m.host.Config().Sandbox.KeepEnv, slices.Collect(maps.Keys(d.Env))),
		Permissions: func() (access.Engine, permission.Mode) {
			engine := m.host.Permissions(context.Background())
			engine.Allow = nil // what the user lets the model do is not meant for a server
			return engine, permission.Default
		},
	}
}

// start starts a server, which ends with life at the latest. If a client comes with an error, the caller still stops it.
func start(ctx, life context.Context, launch proc.Launcher, d definition, root string, variables []string) (*client, error) {
	for name, value := range d.Env {
		variables = append(slices.Clip(variables), name+"="+value)
	}
	program, err := findProgram(d.Command, root, environ.Get(variables, "PATH"))
	if err != nil {
		return nil, &cannotStart{err}
	}
	stdin, toServer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	fromServer, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, toServer.Close())
	}
	log := &capped.Buffer{Limit: 4 << 10}
	cmd := exec.Command(program, d.Args...)
	cmd.Dir, cmd.Env = root, variables
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, log
	group, err := launch(cmd)
	stdout.Close()
	if err != nil {
		return nil, errors.Join(&cannotStart{err}, toServer.Close(), fromServer.Close())
	}
	c := newClient(life, d, root)
	c.stop = func() string {
		c.end(errors.New("it was stopped"))
		toServer.Close()
		group.Stop()
		fromServer.Close()
		return plain.Clip(log.String(), 300)
	}
	return c, c.connect(ctx, fromServer, toServer)
}

// findProgram looks on the PATH that the server gets, which need not be this process's. A command with a
// slash starts from the checkout.
func findProgram(command, root, path string) (string, error) {
	if filepath.Base(command) != command {
		home, _ := os.UserHomeDir() // without one, "~" is an ordinary name
		return exec.LookPath(paths.Abs(root, home, command))
	}
	for _, dir := range filepath.SplitList(path) {
		if program, err := exec.LookPath(filepath.Join(dir, command)); err == nil && filepath.IsAbs(dir) {
			return program, nil
		}
	}
	if strings.Contains(command, " ") {
		return "", fmt.Errorf("no program is called %q; give only its name in command, and the rest in args", command)
	}
	return "", fmt.Errorf("%s is not on PATH; install it, as kcode downloads no server", command)
}
