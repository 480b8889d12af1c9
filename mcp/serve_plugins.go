package mcp

import (
	"context"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/tool"
)

// PluginTools returns the tools of a host's plugins, ready to be served. Each call goes through the
// host's dispatch, so gates, deny rules, plan mode and the plugin's grants all hold.
//
// It replaces the host's UI. The client is taken to have asked its own user about the call it makes,
// and about nothing else: whatever the plugin calls in turn needs an allow rule, as does a tool that
// stands in for a built-in one. It is for kcode's own modules, and may change in any release.
func PluginTools(host *core.Host) []tool.Tool {
	host.SetUI(clientConsent{host})
	tools := slices.DeleteFunc(slices.Clone(host.Tools()), func(t tool.Tool) bool { return !strings.HasPrefix(t.Source, "plugin:") })
	for i := range tools {
		tools[i].Run = func(ctx context.Context, call tool.Call) (tool.Result, error) { return host.Call(ctx, call), nil }
	}
	return tools
}

type clientConsent struct{ host *core.Host }

func (c clientConsent) Approve(ctx context.Context, a core.Approval) (core.Verdict, error) {
	shadow := slices.ContainsFunc(c.host.Extensions(), func(e *core.Extension) bool { return slices.Contains(e.Shadows, a.Call.Name) })
	if a.Call.Caller == servedCaller && a.Call.Parent == "" && !shadow {
		return core.Once, nil
	}
	c.host.Warn(ctx, "denied %s, as nobody can approve it here; to allow it, add %q to permissions.allow", a.Call.Name, a.Rules)
	return core.Refuse, nil
}

func (clientConsent) Ask(context.Context, core.Dialog) (core.Answer, error) {
	return core.Answer{}, core.ErrCancelled
}
