package openapi

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/plugin/policy"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/support/environ"
	"kcode.invalid/kcode.git/core/support/wildcard"
)

// sourcePrefix starts the name of an API's extension, and so the source of its tools.
const sourcePrefix = "openapi:"

// Loaded is an API of a project, or the reason why there is none.
// It is for kcode's own modules, and may change in any release.
type Loaded struct {
	API
	Err error
}

// LoadProject loads APIs side by side, as kcode itself does: under the project's policy and the settings
// for MCP servers, with the user's cache. Of opts it takes Lookup and Root. It passes over those that are disabled.
// It is for kcode's own modules, and may change in any release.
func LoadProject(ctx context.Context, p *project.Project, settings config.MCP, apis map[string]config.OpenAPI, opts Options) []Loaded {
	opts.UserHome, opts.CacheDir, opts.Timeout = p.UserHome, filepath.Join(p.Home, "cache", "openapi"), settings.CallTimeout
	rules := sync.OnceValues(func() (*policy.Policy, error) { return policy.Load(p) })
	loadOne := func(name string, opts Options) (*API, error) {
		rules, err := rules()
		if err != nil {
			return nil, fmt.Errorf("API %q: %w", name, err)
		}
		if err := rules.AllowMCP(name); err != nil {
			if refusal, ok := errors.AsType[*policy.Refusal](err); ok {
				refusal.Subject = fmt.Sprintf("API %q, which is judged like an MCP server,", name)
			}
			return nil, err
		}
		opts.TrustReadOnly = wildcard.MatchAny(settings.TrustReadOnly, name)
		return Load(ctx, name, apis[name], &opts)
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(apis)), func(name string) bool { return apis[name].Disabled })
	loaded := make([]Loaded, len(names))
	var loading sync.WaitGroup
	for i, name := range names {
		loading.Go(func() {
			if api, err := loadOne(name, opts); err != nil {
				loaded[i] = Loaded{API{Name: name}, err}
			} else {
				loaded[i].API = *api
			}
		})
	}
	loading.Wait()
	return loaded
}

// Attachment keeps a host's APIs in step with its settings. It is safe for concurrent use.
type Attachment struct {
	host *core.Host

	mu     sync.Mutex
	loaded []Loaded
}

// Attach gives a host the APIs under [openapi] in its settings, each as the extension "openapi:NAME". It
// returns at once, and the host's first request waits for them. One that fails is a warning.
func Attach(host *core.Host) *Attachment {
	a := &Attachment{host: host}
	if len(host.Config().OpenAPI) > 0 {
		host.Start(a.load)
	}
	host.OnReload(a.load)
	return a
}

// APIs returns those that were last loaded, by name.
// It is for kcode's own modules, and may change in any release.
func (a *Attachment) APIs() []Loaded {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.loaded
}

func (a *Attachment) load(ctx context.Context) error {
	settings := a.host.Config()
	loaded := LoadProject(ctx, a.host.Project(), settings.MCP, settings.OpenAPI, Options{Lookup: a.lookup, Root: a.host.Project().Root})
	a.mu.Lock()
	before := a.loaded
	a.loaded = loaded
	a.mu.Unlock()
	for _, old := range before {
		if !slices.ContainsFunc(loaded, func(l Loaded) bool { return l.Name == old.Name && l.Err == nil }) {
			a.host.Unmount(sourcePrefix + old.Name)
		}
	}
	for _, l := range loaded {
		if l.Err != nil {
			a.host.Warn(ctx, "%v", l.Err)
			continue
		}
		for _, warning := range l.Warnings {
			a.host.Warn(ctx, "%s", warning)
		}
		a.host.Mount(&core.Extension{Name: sourcePrefix + l.Name, Tools: l.Tools})
	}
	return nil
}

// lookup also finds a model provider's key, which the host keeps out of its children's environment.
func (a *Attachment) lookup(name string) (string, bool) {
	if value := a.host.Getenv(name); value != "" {
		return value, true
	}
	return environ.Lookup(a.host.Environ(), name)
}
