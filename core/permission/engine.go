// Package permission decides whether a tool call runs, needs approval or is refused.
//
// A deny rule is read broadly and an allow rule narrowly: wherever it is unclear whether a rule
// applies, the call does not run unasked. Shell rules guard against mistakes; they are no sandbox.
package permission

import (
	"cmp"
	"fmt"

	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/tool"
)

// Effect is what is to happen to a call.
type Effect string

// The effects.
const (
	Allow Effect = "allow"
	Ask   Effect = "ask"
	Deny  Effect = "deny"
)

// Decision is the verdict on one call.
type Decision struct {
	Effect Effect
	// Reason says why the call is not simply allowed, as a clause for the user and the model.
	Reason string
	// Subject is the command, the resolved path or the URL. It is empty for a tool that is not built in.
	Subject string
	// Rules, when Effect is Ask, are narrow rules that together would allow the call. It is empty
	// when there are none, as for a command that redirects into a file.
	Rules []string
}

// Engine holds the rules. It is a plain value: copy it freely, and use it from any goroutine.
type Engine struct {
	Allow, Deny Rules
	// UserHome is what "~" means in rules and arguments.
	UserHome string
	// Secrets are the absolute paths of files and folders that no tool may read or write.
	Secrets []string
	// Readable are the absolute paths of folders outside the project that are free to read.
	Readable []string
	// Checkouts are the roots of the project and of its worktrees. A deny rule's path that starts from
	// the root holds in each of them, whichever one a call is made in.
	Checkouts []string
}

// Judge decides on a call, whose Root and Dir must be set. readOnly is the tool's own claim, which
// counts only if it does not have the name of a built-in tool.
func (e Engine) Judge(mode Mode, call tool.Call, readOnly bool) Decision {
	req, err := newRequest(call, e.UserHome)
	if err != nil {
		return Decision{Effect: Deny, Reason: err.Error()}
	}
	decide := func(effect Effect, reason string) Decision {
		return Decision{Effect: effect, Reason: reason, Subject: req.subject}
	}
	refusal, doubt := e.refusal(req)
	if refusal != "" {
		return decide(Deny, refusal)
	}
	needs, deed := e.classify(req, readOnly)
	switch {
	case needs == Plan:
		return decide(Allow, "")
	case mode == Plan:
		return decide(Deny, "plan mode does not allow "+deed)
	case doubt != "":
		return decide(Ask, "the deny rules cannot be checked, since the command "+doubt)
	case mode.rank() >= needs.rank() || e.Allow.allow(req):
		return decide(Allow, "")
	}
	decision := decide(Ask, deed+" needs approval")
	if req.kind == command && obstacle(req.script()) != "" {
		decision.Reason += fmt.Sprintf(`; it %s, which only the rule "bash" allows`, obstacle(req.script()))
	} else {
		decision.Rules = e.suggest(req)
	}
	return decision
}

// refusal says why the request is refused in every mode, or else why that cannot be told.
func (e Engine) refusal(req *request) (reason, doubt string) {
	rule := e.Deny.whole(req.Name)
	if rule != nil {
		return deniedBy(*rule), ""
	}
	switch req.kind {
	case command:
		return e.refuseScript(req)
	case read, edit:
		guard := e.guard(req.Root, req.Name)
		return cmp.Or(guard.refusal(req.path), guard.refusal(req.named)), ""
	case fetch:
		rule = e.Deny.find(req.Name, func(pattern string) bool { return matchURL(pattern, req.subject) })
	case action, harmless:
		rule = e.Deny.find(req.Name, func(pattern string) bool { return wildcard(pattern, req.subject) })
	}
	if rule != nil {
		return deniedBy(*rule), ""
	}
	return "", ""
}

func deniedBy(rule Rule) string { return "the deny rule " + rule.String() + " forbids it" }

// classify returns the strictest mode that allows the request unasked, and what the request does.
func (e Engine) classify(req *request, readOnly bool) (needs Mode, deed string) {
	rel, inside := paths.Inside(req.Root, req.path)
	switch {
	case req.kind == harmless, req.kind == other && readOnly, req.kind == action && req.looks():
		return Plan, ""
	case req.kind == read && (inside || e.readable(req.path)):
		return Plan, ""
	case req.kind == read:
		return Bypass, "reading outside the project"
	case req.kind == edit && !inside:
		return Bypass, "editing outside the project"
	case req.kind == edit && protected(req, rel):
		return Bypass, "editing the settings of kcode or git"
	case req.kind == edit:
		return AcceptEdits, "editing a file"
	case req.kind == command:
		return Bypass, "running a command"
	case req.kind == fetch:
		return Bypass, "fetching a URL"
	case req.kind == action:
		return Bypass, req.Name + " " + req.subject
	}
	return Bypass, "calling " + req.Name
}

func (e Engine) suggest(req *request) []string {
	rule := Rule{name: literal(req.Name)}
	switch req.kind {
	case command:
		return e.Allow.missing(req)
	case read, edit:
		rule.pattern = literalPath(req.subject)
	case fetch:
		if rule.pattern = literal(hostOf(req.subject)); rule.pattern == "" {
			return nil
		}
	case action:
		rule.pattern = req.subject
	}
	return usable(req, rule)
}

// usable returns the rule as text, provided that it reads back as one which allows the request.
func usable(req *request, rule Rule) []string {
	texts := []string{rule.String()}
	if rules, err := ParseRules(texts); err != nil || !rules.allow(req) {
		return nil
	}
	return texts
}

// Hider returns the function for a call's Hidden field. That reports whether the file at an absolute,
// resolved path is denied to fs_read or to the call's own tool. It looks at the disk once, on first use.
func (e Engine) Hider(call tool.Call) func(path string) bool {
	guard := e.lazyGuard(call.Root, call.Name)
	return func(path string) bool { return guard().refusal(path) != "" }
}
