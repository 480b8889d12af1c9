package codemode

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/tool"
)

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

// CheckConfig returns the mistakes under [codemode.limits] in the settings.
// It is for kcode's own modules, and may change in any release.
func CheckConfig(cfg *config.Config) (problems []error) {
	for _, name := range slices.Sorted(maps.Keys(cfg.CodeMode.Limits)) {
		if err := new(Limits).Set(fmt.Sprintf("%s=%d", name, cfg.CodeMode.Limits[name])); err != nil {
			problems = append(problems, fmt.Errorf("[codemode.limits]: %w", err))
		}
	}
	return problems
}
