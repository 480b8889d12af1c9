package testhost

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/manifest"
)

// setSettings gives the plugin these values, and a made-up one for each required setting that is not among them.
func (h *Host) setSettings(values map[string]any) {
	m, cfg := h.tree.Manifest, h.host.Config()
	all := map[string]any{}
	for key, value := range values {
		if name, declared := m.FindSetting(key); declared {
			key = name
		}
		all[key] = value
	}
	h.variables = map[string]string{}
	for name, s := range m.Settings {
		if all[name] == nil && s.Required {
			all[name] = madeUp(name, s)
		}
		if all[name] != nil && s.Type == manifest.Secret { // in the settings' table it would draw a warning
			h.variables[manifest.Variable(m.Name, name)] = fmt.Sprint(all[name])
			delete(all, name)
		}
	}
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == nil })
	cfg.Plugins[m.Name] = all
}

func madeUp(name string, s manifest.Setting) any {
	switch s.Type {
	case manifest.Secret:
		return "test-" + name
	case "url":
		return "https://example.com"
	case "integer", "number":
		return int64(1)
	case "boolean":
		return false
	case "list":
		return []any{}
	case "enum":
		return s.Options[0]
	}
	return "example"
}

func (h *Host) configure(c bind.Call, values map[string]any) error {
	err := h.restart(c)
	h.setSettings(values)
	if _, unknown, _ := h.layout.Configure(h.tree, h.user()); len(unknown) > 0 {
		return errors.New(strings.TrimPrefix(unknown[0], "config.toml: "))
	}
	return err
}

func (h *Host) grant(c bind.Call, capabilities []string) error {
	if h.layout.Grantable() == nil {
		return errors.New("a plugin with a manifest holds what plugin.toml asks for")
	}
	err := h.restart(c)
	h.setCapabilities(capabilities)
	return err
}

// setCapabilities writes the plugin's line of [plugins.capabilities].
func (h *Host) setCapabilities(capabilities []string) {
	line := []any{}
	for _, capability := range capabilities {
		line = append(line, capability)
	}
	h.host.Config().Plugins["capabilities"] = map[string]any{h.plugin.Name: line}
}

func (h *Host) user() instance.User {
	return instance.User{Project: h.host.Project(), Config: h.host.Config(), Getenv: func(name string) string { return h.variables[name] }}
}
