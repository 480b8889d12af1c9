package plugin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/internal/layout"
	"kcode.invalid/kcode.git/core/plugin/internal/source"
	"kcode.invalid/kcode.git/core/plugin/internal/vault"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/support/suggest"
)

// Settings reads and stores the user's values for the settings of one installed plugin. They are kept
// with the user's keys, and hold wherever that plugin loads. It is for kcode's own modules, and may change in any release.
type Settings struct {
	tree *source.Tree
	user instance.User
}

// Setting describes one of [Settings]. It never holds a secret's value, and its text is the plugin's own.
// It is for kcode's own modules, and may change in any release.
type Setting struct {
	Name        string   `json:"name"`
	Type        string   `json:"type"`
	Description string   `json:"description,omitempty"`
	Options     []string `json:"options,omitempty"`
	Required    bool     `json:"required"`
	// Value is the user's, or else the default. It is nil for a secret.
	Value any `json:"value,omitempty"`
	// From is where the user's value stands: a variable's name, "config.toml" or "stored". It is empty if there is none.
	From string `json:"from,omitempty"`
	// Variable is the name of the variable that would give it.
	Variable string `json:"variable"`
	// Hosts are those that a secret would be sent to, if it were set now.
	Hosts []string `json:"hosts,omitempty"`
	// seen says that the plugin's programs get a secret's value.
	seen bool
}

// Secret reports whether the setting's value must not be shown.
func (s Setting) Secret() bool { return s.Type == manifest.Secret }

// Destination says in a sentence or two where a secret goes, safe for a terminal.
func (s Setting) Destination() string {
	if s.seen {
		return "The plugin's hooks and servers are given it, and can send it wherever their grants reach."
	}
	if len(s.Hosts) == 0 {
		return "The plugin never sees it, and has no host yet that kcode would send it to."
	}
	return "The plugin never sees it. kcode sends it only to " + plain.Line(strings.Join(s.Hosts, ", ")) + "."
}

// Help returns what a person needs to know in order to give the value, safe for a terminal.
func (s Setting) Help() string {
	lines := []string{plain.Line(s.Description)}
	switch {
	case s.Secret():
		lines = append(lines, s.Destination())
	case s.Options != nil:
		lines = append(lines, "One of: "+plain.Line(strings.Join(s.Options, ", ")))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// OpenSettings finds a scope's plugin of that name, or with no scope the one that would load.
// It is for kcode's own modules, and may change in any release.
func OpenSettings(p *project.Project, cfg *config.Config, getenv func(string) string, scope, name string) (*Settings, error) {
	var found *entry
	var names []string
	for _, e := range discover(p, func(error) {}) {
		if scope != "" && e.Scope != scope {
			continue
		}
		names = append(names, e.Name)
		if strings.EqualFold(e.Name, name) && (found == nil || p.Trusted()) {
			found = e
		}
	}
	if found == nil {
		what := strings.TrimSpace(scope + " plugin")
		return nil, fmt.Errorf("there is no %s %q%s; see `kcode plugins list`", what, name, suggest.Hint(name, names))
	}
	found.read(false)
	if found.err != nil {
		return nil, found.err
	}
	return &Settings{found.tree, instance.User{Project: p, Config: cfg, Getenv: getenv}}, nil
}

// Forget clears what the user has said of a plugin that has been removed from a scope: its settings, and that it is
// disabled. It is for kcode's own modules, and may change in any release.
func Forget(p *project.Project, scope, name string) error {
	err := vault.Remove(vault.Path(p.Home, source.DataName(p, scope, name)))
	// Being disabled goes by the name alone, so it may still be meant for this project's plugin, or for another's.
	isNamesake := func(e *entry) bool { return e.Name == name }
	if scope == source.ProjectScope || slices.ContainsFunc(discover(p, func(error) {}), isNamesake) {
		return err
	}
	return errors.Join(err, forgetDisabled(p, name))
}

// Plugin returns the plugin's name.
func (s *Settings) Plugin() string { return s.tree.Manifest.Name }

// Arguments returns what names the plugin on a command line. That has its scope, if the name alone fits another too.
func (s *Settings) Arguments() string {
	if s.tree.HasNamesake {
		return s.Plugin() + " --scope " + s.tree.Scope
	}
	return s.Plugin()
}

// Label is [Settings.Arguments] for a sentence.
func (s *Settings) Label() string {
	if s.tree.HasNamesake {
		return s.Plugin() + " (" + s.tree.Scope + ")"
	}
	return s.Plugin()
}

func (s *Settings) path() string {
	return vault.Path(s.user.Project.Home, s.tree.DataName(s.user.Project))
}

// List returns the settings by name, with the secrets last, since their hosts may come from the others.
// The error is about a value that does not fit; the list is then without the user's values.
func (s *Settings) List() ([]Setting, error) {
	m := s.tree.Manifest
	given, _, err := layout.GivenSettings(s.tree, s.user)
	list, own := []Setting{}, map[string]any{}
	var secrets []Setting
	for _, name := range slices.Sorted(maps.Keys(m.Settings)) {
		declared, g := m.Settings[name], given[name]
		setting := Setting{
			Name: name, Type: declared.Type, Description: declared.Description, Options: declared.Options, Required: declared.Required,
			Value: declared.Default, From: g.From, Variable: manifest.Variable(m.Name, name),
		}
		if setting.Secret() {
			secrets = append(secrets, setting)
			continue
		}
		if g.From != "" {
			setting.Value, own[name] = g.Value, g.Value
		}
		list = append(list, setting)
	}
	for _, secret := range secrets {
		secret.seen = layout.SeesSecrets(m)
		secret.Hosts, _ = manifest.ExpandHosts(layout.SecretHosts(m), own) // a load reports a value that is no host
		list = append(list, secret)
	}
	return list, err
}

// Find returns the setting that key names.
func (s *Settings) Find(key string) (Setting, error) {
	m := s.tree.Manifest
	list, _ := s.List() // a value that does not fit can still be replaced
	name, ok := m.FindSetting(key)
	switch {
	case ok:
		return list[slices.IndexFunc(list, func(setting Setting) bool { return setting.Name == name })], nil
	case len(list) == 0:
		return Setting{}, fmt.Errorf("plugin %q declares no settings", m.Name)
	}
	return Setting{}, fmt.Errorf("plugin %q has no setting %q; there are %s", m.Name, key, plain.Line(strings.Join(s.Names(), ", ")))
}

// Names returns the names of all the settings, in the order of [Settings.List].
func (s *Settings) Names() (names []string) {
	list, _ := s.List() // a value that does not fit can still be replaced
	for _, setting := range list {
		names = append(names, setting.Name)
	}
	return names
}

// Wanted returns the names of the secrets and the required settings that have no value.
func (s *Settings) Wanted() (names []string) {
	list, err := s.List()
	for _, setting := range list {
		if err == nil && setting.From == "" && (setting.Required || setting.Secret()) {
			names = append(names, setting.Name)
		}
	}
	return names
}

// Set checks text against the setting's type, and stores it. A variable or config.toml comes before what is stored.
func (s *Settings) Set(key, text string) error {
	setting, err := s.Find(key)
	if err != nil {
		return err
	}
	m := s.tree.Manifest
	value, err := m.Settings[setting.Name].Parse(text)
	if err != nil {
		return fmt.Errorf("nothing was stored: %s %w", plain.Line(setting.Name), err)
	}
	stored := vault.Value{Text: text}
	if setting.Secret() {
		stored = vault.Value{Text: value.(string), Secret: true, Seen: setting.seen, Hosts: layout.SecretHosts(m)}
	} else if _, err := m.Grants.WithHosts(map[string]any{setting.Name: value}); err != nil {
		return fmt.Errorf("nothing was stored: %w", err)
	}
	return vault.Update(s.path(), func(values map[string]vault.Value) { values[setting.Name] = stored })
}

// Unset removes a stored value, even one that the plugin no longer declares.
func (s *Settings) Unset(key string) error {
	if name, ok := s.tree.Manifest.FindSetting(key); ok {
		key = name
	}
	var had bool
	err := vault.Update(s.path(), func(values map[string]vault.Value) {
		_, had = values[key]
		delete(values, key)
	})
	if err == nil && !had {
		return fmt.Errorf("no value of %q is stored for plugin %q", key, s.Plugin())
	}
	return err
}

// Prompt asks a person for a setting's value, and returns "" to leave it as it is. problem says what was wrong
// with the last answer, if there was one. It is for kcode's own modules, and may change in any release.
type Prompt func(setting Setting, problem error) (string, error)

// Ask prompts for each of the named settings, again if an answer does not fit, and stores the answers.
func (s *Settings) Ask(names []string, prompt Prompt) error {
	for _, name := range names {
		setting, err := s.Find(name)
		if err != nil {
			return err
		}
		for problem := error(nil); ; {
			text, err := prompt(setting, problem)
			if err != nil {
				return err
			}
			if strings.TrimSpace(text) == "" {
				break
			}
			if problem = s.Set(name, text); problem == nil {
				break
			}
		}
	}
	return nil
}

// AskSettings asks, in dialogs, for the secrets and required settings of a plugin that has just been installed.
// With nobody there it does nothing. It is for kcode's own modules, and may change in any release.
func (l *Loader) AskSettings(ctx context.Context, scope, name string) error {
	settings, err := OpenSettings(l.host.Project(), l.host.Config(), l.host.Getenv, scope, name)
	if err != nil {
		return err
	}
	return settings.Ask(settings.Wanted(), l.dialog(ctx, settings.Label()))
}

func (l *Loader) dialog(ctx context.Context, plugin string) Prompt {
	return func(setting Setting, problem error) (string, error) {
		d := core.Dialog{Kind: core.Line, Title: fmt.Sprintf("%s for the plugin %s", plain.Line(setting.Name), plugin), Message: setting.Help()}
		if setting.Secret() {
			d.Kind = core.Secret
		}
		if problem != nil {
			d.Message = strings.TrimSpace(d.Message + "\n" + problem.Error())
		}
		answer, err := l.host.Ask(ctx, d)
		if errors.Is(err, core.ErrCancelled) {
			return "", nil
		}
		return answer.Text, err
	}
}
