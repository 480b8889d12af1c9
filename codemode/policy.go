package codemode

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/tool"
)

// Policy decides on each call before it runs. Nil allows it; an error, or a panic, denies it, and the
// script reads the error's text. It must be safe for concurrent use.
type Policy func(ctx context.Context, req Request) error

// Request is a call whose input has passed the tool's schema.
type Request struct {
	ExecutionID, CallID string
	Source, Tool        string
	// Input is a copy: changing it does not change the call.
	Input json.RawMessage
	// Annotations are the tool's own unverified claims, and may be nil.
	Annotations json.RawMessage
	// ReadOnly is the tool's [tool.Tool.ReadOnly].
	ReadOnly bool
}

// AllowAll is the [Policy] that allows every call.
func AllowAll(context.Context, Request) error { return nil }

// DenyAll is the [Policy] that denies every call. It is for kcode's own modules, and may change in any release.
func DenyAll(context.Context, Request) error { return errors.New("the policy is deny-all") }

// ProjectRules returns the policy of a project's permission rules: those of its settings, and those
// that the user has saved by answering "always". It judges SOURCE.TOOL. Nobody can be asked, so a call
// that would need a question is denied.
// It is for kcode's own modules, and may change in any release.
func ProjectRules(p *project.Project, cfg *config.Config) (Policy, error) {
	host, err := core.Open(context.Background(), &core.Options{Project: p, Config: cfg, Environ: []string{}})
	if err != nil {
		return nil, err
	}
	defer host.Close()
	rules, mode := host.Permissions(context.Background()), host.Mode(context.Background())
	return func(_ context.Context, req Request) error {
		name := req.Source + "." + req.Tool
		switch d := rules.Judge(mode, tool.Call{Name: name, Args: req.Input, Caller: tool.ByCodeMode}, req.ReadOnly); d.Outcome {
		case permission.Allow:
			return nil
		case permission.Ask:
			return fmt.Errorf("no rule allows it; the user can add %q to allow under [permissions]", name)
		default:
			return errors.New(d.Reason)
		}
	}, nil
}
