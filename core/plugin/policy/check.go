package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"kcode.invalid/kcode.git/core/plugin/manifest"
)

// Plugin is what policy knows of a plugin that is about to be installed or loaded.
type Plugin struct {
	Name   string
	Grants manifest.Grants
	// Dev marks a plugin that the user named to `kcode trust --dev`.
	Dev bool
	// Origin tells where it came from, or gives nil for one with no lock entry. It is called only when
	// a rule depends on the answer, perhaps more than once. If it is nil or fails, such a rule refuses.
	Origin func() (*Origin, error)
}

// Origin is the bundle that a plugin was installed from.
type Origin struct {
	// Repository is HOST/REPO, or oci-layout:DIR, with no tag or digest.
	Repository string
	// Digest is the bundle's, with its "sha256:".
	Digest string
	// Unchanged says how the plugin's files differ from the bundle's. Verify says why none of the
	// public keys in these files signed the bundle. A nil function fails its check.
	Unchanged func() error
	Verify    func(keyFiles []string) error
}

// Allow says why the plugin may not be installed or loaded, or returns nil. It does not run the
// "validate" and "test" checks: see [Policy.Requires].
func (p *Policy) Allow(plugin Plugin) error {
	return p.refusal("plugin", plugin.Name, func(f *file) error {
		if err := f.allowContent(plugin.Name, plugin.Grants); err != nil {
			return err
		}
		return f.allowOrigin(plugin)
	})
}

// AllowContent is [Policy.Allow] without the rules on where a plugin comes from, for one that is not
// yet published.
func (p *Policy) AllowContent(name string, grants manifest.Grants) error {
	return p.refusal("plugin", name, func(f *file) error { return f.allowContent(name, grants) })
}

// AllowRepository says why nothing may be installed from HOST/REPO, so that it need not be contacted.
func (p *Policy) AllowRepository(repository string) error {
	return p.refusal("repository", repository, func(f *file) error { return f.allowRepository(repository) })
}

// AllowMCP says why the MCP server of that name may not be used, or returns nil.
func (p *Policy) AllowMCP(name string) error {
	return p.refusal("MCP server", name, func(f *file) error {
		if f.MCP.Allow != nil && match(f.MCP.Allow, name) == "" {
			return fmt.Errorf("[mcp] allow lists only %q", f.MCP.Allow)
		}
		return nil
	})
}

// Requires returns a policy file whose required_checks has "validate", "test" or "signature".
func (p *Policy) Requires(check string) (path string, ok bool) {
	for _, f := range p.files {
		if f.requires(check) {
			return f.path, true
		}
	}
	return "", false
}

// RequiresPlugin reports whether the plugin of that name is among the required ones.
func (p *Policy) RequiresPlugin(name string) bool {
	for _, f := range p.files {
		for _, item := range f.Plugins.Required {
			if required, _, _ := strings.Cut(item, "@"); strings.EqualFold(required, name) {
				return true
			}
		}
	}
	return false
}

// Missing names each required plugin for which problem, given its name, returns an error. It says
// how to install one, unless that error wraps the reason why an installed one did not load.
func (p *Policy) Missing(problem func(name string) error) (err error) {
	for _, f := range p.files {
		for _, item := range f.Plugins.Required {
			name, source, pinned := strings.Cut(item, "@")
			if cause := problem(name); cause != nil {
				if !pinned {
					source = "REF"
				}
				fix := "; run `kcode plugins sync` if a lock has it, or else `kcode plugins install " + source + "`"
				if errors.Unwrap(cause) != nil {
					fix = ""
				}
				err = errors.Join(err, fmt.Errorf("the plugin %q is required by the policy %s, but %w%s", name, f.path, cause, fix))
			}
		}
	}
	return err
}

// Refusal is the error of a rule that is not met.
type Refusal struct {
	// Subject is what was refused, such as `plugin "notes"`.
	Subject string
	// File is the policy's path.
	File   string
	Reason error
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("%s is refused by the policy %s: %v", r.Subject, r.File, r.Reason)
}

func (p *Policy) refusal(kind, name string, check func(*file) error) error {
	for _, f := range p.files {
		if err := check(f); err != nil {
			return &Refusal{fmt.Sprintf("%s %q", kind, name), f.path, err}
		}
	}
	return nil
}

// match returns the first glob that matches the name, in any letter case, or "".
func match(globs []string, name string) string {
	for _, glob := range globs {
		if doublestar.MatchUnvalidated(glob, strings.ToLower(name)) {
			return glob
		}
	}
	return ""
}

func (f *file) requires(check string) bool { return slices.Contains(f.Registry.RequiredChecks, check) }

func (f *file) allowContent(name string, grants manifest.Grants) error {
	if glob := match(f.Plugins.Blocklist, name); glob != "" {
		return fmt.Errorf("the blocklist has %q", glob)
	}
	if i := slices.IndexFunc(f.Plugins.DenyCapabilities, grants.Has); i >= 0 {
		return fmt.Errorf("deny_capabilities has %q", f.Plugins.DenyCapabilities[i])
	}
	return nil
}

func (f *file) allowRepository(repository string) error {
	if f.Registry.Allow != nil && match(f.Registry.Allow, repository) == "" {
		return fmt.Errorf("[registry] allow lists only %q, not %s", f.Registry.Allow, repository)
	}
	return nil
}

// originRule is a rule that only a plugin from a bundle can meet.
type originRule struct {
	name  string
	check func(*Origin) error
}

func (f *file) originRules(plugin Plugin) (rules []originRule) {
	for _, item := range f.Plugins.Required {
		if name, source, pinned := strings.Cut(item, "@"); pinned && strings.EqualFold(name, plugin.Name) {
			rules = append(rules, originRule{fmt.Sprintf("required = %q", item), func(o *Origin) error {
				if !strings.EqualFold(o.Repository, source) {
					return fmt.Errorf("it is required from %s, and comes from %s", source, o.Repository)
				}
				return nil
			}})
		}
	}
	if plugin.Dev && f.Plugins.AllowDev {
		return rules
	}
	if f.Registry.Allow != nil {
		rules = append(rules, originRule{"[registry] allow", func(o *Origin) error { return f.allowRepository(o.Repository) }})
	}
	if f.requires("signature") {
		rules = append(rules, originRule{"the signature check", func(o *Origin) error {
			err := errUnverifiable
			if o.Verify != nil {
				err = o.Verify(f.Registry.TrustedKeys)
			}
			if err != nil {
				return fmt.Errorf("the signature check failed: %w", err)
			}
			return nil
		}})
	}
	return rules
}

var errUnverifiable = errors.New("this program cannot verify bundles")

func (f *file) allowOrigin(plugin Plugin) error {
	rules := f.originRules(plugin)
	needs := "a digest on the blocklist"
	if len(rules) > 0 {
		needs = rules[0].name
	} else if !slices.ContainsFunc(f.Plugins.Blocklist, func(item string) bool { return strings.HasPrefix(item, "sha256:") }) {
		return nil
	}
	origin, err := (*Origin)(nil), errUnverifiable
	if plugin.Origin != nil {
		origin, err = plugin.Origin()
	}
	switch {
	case err != nil:
		return fmt.Errorf("%s needs to know where it came from: %w", needs, err)
	case origin != nil && slices.Contains(f.Plugins.Blocklist, strings.ToLower(origin.Digest)):
		return fmt.Errorf("the blocklist has %q", origin.Digest)
	case len(rules) == 0:
		return nil
	case origin == nil:
		return fmt.Errorf("%s needs a lock entry; install it with kcode plugins install", needs)
	}
	for _, rule := range rules {
		if err := rule.check(origin); err != nil {
			return err
		}
	}
	err = errUnverifiable
	if origin.Unchanged != nil {
		err = origin.Unchanged()
	}
	if err != nil {
		return fmt.Errorf("%s needs its files as they were installed: %w", needs, err)
	}
	return nil
}
