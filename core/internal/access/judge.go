package access

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/internal/toolname"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/support/wildcard"
	"kcode.invalid/kcode.git/core/tool"
)

// Judge decides on the effects of one call, however many there are. It resolves the links in the rules
// once, on first use, so it suits the life of a call and no longer. It is safe for concurrent use.
type Judge struct {
	engine Engine
	// tool is the call's name, which may be empty.
	tool, root, dir string
	deny, ask       *restriction
	readable        func() []area
	settings        func() []setting
	commits         commits
}

// For returns the judge for a call, of which it needs Name, Root and Dir.
func (e Engine) For(call tool.Call) *Judge {
	j := &Judge{engine: e, tool: call.Name, root: call.Root, dir: cmp.Or(call.Dir, call.Root)}
	j.deny = newRestriction(j, permission.Deny, e.Deny, e.KeyFiles)
	j.ask = newRestriction(j, permission.Ask, e.Ask, nil)
	j.readable = sync.OnceValue(func() []area { return folders(e.Readable) })
	j.settings = sync.OnceValue(j.findSettings)
	return j
}

// Effect decides on one effect.
func (j *Judge) Effect(mode permission.Mode, effect tool.Effect) permission.Decision {
	req := newRequest(effect)
	decision := j.decide(mode, req)
	decision.Subject = j.subject(req)
	return decision
}

func (j *Judge) decide(mode permission.Mode, req *request) permission.Decision {
	denied, denyDoubt := j.deny.match(req)
	if denied != "" {
		return permission.Decision{Outcome: permission.Deny, ByRule: true, Reason: denied}
	}
	need := j.classify(req)
	asked, askDoubt := j.ask.match(req)
	switch {
	case mode == permission.Plan && need.mode != permission.Plan && !need.onlyLooks:
		byRule := cmp.Or(asked, denyDoubt, askDoubt) != ""
		return permission.Decision{Outcome: permission.Deny, ByRule: byRule, Reason: "plan mode does not allow " + need.deed}
	case asked != "":
		return askByRule(asked)
	case denyDoubt != "":
		return askByRule("the deny rules cannot be checked, since the command " + denyDoubt)
	case askDoubt != "":
		return askByRule("the ask rules cannot be checked, since the command " + askDoubt)
	case need.mode.Within(mode) == need.mode:
		return permission.Decision{Outcome: permission.Allow}
	case j.allows(j.engine.Allow, req):
		return permission.Decision{Outcome: permission.Allow, ByRule: true}
	case req.Kind == tool.Exec:
		return j.askAboutScript(req)
	}
	reason := need.deed + " needs approval"
	return permission.Decision{Outcome: permission.Ask, Sensitive: need.sensitive, Reason: reason, Rules: j.suggest(req)}
}

func askByRule(reason string) permission.Decision {
	return permission.Decision{Outcome: permission.Ask, ByRule: true, Reason: reason}
}

// undeclared decides on a call that declares no effects.
func (j *Judge) undeclared(mode permission.Mode, readOnly bool) permission.Decision {
	if readOnly {
		return j.decide(mode, newRequest(tool.Effect{Kind: tool.Use}))
	}
	return j.decide(mode, newRequest(tool.Effect{}))
}

// need is what it takes for an effect to be allowed with no rule.
type need struct {
	// mode is the strictest that allows it unasked.
	mode permission.Mode
	// deed says what it does, as in "editing a file".
	deed string
	// onlyLooks lets plan mode ask about it, since it changes nothing.
	onlyLooks bool
	sensitive bool
}

func (j *Judge) classify(req *request) need {
	switch req.Kind {
	case tool.Use:
		return need{mode: permission.Plan}
	case tool.Read:
		return j.classifyRead(req)
	case tool.Write:
		return j.classifyWrite(req)
	case tool.Exec:
		return need{mode: permission.Bypass, deed: "running a command"}
	case tool.Fetch:
		return need{mode: permission.Bypass, deed: "fetching a URL", onlyLooks: true}
	case tool.Connect:
		return need{mode: permission.Bypass, deed: "connecting to " + plain.Clip(req.Target, 200)}
	case tool.Control:
		return need{mode: permission.Bypass, deed: j.tool + " " + req.Target}
	}
	return need{mode: permission.Bypass, deed: "calling " + j.tool}
}

// inProject reports whether a path lies in the project, or in a folder that was added to it.
func (j *Judge) inProject(path string) bool {
	holds := func(folder string) bool {
		_, inside := paths.Inside(folder, path)
		return inside
	}
	return holds(j.root) || slices.ContainsFunc(j.engine.Added, holds)
}

func (j *Judge) classifyRead(req *request) need {
	inside := j.inProject(req.Target)
	switch {
	case j.touchesSecret(req):
		return need{mode: permission.Bypass, deed: "reading a file that may hold secrets", onlyLooks: true, sensitive: true}
	case inside || slices.ContainsFunc(j.readable(), func(a area) bool { return a.holds(req.Target) }):
		return need{mode: permission.Plan}
	case j.engine.Temporary != nil && j.engine.Temporary(req.Target):
		return need{mode: permission.Plan}
	}
	return need{mode: permission.Bypass, deed: "reading outside the project", onlyLooks: true}
}

func (j *Judge) classifyWrite(req *request) need {
	inside := j.inProject(req.Target)
	switch {
	case !inside:
		return need{mode: permission.Bypass, deed: "editing outside the project"}
	case slices.ContainsFunc(req.paths(), func(path string) bool { return j.Protected(path) != "" }):
		return need{mode: permission.Bypass, deed: "editing the settings of kcode or git", sensitive: true}
	case j.touchesSecret(req): // an edit that misses shows the file's lines
		return need{mode: permission.Bypass, deed: "editing a file that may hold secrets", sensitive: true}
	}
	return need{mode: permission.AcceptEdits, deed: "editing a file"}
}

func (j *Judge) subject(req *request) string {
	if req.isFile() {
		return paths.Short(j.root, req.Target)
	}
	return req.Target
}

// allows reports whether the rules, taken as allow rules, cover the request.
func (j *Judge) allows(rules Rules, req *request) bool {
	rules = rules.where(func(r Rule) bool { return r.allowsKind(j.tool, req.Kind) })
	if req.Kind == tool.Exec {
		return rules.allowScript(req.script())
	}
	return slices.ContainsFunc(rules, func(r Rule) bool {
		switch {
		case req.isFile():
			return j.allowsPath(r, req)
		case r.pattern == "":
			return true
		case req.Kind == tool.Fetch || req.Kind == tool.Connect:
			return req.reaches(r.pattern)
		}
		return req.Kind != "" && wildcard.Match(r.pattern, req.Target)
	})
}

// suggest returns a narrow rule that allows the request, if there is one.
func (j *Judge) suggest(req *request) []string {
	rule := Rule{name: j.ruleName(req.Kind)}
	switch req.Kind {
	case tool.Read, tool.Write:
		rule.pattern = literalPath(j.subject(req))
	case tool.Fetch:
		rule.pattern = wildcard.Literal(hostOf(req.Target))
	case tool.Connect:
		rule.pattern = wildcard.Literal(req.Target)
	case tool.Control:
		rule.pattern = wildcard.Literal(req.Target)
	}
	texts := []string{rule.String()}
	parsed, err := ParseRules(texts)
	if err != nil || req.Kind != "" && rule.pattern == "" || !j.allows(parsed, req) {
		return nil
	}
	return texts
}

// ruleName returns the name for a suggested rule: the tool's own if that takes such a pattern, as it is
// the narrowest, and otherwise the one that stands for the kind of effect.
func (j *Judge) ruleName(kind tool.EffectKind) string {
	if (kind == tool.Read || kind == tool.Write) && toolname.SubjectOf(j.tool) == toolname.Path {
		return j.tool
	}
	return cmp.Or(kindRule(kind), wildcard.Literal(j.tool))
}

// askAboutScript names the commands that no rule allows, so that the model can leave them out.
func (j *Judge) askAboutScript(req *request) permission.Decision {
	decision := permission.Decision{Outcome: permission.Ask, Reason: "running a command needs approval"}
	if reason := obstacle(req.script()); reason != "" {
		decision.Reason += fmt.Sprintf("; it %s, which only the rule %q allows", reason, execRule)
		return decision
	}
	rules := j.engine.Allow.where(func(r Rule) bool { return r.allowsKind(j.tool, tool.Exec) })
	uncovered := rules.uncovered(req.script())
	decision.Reason = "running " + listCommands(uncovered) + " needs approval"
	decision.Rules = suggestCommands(uncovered)
	return decision
}

// Hidden reports whether a deny rule keeps the file at an absolute, resolved path from being read.
// Not even its name may be shown.
func (j *Judge) Hidden(path string) bool { return j.deny.reading().reason(path) != "" }

// Restricted reports whether a deny or an ask rule covers reading or writing the file at an absolute,
// resolved path. It does not look at the disk, so it is quick.
func (j *Judge) Restricted(kind tool.EffectKind, path string) bool {
	if kind == tool.Write {
		return j.deny.writing().reason(path) != "" || j.ask.writing().reason(path) != ""
	}
	return j.Hidden(path) || j.ask.reading().reason(path) != ""
}

// Withheld reports whether reading the file at an absolute, resolved path needs an approval of its own,
// even where reading its folder is approved: it is a secret, or an ask rule covers it.
func (j *Judge) Withheld(mode permission.Mode, path string) bool {
	if j.ask.reading().reasonForPattern(path) != "" {
		return true
	}
	return mode != permission.Bypass && j.Secret(path) && !j.allows(j.engine.Allow, newRequest(tool.Effect{Kind: tool.Read, Target: path}))
}
