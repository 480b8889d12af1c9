package manifest

import (
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/support/suggest"
)

// The capabilities that the programs of another agent's plugin can hold. Its files ask for the first
// three, and for the hosts and variables that they name. The user can add the rest: see [Givable].
const (
	CommandHooks = "command-hooks"
	LocalServers = "local-servers"
	Path         = "path"
	Hosts        = "net.http"
	Env          = "env"
	WriteProject = "fs.write"
	RewriteCalls = "tool-gate"
	ApproveCalls = "approve-calls"
	Unconfined   = "unconfined"
)

// Givable returns the grant that a user may add to those of another agent's plugin. item is a host or
// a variable's name, and is empty for the other capabilities.
func Givable(capability, item string) (Grant, error) {
	givable := []string{Hosts, Env, WriteProject, RewriteCalls, ApproveCalls, Unconfined}
	g := Grant{Capability: strings.ToLower(capability)}
	switch {
	case !slices.Contains(givable, g.Capability):
		return g, fmt.Errorf("%q cannot be granted%s; these can: %s", capability, suggest.Hint(capability, givable), strings.Join(givable, ", "))
	case g.Capability == Hosts:
		g.Scope = []string{strings.ToLower(item)}
		if item != "*" && !isHost(strings.TrimPrefix(item, "*.")) {
			return g, fmt.Errorf("%s needs a host such as api.example.com, with no scheme, port or path, and %.200q is none", Hosts, item)
		}
	case g.Capability == Env:
		g.Scope = []string{item}
		if item == "" || strings.Trim(item, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_") != "" {
			return g, fmt.Errorf("%s needs a variable's name such as GITHUB_TOKEN, and %.200q is none", Env, item)
		}
	case g.Capability == WriteProject && (item == "" || item == "**"):
		g.Scope = []string{"**"}
	case item != "":
		return g, fmt.Errorf("%s is granted as a whole; leave out %.200q", g.Capability, item)
	}
	return g, nil
}

// With returns the grants and some more, with each capability once. It leaves gs as it is.
func (gs Grants) With(more ...Grant) Grants {
	all := slices.Clone(gs)
	for _, g := range more {
		i := slices.IndexFunc(all, func(held Grant) bool { return held.Capability == g.Capability })
		switch {
		case i < 0:
			all = append(all, g)
		case g.Scope == nil || all[i].Scope == nil:
			all[i].Scope = nil
		default:
			all[i].Scope = slices.Compact(slices.Sorted(slices.Values(slices.Concat(all[i].Scope, g.Scope))))
		}
	}
	return all
}
