package registry

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/support/plain"
)

// commands are the subcommands of /plugins. None takes --yes: a hook can run a command too, and
// consent must come from a person.
type commands struct {
	host   *core.Host
	opts   Options
	loader *plugin.Loader
}

type action func(c *Client, ctx context.Context, subject string, scope Scope) ([]Result, error)

func single(do func(*Client, context.Context, string, Scope) (Result, error)) action {
	return func(c *Client, ctx context.Context, subject string, scope Scope) ([]Result, error) {
		result, err := do(c, ctx, subject, scope)
		if err != nil {
			return nil, err
		}
		return []Result{result}, nil
	}
}

func every(do func(*Client, context.Context) ([]Result, error)) action {
	return func(c *Client, ctx context.Context, _ string, _ Scope) ([]Result, error) { return do(c, ctx) }
}

func (cs *commands) list() []core.Command {
	return []core.Command{
		{Name: "browse", Aliases: []string{"search"}, Hint: "[WORDS]", Description: "find a plugin to install", Run: cs.browse},
		{Name: "marketplace", Hint: "[add|update|remove]", Run: cs.marketplace},
		cs.command("import", "", every((*Client).Import)),
		cs.command("install", "SOURCE", single((*Client).Install)),
		cs.command("update", "[NAME]", (*Client).Update),
		cs.command("rollback", "NAME", single((*Client).Rollback)),
		cs.command("remove", "NAME", single((*Client).Remove)),
		cs.command("sync", "", every((*Client).Sync)),
	}
}

// command makes a subcommand whose hint says whether it takes a subject.
func (cs *commands) command(name, hint string, do action) core.Command {
	return core.Command{Name: name, Hint: hint, Run: func(ctx context.Context, _ *core.Session, args string) (core.Output, error) {
		subject, scope, ok := splitArgs(args)
		if hint == "" && args != "" {
			return core.Output{}, fmt.Errorf("/plugins %s takes no arguments", name)
		}
		if !ok || subject == "" && hint != "" && hint[0] != '[' {
			return core.Output{}, fmt.Errorf("use /plugins %s %s [--scope user|project]", name, hint)
		}
		return cs.apply(ctx, name, do, subject, scope)
	}}
}

// client returns one that asks and warns through the host.
func (cs *commands) client(ctx context.Context) *Client {
	opts := cs.opts
	opts.Config, opts.Review = cs.host.Config(), cs.review
	opts.Warn = func(message string) { cs.host.Warn(ctx, "%s", message) }
	return New(cs.host.Project(), &opts)
}

// apply changes the installed plugins, and reloads them.
func (cs *commands) apply(ctx context.Context, verb string, do action, subject string, scope Scope) (core.Output, error) {
	results, err := do(cs.client(ctx), ctx, subject, scope)
	if len(results) == 0 && err == nil {
		return core.Output{Text: NothingTo(verb)}, nil
	}
	if len(results) > 0 {
		cs.askSettings(ctx, results)
		// What still keeps sessions from starting is no failure of this command.
		if err := cs.loader.Reload(ctx); err != nil {
			cs.host.Warn(ctx, "%v", err)
		}
	}
	return core.Output{Text: cs.report(results)}, err
}

// NothingTo says why the subcommand import, check, sync or update found no plugin to work on.
// It is for kcode's own modules, and may change in any release.
func NothingTo(verb string) string {
	why := "no plugin is pinned in a plugins.lock; `kcode plugins install` adds one"
	switch verb {
	case "import":
		why = "Claude Code has no plugins here that kcode lacks"
	case "check":
		why = "no plugin is installed, and the policy requires none"
	}
	return "Nothing to " + verb + ": " + why + "."
}

// askSettings asks for the secrets and the required settings of the plugins that have just arrived.
func (cs *commands) askSettings(ctx context.Context, results []Result) {
	for _, r := range results {
		if r.State != Installed && r.State != Replaced {
			continue
		}
		if err := cs.loader.AskSettings(ctx, string(r.Scope), r.Name); err != nil {
			cs.host.Warn(ctx, "%v", err)
		}
	}
}

// splitArgs takes --scope out. The rest is the subject, as a layout's folder may have spaces.
func splitArgs(args string) (subject string, scope Scope, ok bool) {
	before, after, scoped := strings.Cut(" "+args, " --scope")
	value, after, _ := strings.Cut(strings.TrimLeft(after, " ="), " ")
	subject = strings.TrimSpace(before + " " + after)
	return strings.Trim(subject, `"'`), Scope(strings.ToLower(value)), !strings.Contains(" "+subject, " -") && scoped == (value != "")
}

func (cs *commands) review(ctx context.Context, p *Proposal) (bool, error) {
	if !p.NeedsConsent {
		return true, nil
	}
	if !cs.host.Attended(ctx) {
		return false, fmt.Errorf("plugin %q needs your consent, and nobody can be asked here; "+
			"run `kcode plugins install` or `update` with --yes", p.Name)
	}
	_, err := cs.host.Ask(ctx, core.Dialog{Kind: core.Confirm, Dangerous: true, Title: p.Question(), Message: strings.TrimSpace(p.String())})
	if errors.Is(err, core.ErrCancelled) {
		return false, nil
	}
	return err == nil, err
}

// report returns Markdown that says what happened, and what each new plugin now provides.
func (cs *commands) report(results []Result) string {
	var out strings.Builder
	infos := cs.loader.Plugins()
	for _, r := range results {
		fmt.Fprintf(&out, "- %s\n", plain.Code(r.String()))
		for _, info := range infos {
			if info.Name != r.Name || info.Scope != string(r.Scope) || r.State != Installed && r.State != Replaced {
				continue
			}
			for _, line := range append(info.Summary(), info.Problem) {
				if line != "" {
					fmt.Fprintf(&out, "  - %s\n", plain.Code(line))
				}
			}
		}
	}
	return strings.TrimSpace(out.String())
}
