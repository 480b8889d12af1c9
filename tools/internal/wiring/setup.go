// Package wiring puts kcode's modules together into the agent that each front end uses.
//
// A [Setup] says where to work and with which overrides. It finds the project, loads the settings and
// opens an [Agent]: a host with every module attached. The agent then opens the session that a
// [SessionChoice] names. Nothing here prints or knows of flags, so the terminal, a headless run, the
// daemon and an editor all start the same way.
package wiring

import (
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/provider"
	"kcode.invalid/kcode.git/core/support/environ"
)

// Setup is what a run was asked for, besides what the settings say. It is not safe for concurrent use.
type Setup struct {
	// Dir is the folder to work in. Empty means the current one.
	Dir string
	// ConfigFile is read on top of the user's and the project's settings.
	ConfigFile string
	// Trust trusts the project for this run.
	Trust bool
	// Model, Effort and Mode replace the settings' values, unless they are empty.
	Model, Effort, Mode string
	// Allow holds more allow rules.
	Allow []string
	// AddDirs are further folders of the project. Relative ones start at the current directory.
	AddDirs []string
	Environ []string

	// Project is nil until [Setup.FindProject] or [Setup.LoadConfig] has succeeded.
	Project *project.Project
}

// UsageError is a mistake in what the user asked for or configured, as opposed to work that failed.
type UsageError struct{ Err error }

func (e *UsageError) Error() string { return e.Err.Error() }
func (e *UsageError) Unwrap() error { return e.Err }

// FindProject returns the project that holds Dir. It looks only once.
func (s *Setup) FindProject() (*project.Project, error) {
	if s.Project != nil {
		return s.Project, nil
	}
	p, err := project.Find(s.Dir, "")
	if err != nil {
		return nil, &UsageError{err}
	}
	if s.Trust {
		p.TrustOnce()
	}
	s.Project = p
	return p, nil
}

// LoadConfig reads the settings anew, and applies the overrides.
func (s *Setup) LoadConfig() (*config.Config, []config.Warning, error) {
	p, err := s.FindProject()
	if err != nil {
		return nil, nil, err
	}
	opts := &config.Options{File: s.ConfigFile, Environ: s.Environ}
	for _, flag := range []config.Flag{
		{Name: "--model", Key: "default_model", Value: s.Model},
		{Name: "--effort", Key: "default_effort", Value: s.Effort},
		{Name: "--permission-mode", Key: "permissions.mode", Value: s.Mode},
	} {
		if flag.Value != "" {
			opts.Flags = append(opts.Flags, flag)
		}
	}
	cfg, warnings, err := config.Load(p, opts)
	if err != nil {
		return nil, nil, &UsageError{err}
	}
	cfg.Permissions.Allow = append(cfg.Permissions.Allow, s.Allow...)
	return cfg, warnings, nil
}

// StartWarnings returns what a user is told at each start: the mistakes among warnings, and what was
// left out because the project is not trusted.
func (s *Setup) StartWarnings(warnings []config.Warning) []string {
	messages := mistakes(warnings)
	if notice := s.Project.Notice(); notice != "" {
		messages = append(messages, notice)
	}
	return messages
}

// mistakes leaves out the keys that are accepted although they have no effect.
func mistakes(warnings []config.Warning) (messages []string) {
	for _, w := range warnings {
		if !w.NoEffect {
			messages = append(messages, w.Message)
		}
	}
	return messages
}

// Providers returns the model services of settings that [Setup.LoadConfig] has loaded.
func (s *Setup) Providers(cfg *config.Config) *provider.Directory {
	return provider.Open(cfg, s.Project.Home, s.Getenv)
}

// Getenv returns a variable of Environ.
func (s *Setup) Getenv(name string) string { return environ.Get(s.Environ, name) }
