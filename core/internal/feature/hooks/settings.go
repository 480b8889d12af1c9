package hooks

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/internal/claudesettings"
	"kcode.invalid/kcode.git/core/internal/confined"
	"kcode.invalid/kcode.git/core/internal/hookfile"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/internal/sandbox"
	"kcode.invalid/kcode.git/core/internal/shell"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/support/environ"
)

// SettingsFile is what one of Claude Code's settings files holds that kcode runs, or declines to take.
type SettingsFile struct {
	// Name is its path, as short as it can be shown.
	Name  string
	Hooks []hookfile.Hook
	// Untrusted says that the hooks are a project's which the user has not agreed to, and Off that disableAllHooks is set.
	Untrusted, Off bool
	// Problems say what is left out, and why.
	Problems []string

	path string
}

// Allowed returns the file's allow rules, which kcode does not take.
func (f SettingsFile) Allowed() []string {
	rules, _ := claudesettings.ReadAllowed(f.path) // a file that cannot be read allows nothing in Claude Code either
	return rules
}

func userFolder(host *core.Host) string {
	return host.Project().UserFolder(".claude", host.Getenv("CLAUDE_CONFIG_DIR"))
}

// ReadSettings returns the user's files and then the project's, whether or not they exist.
func ReadSettings(host *core.Host) (files []SettingsFile) {
	p := host.Project()
	usersOff := false
	for i, folder := range slices.Compact([]string{userFolder(host), filepath.Join(p.Root, ".claude")}) {
		first, off := len(files), usersOff
		for _, name := range claudesettings.Names() {
			f := SettingsFile{path: filepath.Join(folder, name), Name: ".claude/" + name}
			if i == 0 {
				f.Name = filepath.ToSlash(f.path)
				if rel, atHome := paths.Inside(p.UserHome, f.path); atHome {
					f.Name = "~/" + rel
				}
			}
			declared, err := claudesettings.ReadHooks(f.path)
			if err != nil {
				f.Problems = []string{"its hooks do not run: " + err.Error()}
			} else {
				f.Hooks, f.Problems = hookfile.Parse(f.Name, declared.Events)
			}
			f.Untrusted = i > 0 && len(declared.Events) > 0 && !p.TrustsHooks(f.Name, declared.Events)
			files, off = append(files, f), off || declared.Off
		}
		// A project cannot turn the user's own hooks off, since those may be guards.
		for j := range files[first:] {
			files[first+j].Off = off
		}
		usersOff = off
	}
	return files
}

// settings owns the hooks of the settings files. They are the user's own or trusted, so they may change the project, and
// have what the user's rules allow.
type settings struct {
	host   *core.Host
	runner confined.Runner

	// mu guards engine, which is nil while there are no hooks.
	mu     sync.Mutex
	engine *Engine
}

const settingsExtension = "hooks"

// Attach mounts the hooks of Claude Code's settings files, and again at each reload.
func Attach(host *core.Host) {
	s := &settings{host: host}
	host.Start(s.load)
	host.OnReload(s.load)
	host.OnClose(func() {
		s.replace(nil)
		s.runner.Close()
	})
}

func (s *settings) load(ctx context.Context) error {
	var hooks []hookfile.Hook
	for _, f := range ReadSettings(s.host) {
		if f.Untrusted || f.Off {
			continue
		}
		hooks = append(hooks, f.Hooks...)
		for _, problem := range f.Problems {
			s.host.Warn(ctx, "%s: %s", s.Label(), problem)
		}
	}
	s.replace(hooks)
	return nil
}

func (s *settings) replace(hooks []hookfile.Hook) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.engine
	s.engine = nil
	if len(hooks) > 0 {
		s.engine = New(s.host, s, &s.runner, hooks)
		if old != nil {
			s.engine.Succeed(old)
		}
		s.host.Mount(&core.Extension{Name: settingsExtension, Builtin: true, Hooks: s.engine.Hooks()})
	} else if old != nil {
		s.host.Unmount(settingsExtension)
	}
	if old != nil {
		old.Close()
	}
}

func (s *settings) Name() string  { return settingsExtension }
func (s *settings) Label() string { return "Claude Code's settings" }

func (s *settings) May(context.Context, Power) bool { return true }

func (s *settings) Expand(ctx context.Context, word string) string {
	root, _ := Folders(ctx, s.host)
	return strings.ReplaceAll(word, "${CLAUDE_PROJECT_DIR}", root)
}

func (s *settings) Explain(refusal sandbox.Refusal) string {
	if len(refusal.Rules) == 0 {
		return refusal.String()
	}
	return "the sandbox refused to " + refusal.Deed + "; to allow it, add " + strings.Join(refusal.Rules, " and ") + " to permissions.allow"
}

func (s *settings) Rights(ctx context.Context, hook hookfile.Hook) (confined.Rights, error) {
	host := s.host
	root, _ := Folders(ctx, host)
	lasting := context.WithoutCancel(ctx)
	// The rules that a command brings for its own turn are not the user's.
	ofSession := context.Background()
	if session := core.SessionFrom(ctx); session != nil {
		ofSession = session.Context(ofSession)
	}
	rights := confined.Rights{Environ: host.Environ(), Unconfined: !host.Sandbox().Available}
	rights.Profile = sandbox.Profile{
		Root: root, Build: true, KeepEnv: host.Config().Sandbox.KeepEnv, Env: Variables(ctx, host),
		Mkdir: []string{filepath.Join(root, ".claude")},
		Permissions: func() (access.Engine, permission.Mode) {
			engine := host.Permissions(ofSession)
			engine.Allow, engine.Deny = slices.Concat(engine.Allow, StateRules(root)), slices.Concat(engine.Deny, NoSettingsRules(root))
			return engine, EditMode(host.Mode(lasting))
		},
		BeforeChange: func(path string) error { return host.BeforeChange(lasting, settingsExtension, path) },
	}
	for _, path := range append(s.scriptsOf(ctx, hook, slices.Concat(rights.Environ, rights.Env)), filepath.Join(userFolder(host), "hooks")) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			rights.Read = append(rights.Read, resolved)
		}
	}
	return rights, nil
}

// scriptsOf returns the files that a hook runs, as far as its text shows: programs, and the scripts that it gives to one.
func (s *settings) scriptsOf(ctx context.Context, hook hookfile.Hook, env []string) (scripts []string) {
	const extensions = ".sh .bash .zsh .fish .py .js .mjs .cjs .ts .mts .rb .pl .php .lua .jq .awk"
	commands := [][]string{append([]string{hook.Command}, hook.Args...)}
	if hook.Args == nil {
		commands = shell.Expanded(hook.Command, func(name string) string { return environ.Get(env, name) })
	}
	for _, word := range slices.Concat(commands...) {
		word = s.Expand(ctx, word)
		info, err := os.Stat(word)
		if err != nil || !filepath.IsAbs(word) || !info.Mode().IsRegular() {
			continue
		}
		if info.Mode()&0o111 != 0 || slices.Contains(strings.Fields(extensions), filepath.Ext(word)) {
			scripts = append(scripts, word)
		}
	}
	return scripts
}
