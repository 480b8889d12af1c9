package core

import (
	"context"

	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/internal/readonly"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/tool"
)

// allowIfOnlyReads reconsiders a command that the mode does not allow and that no sandbox will confine.
// One that is known to only read is allowed, and given the environment in which that is true.
func (h *Host) allowIfOnlyReads(ctx context.Context, engine access.Engine, call *tool.Call, d permission.Decision) permission.Decision {
	if d.Outcome == permission.Allow || d.ByRule || len(call.Effects) != 1 || call.Effects[0].Kind != tool.Exec {
		return d
	}
	status := h.Sandbox()
	if status.Available {
		return d
	}
	if !h.saidNoSandbox.Swap(true) {
		h.Warn(ctx, "commands need approval unless they only read, as there is no sandbox: %s; `kcode doctor` says more", status.Reason)
	}
	// A bare "fs_read" in the deny list counts here, as the user would not expect `cat` to do its work.
	judge := engine.For(tool.Call{Name: "fs_read", Root: call.Root, Dir: call.Dir})
	place := readonly.Place{
		Root:    call.Root,
		Dir:     call.Dir,
		Home:    engine.UserHome,
		Environ: h.Environ(),
		MayRead: func(path string) bool {
			return judge.Effect(permission.Plan, tool.Effect{Kind: tool.Read, Target: path}).Outcome == permission.Allow
		},
	}
	if len(engine.Deny)+len(engine.Ask) > 0 {
		place.Restricted = func(path string) bool { return judge.Restricted(tool.Read, path) }
	}
	safe, err := readonly.Check(ctx, call.Effects[0].Target, place)
	if err != nil {
		if d.Outcome == permission.Deny {
			d.Reason += " unless it only reads the project, and " + err.Error()
		}
		return d
	}
	call.Environ = safe
	return permission.Decision{Outcome: permission.Allow, Subject: d.Subject}
}
