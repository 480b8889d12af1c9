package core

import (
	"context"
	"errors"
	"path/filepath"

	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/internal/builtin/shell"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/internal/sandbox"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/tool"
)

// This file joins the sandbox to the host: which calls are confined, and who answers for them.

// Sandbox says whether commands are confined, and if not, why. The first call may start a process.
// It is for kcode's own modules, and may change in any release.
func (h *Host) Sandbox() sandbox.Status {
	if !h.Config().Sandbox.Enabled {
		return sandbox.Status{Reason: "sandbox.enabled is false", Fix: "remove that setting"}
	}
	return sandbox.Probe()
}

func (h *Host) shellSandbox() shell.Sandbox {
	expected := h.Config().Sandbox.Enabled && sandbox.Expect().Available
	return shell.Sandbox{Expected: expected, Prepare: h.prepareConfined, Refused: h.noteRefusal}
}

// confine reconsiders a command that only the mode keeps from running. If it can run in the sandbox, it
// is allowed, and marked so. If the call asks to run outside, the reason that it gives is returned.
func (h *Host) confine(ctx context.Context, t *mountedTool, call *tool.Call, d *permission.Decision) (leaving string) {
	call.Confined = false
	// A call that a shadow hands on has been approved, and so needs no sandbox.
	if d.Outcome == permission.Allow || d.ByRule || t.Unconfined == nil || forwards(scopeOf(ctx).call, *call) || !h.Sandbox().Available {
		return ""
	}
	if leaving = t.Unconfined(*call); leaving != "" {
		return "it is to run outside the sandbox: " + leaving
	}
	call.Confined = true
	*d = permission.Decision{Outcome: permission.Allow, Subject: d.Subject}
	return ""
}

// prepareConfined readies the sandbox for a call's command, which may outlast the call.
func (h *Host) prepareConfined(ctx context.Context, call tool.Call, command string, environ []string) (*sandbox.Run, error) {
	lasting := context.WithoutCancel(ctx)
	home := h.Project().Home
	return h.sandbox.Prepare(sandbox.Profile{
		Root:        call.Root,
		Permissions: func() (access.Engine, permission.Mode) { return h.Permissions(lasting), h.Mode(lasting) },
		Read:        []string{filepath.Join(home, "plugins"), filepath.Join(home, "skills")},
		Build:       true,
		KeepEnv:     h.Config().Sandbox.KeepEnv,
		Env:         h.commandEnv(ctx, sandbox.WithoutSecrets(environ, h.Config().Sandbox.KeepEnv)),
		Ask: func(waiting context.Context, request sandbox.Request) error {
			return h.askForCommand(scopeOf(lasting).in(waiting), call, command, request)
		},
		BeforeChange: call.BeforeChange,
		BeforeBuild:  call.BeforeBuild,
		BeforeMove:   call.BeforeMove,
	}, environ)
}

// shareWithCommands lets commands use the temporary files that a call is about to make, once done is called.
func (h *Host) shareWithCommands(call tool.Call) (done func()) {
	var adopted []func()
	for _, effect := range call.Effects {
		if _, inProject := paths.Inside(call.Root, effect.Target); effect.Kind == tool.Write && !inProject {
			adopted = append(adopted, h.sandbox.Adopt(effect.Target))
		}
	}
	return func() {
		for _, written := range adopted {
			written()
		}
	}
}

func (h *Host) askForCommand(ctx context.Context, call tool.Call, command string, request sandbox.Request) error {
	if !h.Attended(ctx) {
		return errors.New("nobody is here to approve it")
	}
	approval := Approval{Call: call, Subject: command, Waiting: request.Deed, Reason: request.Reason, Rules: request.Rules}
	refusal := errors.New("the user said no")
	recheck := func() (Verdict, bool) {
		allowed, decided := request.Recheck()
		if decided && !allowed {
			refusal = errors.New("the mode or the rules no longer allow it")
			return Refuse, true
		}
		return Once, decided
	}
	if h.Approve(ctx, approval, recheck).Allows() {
		return nil
	}
	return refusal
}

// noteRefusal lists what the sandbox refused a call among the denials of the turns under way.
func (h *Host) noteRefusal(ctx context.Context, call tool.Call, refusal sandbox.Refusal) {
	h.deny(ctx, call, Denial{Reason: "the sandbox refused to " + refusal.Deed + ": " + refusal.Reason, Rules: refusal.Rules})
	if !h.Attended(ctx) {
		hint := refusal.Reason
		if len(refusal.Rules) > 0 {
			hint = access.AllowHint(permission.Decision{Rules: refusal.Rules})
		}
		h.Warn(ctx, "the sandbox did not let a command %s; %s", refusal.Deed, hint)
	}
}
