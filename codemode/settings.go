package codemode

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/project"
)

// ProjectRules returns the policy of a project's permission rules: those of its settings, and those
// that the user has saved by answering "always".
// It is for kcode's own modules, and may change in any release.
func ProjectRules(p *project.Project, cfg *config.Config) (Policy, error) {
	host, err := core.Open(context.Background(), &core.Options{Project: p, Config: cfg, Environ: []string{}})
	if err != nil {
		return nil, err
	}
	defer host.Close()
	return Rules(host.Permissions(context.Background()), permission.Mode(cfg.Permissions.Mode)), nil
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
