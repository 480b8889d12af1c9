package testhost

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kcode.invalid/kcode.git/core/internal/feature/content"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/internal/layout"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/tool"
)

// Report describes a plugin that is valid.
type Report struct {
	Manifest *manifest.Manifest
	Grants   manifest.Grants
	Provides map[string][]string
	Warnings []string
}

// Validate loads the plugin at path, and refuses it if a session would go on without some part of it.
// settings are the user's, by plugin.
func Validate(ctx context.Context, path string, settings map[string]map[string]any, opts Options) (*Report, error) {
	h, err := Open(ctx, path, opts)
	if err != nil {
		return nil, err
	}
	defer h.Close()
	name := h.plugin.Name
	h.setSettings(settings[name])
	h.host.Config().Plugins["capabilities"] = settings["capabilities"]
	// It is described with the user's grants, but loaded with all that it could have, so that all of it is checked.
	users, _, err := h.layout.Configure(h.tree, h.user())
	if err != nil {
		return nil, fmt.Errorf("plugin %q: %w", name, err)
	}
	grants := h.tree.Manifest.Grants // whose hosts name their settings, and not the values that were made up for those
	if h.layout.Grantable() != nil {
		grants = users.Grants
	}
	h.setCapabilities(h.layout.Grantable())
	in, err := h.load(ctx)
	if err != nil {
		return nil, fmt.Errorf("plugin %q: %w", name, err)
	}
	problems := slices.Concat(contentProblems(in), clashes(in))
	if opts.CheckThemes != nil {
		problems = append(problems, opts.CheckThemes(in.Extension().Themes))
	}
	if err := errors.Join(problems...); err != nil {
		return nil, fmt.Errorf("plugin %q: %w", name, err)
	}
	warnings := h.recordedLines("warnings")
	if h.tree.Foreign != nil {
		_, warnings = layout.Examine(h.tree.Foreign)
	}
	return &Report{h.tree.Manifest, in.WithShadows(grants), in.Provides(), warnings}, nil
}

// contentProblems returns the faults for which a content file was skipped. In another agent's plugin
// those are only warnings, since whoever installs it is not its author.
func contentProblems(in *instance.Instance) []error {
	if in.Content == nil || in.Foreign != nil {
		return nil
	}
	_, all := in.Content()
	return slices.DeleteFunc(slices.Clone(all), func(err error) bool {
		_, loaded := errors.AsType[content.Remark](err)
		return loaded
	})
}

// clashes names the tools and commands of an installed instance that the host has left out.
func clashes(in *instance.Instance) (problems []error) {
	ext, offered := in.Extension(), in.Host.Tools()
	for _, own := range ext.Tools {
		if !slices.ContainsFunc(offered, func(t tool.Tool) bool { return t.Name == own.Name && t.Source == ext.Name }) {
			problems = append(problems, fmt.Errorf(
				`the tool %s is built in; rename it, or ask to replace it with shadows = [%q] and "replace-builtin" = true`, own.Name, own.Name))
		}
	}
	for _, name := range in.Manifest.Shadows {
		if !slices.Contains(ext.Shadows, name) {
			problems = append(problems, fmt.Errorf("shadows names %q, but the plugin registers no such tool", name))
		}
	}
	for _, own := range ext.Commands {
		if command, _ := in.Host.Command("/" + own.Name); command.Source != ext.Name && !own.Replaceable {
			problems = append(problems, fmt.Errorf("the command /%s, or an alias of it, is built in; rename it", own.Name))
		}
	}
	return problems
}
