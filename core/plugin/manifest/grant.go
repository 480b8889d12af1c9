package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/support/suggest"
)

// Grant is one capability that a plugin holds.
type Grant struct {
	Capability string `json:"capability"`
	// Scope narrows it to globs, hosts, permission rules or shadowed tools. Nil is the whole capability.
	Scope []string `json:"scope,omitempty"`
}

// Grants are all that a plugin holds.
type Grants []Grant

// Find returns the grant of a capability.
func (gs Grants) Find(capability string) (Grant, bool) {
	i := slices.IndexFunc(gs, func(g Grant) bool { return g.Capability == capability })
	if i < 0 {
		return Grant{}, false
	}
	return gs[i], true
}

// Has reports whether the capability is granted, in any scope.
func (gs Grants) Has(capability string) bool {
	_, ok := gs.Find(capability)
	return ok
}

// Beyond returns what gs holds and old did not, which is what an update must ask about. Scopes are
// compared as text, so a reworded glob counts as new.
func (gs Grants) Beyond(old Grants) Grants {
	var added Grants
	for _, g := range gs {
		was, had := old.Find(g.Capability)
		if had && was.Scope == nil {
			continue
		}
		if had && g.Scope != nil {
			if g.Scope = slices.DeleteFunc(slices.Clone(g.Scope), func(s string) bool { return slices.Contains(was.Scope, s) }); len(g.Scope) == 0 {
				continue
			}
		}
		added = append(added, g)
	}
	return added
}

// String lists the grants on one line, safe for a terminal.
func (gs Grants) String() string {
	var each []string
	for _, g := range gs {
		each = append(each, g.String())
	}
	return cmp.Or(strings.Join(each, ", "), "none")
}

// String returns the capability and its scope on one line, safe for a terminal.
func (g Grant) String() string {
	if g.Scope == nil {
		return g.Capability
	}
	return g.Capability + " (" + plain.Line(strings.Join(g.Scope, ", ")) + ")"
}

// Describe says in plain words what the grant lets a plugin do, as a clause that follows "It can".
// It is safe for a terminal.
func (g Grant) Describe() string {
	c, _ := lookup(g.Capability)
	switch {
	case g.Capability == "net.http" && slices.Contains(g.Scope, "*"):
		return "send what it knows to any public web address"
	case g.Capability == WriteProject && slices.Equal(g.Scope, []string{"**"}):
		return "change any of the project's ordinary files, without asking"
	case g.Scope == nil:
		return c.whole
	case len(g.Scope) == 0:
		return fmt.Sprintf(c.scoped, "no host until you give its setting")
	case g.hasHosts():
		return fmt.Sprintf(c.scoped, plain.Line(strings.Join(describeHosts(g.Scope), ", ")))
	}
	return fmt.Sprintf(c.scoped, plain.Line(strings.Join(g.Scope, ", ")))
}

// Dangerous reports whether the grant lets a plugin change your files, steer the agent or send data away.
func (g Grant) Dangerous() bool {
	c, _ := lookup(g.Capability)
	return c.dangerous
}

type capability struct {
	name string
	// whole describes the grant with no scope, and scoped the grant with one.
	whole, scoped string
	dangerous     bool
	// example is a valid scope, and check refuses a wrong item of one.
	example string
	check   func(item string) error
	// notInManifest marks a capability that no plugin.toml can ask for: config.toml grants it to a single
	// file, or it is about the programs of a plugin that was written for another agent.
	notInManifest bool
}

var capabilities = [...]capability{
	{name: "kv", whole: "keep data of its own between runs"},
	{
		name: "hooks",
		whole: "watch the agent's replies, tool calls and their results, run on a schedule, " +
			"stop a turn, tune requests and add hints to tool errors",
	},
	{name: "notify", whole: "show you notifications"},
	{name: "ui", whole: "open dialogs, bind keys, offer completions, and draw in the status line, the bars and the transcript"},
	{name: "session.status", whole: "see a session's model, size and cost"},
	{name: "session.read", whole: "read the conversation, your prompts included"},
	{
		name: "fs.read", example: "docs/**/*.md", check: checkGlob,
		whole: "read the project's files that match its globs", scoped: "read the project's files that match %s",
	},
	{
		name: "fs.write", example: "notes/**", check: checkGlob, dangerous: true,
		whole:  "write the project's files that match its globs, without asking",
		scoped: "write the project's files that match %s, without asking",
	},
	{
		name: "net.http", example: "api.example.com", check: checkHost, dangerous: true,
		whole: "send what it knows to the hosts that it names", scoped: "send what it knows to %s",
	},
	{
		name: "net.query", example: "api.example.com/v1/search", check: checkEndpoint, dangerous: true,
		whole:  "post to the addresses that it names without asking, in plan mode too, on its word that this only reads",
		scoped: "post to %s without asking, in plan mode too, on its word that this only reads",
	},
	{
		name: "run-tool", example: "bash(git status*)", check: checkRule, dangerous: true,
		whole:  "do all that the agent may do, including running commands and changing files",
		scoped: "make the tool calls %s, as far as your permissions allow",
	},
	{name: "inject", whole: "give the agent instructions and start its turns, at your cost", dangerous: true},
	{name: "spawn-subagent", whole: "start subagents with instructions of its own, at your cost", dangerous: true},
	{name: "model", whole: "put questions of its own to your model, at your cost", dangerous: true},
	{name: "input-transform", whole: "read and rewrite your prompts, tool results and all else that is sent to the model", dangerous: true},
	{name: "tool-gate", whole: "see, block and rewrite every tool call", dangerous: true},
	{
		name: "replace-builtin", dangerous: true,
		whole: "replace the built-in tools that it names in shadows", scoped: "replace the built-in tools %s",
	},
	{name: "exec", whole: "run any program as you, without asking", dangerous: true, notInManifest: true},
	{name: "session_write", whole: "read the conversation and move it back to an earlier point", dangerous: true, notInManifest: true},
	{
		name: CommandHooks, dangerous: true, notInManifest: true,
		whole:  "run hooks, which read the conversation and the project, and can instruct or stop the agent",
		scoped: "run hooks at %s, which read the conversation and the project, and can instruct or stop the agent",
	},
	{
		name: LocalServers, notInManifest: true,
		whole: "run MCP or language servers, which read the project", scoped: "run the servers %s, which read the project",
	},
	{name: Path, whole: "add its programs to the end of PATH, for commands in the sandbox", notInManifest: true},
	{
		name: Env, dangerous: true, notInManifest: true,
		whole: "read the environment variables that it names", scoped: "read the environment variables %s, but no model provider's key",
	},
	{name: ApproveCalls, whole: "approve tool calls in your place", dangerous: true, notInManifest: true},
	{name: Unconfined, whole: "run its programs with all your rights, as this system has no sandbox", dangerous: true, notInManifest: true},
}

func lookup(name string) (capability, bool) {
	i := slices.IndexFunc(capabilities[:], func(c capability) bool { return c.name == name })
	if i < 0 {
		return capability{}, false
	}
	return capabilities[i], true
}

// Capabilities returns every capability's name, as policy spells it.
func Capabilities() []string {
	var names []string
	for _, c := range capabilities {
		names = append(names, c.name)
	}
	return names
}

// parseGrant returns nil for a capability that is switched off.
func parseGrant(name string, value any) (*Grant, error) {
	c, known := lookup(strings.ToLower(name))
	if !known || c.notInManifest {
		names := slices.DeleteFunc(Capabilities(), func(name string) bool { c, _ := lookup(name); return c.notInManifest })
		if name == "shadows" {
			return nil, errors.New("shadows is not a capability; move it above the first table")
		}
		if hint := suggest.Hint(name, names); hint != "" {
			return nil, fmt.Errorf("unknown capability %q%s", name, hint)
		}
		return nil, fmt.Errorf("unknown capability %q; there are %s", name, strings.Join(names, ", "))
	}
	on, isSwitch := value.(bool)
	scope, isList := texts(value)
	switch {
	case isSwitch && !on, isList && c.check != nil && len(scope) == 0:
		return nil, nil
	case isSwitch && (c.check == nil || c.name == "run-tool"):
		return &Grant{Capability: c.name}, nil
	case c.check == nil:
		return nil, fmt.Errorf("%q must be true or false", c.name)
	case !isList:
		return nil, fmt.Errorf("%q needs a list, as in %q = [%q]", c.name, c.name, c.example)
	}
	for _, item := range scope {
		if err := c.check(item); err != nil {
			return nil, fmt.Errorf("%q: %w; an example is %q", c.name, err, c.example)
		}
	}
	return &Grant{Capability: c.name, Scope: scope}, nil
}

func checkGlob(glob string) error {
	switch {
	case glob == "" || !doublestar.ValidatePattern(glob):
		return fmt.Errorf("%q is not a glob", glob)
	case strings.ContainsAny(glob[:1], "/~") || strings.Contains(glob, ":") || slices.Contains(strings.Split(glob, "/"), ".."):
		return fmt.Errorf("%q leaves the project, and a grant cannot", glob)
	case len(glob) > 512 || alternatives(glob) > 1000:
		return fmt.Errorf("%.80q is past the limit of 512 bytes and 1000 alternatives", glob)
	}
	return nil
}

// alternatives is at least the number of patterns that a glob's braces stand for, each of which a match may try.
func alternatives(glob string) float64 {
	n := 1.0
	for group := range strings.SplitSeq(glob, "{") {
		n *= float64(strings.Count(group, ",") + 1)
	}
	return n
}

func checkRule(rule string) error {
	_, err := access.ParseRules([]string{rule})
	return err
}
