package core

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/support/rawjson"
	"kcode.invalid/kcode.git/core/tool"
)

// Permissions returns the rules that hold under ctx. It is for kcode's own modules, and may change in any release.
func (h *Host) Permissions(ctx context.Context) access.Engine {
	setup := h.setup.Load()
	allow := slices.Concat(setup.rules.Allow, h.saved.Rules(), SessionFrom(ctx).AllowedRules().Rules(), scopeOf(ctx).allow)
	engine := access.Engine{
		Allow:     allow,
		Ask:       setup.rules.Ask,
		Deny:      slices.Concat(setup.rules.Deny, disallowedRules(ctx)),
		UserHome:  h.Project().UserHome,
		KeyFiles:  []string{setup.providers.CredentialsFile(), filepath.Join(h.Project().Home, "secrets")},
		Readable:  []string{h.outputDir()},
		Temporary: h.sandbox.Owns,
		Added:     h.AddedFolders(),
		Home:      h.Project().Home,
		Environ:   h.Environ(),
	}
	if temp := h.sandbox.TempDir(); temp != "" {
		engine.Readable = append(engine.Readable, temp)
	}
	for _, m := range h.catalog.Load().mounts {
		if m.Dir != "" {
			engine.Readable = append(engine.Readable, m.Dir)
			continue
		}
		for _, skill := range m.Skills {
			if skill.Dir != "" {
				engine.Readable = append(engine.Readable, skill.Dir)
			}
		}
	}
	if len(engine.Deny) > 0 || len(engine.Ask) > 0 {
		engine.Checkouts = h.checkouts()
	}
	return engine
}

func (h *Host) checkouts() []string {
	p := h.Project()
	roots := []string{p.Root}
	worktrees, _ := os.ReadDir(p.WorktreeDir()) // most projects have none
	for _, entry := range worktrees {
		roots = append(roots, filepath.Join(p.WorktreeDir(), entry.Name()))
	}
	return roots
}

// Mode returns the permission mode of the session that ctx belongs to, else of the active one, else
// the configured one. It is for kcode's own modules, and may change in any release.
func (h *Host) Mode(ctx context.Context) permission.Mode {
	if s := SessionFrom(ctx); s != nil {
		return s.currentMode()
	}
	if s := h.current(); s != nil {
		return s.currentMode()
	}
	return h.setup.Load().mode
}

// Hider returns a function that reports whether the file at an absolute, resolved path must not be read
// unasked: a deny or an ask rule covers it, or it holds secrets. It is for kcode's own modules, and may
// change in any release.
func (h *Host) Hider(ctx context.Context) func(path string) bool {
	judge, mode := h.Permissions(ctx).For(h.locate(ctx, tool.Call{ID: "-"})), h.Mode(ctx)
	return func(path string) bool {
		return judge.Restricted(tool.Read, path) || judge.Withheld(mode, path)
	}
}

// Judge says what the permission engine makes of some effects, without asking anybody. It is for work
// that is no tool's call, such as a plugin's own reading and writing. It is for kcode's own modules,
// and may change in any release.
func (h *Host) Judge(ctx context.Context, effects ...tool.Effect) permission.Decision {
	return h.Permissions(ctx).Judge(h.Mode(ctx), h.locate(ctx, tool.Call{ID: "-", Effects: effects}), true)
}

// Effects returns what a call would do, without running it. It is for kcode's own modules, and may change
// in any release.
func (h *Host) Effects(ctx context.Context, call tool.Call) ([]tool.Effect, error) {
	t := h.catalog.Load().find(call.Name, call.Caller)
	if t == nil {
		return nil, nil
	}
	return t.effects(h.locate(ctx, call))
}

// mayRead reports whether the file at an absolute, resolved path could be read unasked.
func (h *Host) mayRead(ctx context.Context, path string) bool {
	return h.Judge(ctx, tool.Effect{Kind: tool.Read, Target: path}).Outcome == permission.Allow
}

// restrict tells a call which files to leave out of its result.
func (h *Host) restrict(ctx context.Context, call *tool.Call) {
	judge, mode := h.Permissions(ctx).For(*call), h.Mode(ctx)
	call.Hidden = judge.Hidden
	call.Withheld = func(path string) bool { return judge.Withheld(mode, path) }
}

// permit returns nil if the call may run. It asks the user where the engine says to.
func (h *Host) permit(ctx context.Context, t *mountedTool, judged *tool.Call, opts dispatchOptions, question *Question) *Denial {
	sc, mode := scopeOf(ctx), h.Mode(ctx)
	if sc.readOnly && !t.ReadOnly {
		return &Denial{Reason: "it is not read-only, and was called by a tool that is"}
	}
	engine := h.Permissions(ctx)
	if opts.typed {
		mode, engine.Ask = permission.Bypass, nil
	}
	decision := engine.Judge(mode, *judged, t.ReadOnly || t.Delegates)
	leaving := h.confine(ctx, t, judged, &decision)
	decision = h.allowIfOnlyReads(ctx, engine, judged, decision)
	call := *judged
	switch {
	case decision.Outcome == permission.Deny:
		return &Denial{Reason: decision.Reason}
	case question != nil:
		// No rule would spare this question, so none is on offer.
		decision.Reason, decision.Rules = question.Error(), nil
	case decision.Outcome == permission.Allow || forwards(sc.call, call):
		return nil
	default:
		approved, veto := h.askHooks(ctx, call)
		if veto != nil {
			return &Denial{Reason: veto.Error()}
		}
		if approved && !decision.ByRule {
			return nil
		}
	}
	if !h.Attended(ctx) {
		h.Warn(ctx, "denied %s, as nobody can approve it here; %s", access.DescribeCall(call, decision), access.AllowHint(decision))
		reason := decision.Reason + ", and nobody is here to approve it" + access.StillAllowed(engine.Allow, call)
		return &Denial{Reason: reason, Rules: decision.Rules}
	}
	approval := Approval{Call: call, Subject: decision.Subject, Rules: decision.Rules}
	if question != nil || decision.ByRule || decision.Sensitive {
		approval.Reason = decision.Reason
	}
	if approval.Reason == "" {
		approval.Reason = leaving
	}
	if t.Preview != nil {
		approval.Diff = t.Preview(ctx, call)
	}
	refusal := "the user refused it"
	recheck := func() (Verdict, bool) {
		now := h.Permissions(ctx).Judge(h.Mode(ctx), call, t.ReadOnly || t.Delegates)
		if now.Outcome == permission.Deny {
			refusal = now.Reason
			return Refuse, true
		}
		return Once, now.Outcome == permission.Allow && question == nil
	}
	approve := h.Approve
	if opts.part != nil {
		approve = opts.part.ask
	}
	if !approve(ctx, approval, recheck).Allows() {
		return &Denial{Reason: refusal, Rules: decision.Rules}
	}
	return nil
}

// forwards reports whether call is a shadow handing on the very call that was just approved.
func forwards(outer *tool.Call, call tool.Call) bool {
	return outer != nil && outer.Name == call.Name && rawjson.Equal(outer.Args, call.Args)
}

// deny notes a refusal in the turns under way, and words it for the caller.
func (h *Host) deny(ctx context.Context, call tool.Call, d Denial) tool.Result {
	d.Tool, d.Args = call.Name, call.Args
	for t := scopeOf(ctx).turn; t != nil; t = t.outer {
		t.record(func(r *Result) { r.Denials = append(r.Denials, d) })
	}
	if t := scopeOf(ctx).turn; t != nil {
		top := t.Top()
		top.mu.Lock()
		top.denials = append(top.denials, d)
		top.mu.Unlock()
	}
	return tool.Result{Text: fmt.Sprintf("%s was denied: %s", call.Name, d.Reason), IsError: true, Denied: true}
}

// Denials returns the calls that were refused in the turns of a session and its subagents since it was opened, oldest first.
// It is for kcode's own modules, and may change in any release.
func (s *Session) Denials() []Denial {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.denials)
}
