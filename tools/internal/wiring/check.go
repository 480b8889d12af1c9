package wiring

import (
	"errors"
	"maps"
	"slices"

	"kcode.invalid/kcode.git/codemode"
	"kcode.invalid/kcode.git/core/automation"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/policy"
	"kcode.invalid/kcode.git/core/provider"
	"kcode.invalid/kcode.git/core/support/environ"
	"kcode.invalid/kcode.git/mcp"
	"kcode.invalid/kcode.git/mcp/openapi"
	"kcode.invalid/kcode.git/tui"
)

// Level is how much a [Finding] matters.
type Level string

// The levels.
const (
	// Note needs no action.
	Note Level = "note"
	// Warning means that something does not work as it was configured.
	Warning Level = "warning"
	// Error keeps kcode, or a part of it, from starting.
	Error Level = "error"
)

// Finding is a remark on the settings.
type Finding struct {
	Level   Level
	Message string
}

// CheckSettings adds what each module finds in its own settings to what [Setup.LoadConfig] returned.
// It starts nothing.
func (s *Setup) CheckSettings(cfg *config.Config, warnings []config.Warning) (findings []Finding) {
	add := func(level Level, messages ...string) {
		for _, message := range messages {
			findings = append(findings, Finding{level, message})
		}
	}
	if notice := s.Project.Notice(); notice != "" {
		add(Warning, notice)
	}
	for _, w := range warnings {
		if w.NoEffect {
			add(Note, w.Message)
		} else {
			add(Warning, w.Message)
		}
	}
	_, skipped := mcp.ProjectServers(s.Project, s.Environ)
	add(Warning, skipped...)
	for _, name := range slices.Sorted(maps.Keys(cfg.OpenAPI)) {
		if err := openapi.Check(name, cfg.OpenAPI[name], s.Environ); err != nil && !cfg.OpenAPI[name].Disabled {
			add(Warning, err.Error())
		}
	}
	doubts, problems := plugin.CheckConfig(s.Project, cfg, func(name string) string { return environ.Get(s.Environ, name) })
	add(Warning, doubts...)
	add(Error, tui.CheckKeymap(cfg)...)
	_, policyProblem := policy.Load(s.Project)
	for _, problem := range slices.Concat(problems, codemode.CheckConfig(cfg), automation.Check(cfg), []error{policyProblem}) {
		if problem != nil {
			add(Error, problem.Error())
		}
	}
	return findings
}

// CheckProviders says what keeps the default model, or a configured provider, from being used. It
// makes no request.
func (s *Setup) CheckProviders(cfg *config.Config) (findings []Finding) {
	providers := s.Providers(cfg)
	usual := providers.Check(cfg.DefaultModel)
	if errors.Is(usual, provider.ErrNoKey) {
		findings = append(findings, Finding{Warning, usual.Error()})
	} else if usual != nil {
		findings = append(findings, Finding{Error, usual.Error()})
	}
	// The others stop kcode only once they are chosen.
	for _, name := range slices.Sorted(maps.Keys(cfg.Providers)) {
		if err := providers.Check(name + "/any"); err != nil && (usual == nil || err.Error() != usual.Error()) {
			findings = append(findings, Finding{Warning, err.Error()})
		}
	}
	return findings
}
