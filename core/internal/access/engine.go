package access

import (
	"cmp"
	"slices"

	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/tool"
)

// Engine holds the rules. It is a plain value: copy it freely, and use it from any goroutine.
type Engine struct {
	Allow, Ask, Deny Rules
	// UserHome is what "~" means in rules and commands.
	UserHome string
	// KeyFiles are the absolute paths of the files and folders with kcode's own keys, which nothing
	// may read or write.
	KeyFiles []string
	// Readable are the absolute paths of folders outside the project that are free to read.
	Readable []string
	// Temporary, if set, reports whether the file at an absolute, resolved path is a temporary one of the
	// agent's own, and so free to read.
	Temporary func(path string) bool `json:"-"`
	// Added are the absolute, resolved paths of further folders that count as a part of the project.
	Added []string
	// Home is the user's kcode folder, which is protected wherever it lies.
	Home string
	// Checkouts are the roots of the project and of its worktrees. A deny or ask rule's path that starts
	// from the root holds in each of them, whichever one a call is made in.
	Checkouts []string
	// Environ is the environment for git, which is asked whether a file that looks secret is committed.
	Environ []string
}

// Judge decides on a call by its Effects. Its Root and Dir must be set if those name files. readOnly is
// the tool's own claim, which counts only for a call that declares no effects. A call needs no Name.
func (e Engine) Judge(mode permission.Mode, call tool.Call, readOnly bool) permission.Decision {
	j := e.For(call)
	if len(call.Effects) == 0 {
		return j.undeclared(mode, readOnly)
	}
	decision := j.Effect(mode, call.Effects[0])
	for _, effect := range call.Effects[1:] {
		decision = stricter(decision, j.Effect(mode, effect))
	}
	return decision
}

// stricter returns the decision on two effects together.
func stricter(a, b permission.Decision) permission.Decision {
	switch {
	case a.Outcome == permission.Deny:
		return a
	case b.Outcome == permission.Deny:
		return b
	case a.Outcome == permission.Allow && b.Outcome == permission.Allow:
		a.ByRule = a.ByRule && b.ByRule
		return a
	case b.Outcome == permission.Allow:
		return a
	case a.Outcome == permission.Allow:
		return b
	}
	rules := slices.Compact(slices.Concat(a.Rules, b.Rules))
	if len(a.Rules) == 0 || len(b.Rules) == 0 || len(rules) > maxSuggestions {
		rules = nil
	}
	if !a.ByRule && (b.ByRule || b.Sensitive && !a.Sensitive) {
		a = b
	}
	a.Rules = rules
	return a
}

// ForCommands returns the rules as they bind the files that a running command uses. A bare "fs_read" in
// the deny or ask list only turns tools off, as no program could start without reading, and a bare
// "fs_edit" covers the project.
func (e Engine) ForCommands() Engine {
	narrow := func(rules Rules) Rules {
		var kept Rules
		for _, rule := range rules {
			switch {
			case rule.pattern != "":
				kept = append(kept, rule)
			case rule.names(editRule) || rule.names(writeRule):
				kept = append(kept, Rule{name: editRule, pattern: "./**", origin: cmp.Or(rule.origin, rule.String())})
			case rule.name == netRule:
				kept = append(kept, rule)
			}
		}
		return kept
	}
	e.Ask, e.Deny = narrow(e.Ask), narrow(e.Deny)
	return e
}
