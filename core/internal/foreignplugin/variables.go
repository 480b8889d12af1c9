package foreignplugin

import (
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"kcode.invalid/kcode.git/core/support/environ"
)

const settingPrefix = "user_config."

// Variables are the values that a plugin's files may name as ${NAME} or ${NAME:-DEFAULT}.
type Variables struct {
	// Root, Data and Project are folders: the plugin's, its [DataDir] and the project's root.
	Root, Data, Project string
	// Settings are the values of ${user_config.KEY}. A setting with no value is nil.
	Settings map[string]any
	// Getenv, if set, gives every other variable. Without it, those stay as they are written.
	Getenv func(name string) string
}

// Lookup returns the value of one of the variables that the formats define.
func (v Variables) Lookup(name string) (value string, defined bool) {
	switch name {
	case "CLAUDE_PLUGIN_ROOT", "PLUGIN_ROOT", "extensionPath":
		return v.Root, true
	case "CLAUDE_PLUGIN_DATA", "PLUGIN_DATA":
		return v.Data, true
	case "CLAUDE_PROJECT_DIR", "workspacePath":
		return v.Project, true
	case "/", "pathSeparator":
		return string(filepath.Separator), true
	}
	key, isSetting := strings.CutPrefix(name, settingPrefix)
	if setting, declared := v.Settings[key]; isSetting && declared {
		return Text(setting), true
	}
	return "", false
}

// Text returns a setting's value as a variable has it. A list's items have commas between them.
func Text(setting any) string {
	switch value := setting.(type) {
	case nil:
		return ""
	case []any:
		texts := make([]string, len(value))
		for i, item := range value {
			texts[i] = Text(item)
		}
		return strings.Join(texts, ",")
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return fmt.Sprint(setting)
}

// Expand replaces the variables in text, in one pass. It knows nothing of a shell's quotes.
func (v Variables) Expand(text string) string {
	if v.Getenv == nil {
		return v.expandOwn(text)
	}
	expanded, _ := environ.Expand(text, func(name string) (string, bool) { // what is unset stays as written
		if value, defined := v.Lookup(name); defined {
			return value, true
		}
		if !isIdentifier(name) {
			return "", false
		}
		return v.Getenv(name), true
	})
	return expanded
}

// expandOwn is for prose and scripts, where every other "${" is the text's own, and so is its default.
func (v Variables) expandOwn(text string) string {
	var out strings.Builder
	for {
		before, rest, opens := strings.Cut(text, "${")
		inner, after, closes := strings.Cut(rest, "}")
		if !opens || !closes {
			return out.String() + text
		}
		name, fallback, _ := strings.Cut(inner, ":-")
		value, defined := v.Lookup(name)
		switch {
		case !defined:
			value, after = "${", rest
		case value == "":
			value = fallback
		}
		out.WriteString(before + value)
		text = after
	}
}

func isIdentifier(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	return name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789") == ""
}

// NamedVariables returns the variables of the environment that the plugin's MCP servers name, sorted.
func (p *Plugin) NamedVariables() []string {
	named := map[string]bool{}
	v := Variables{Getenv: func(name string) string {
		named[name] = true
		return ""
	}}
	for _, s := range p.Servers {
		texts := slices.Concat([]string{s.Command, s.Dir, s.URL, s.Login.ClientID, s.Login.ClientSecret}, s.Args)
		for _, text := range slices.AppendSeq(slices.AppendSeq(texts, maps.Values(s.Env)), maps.Values(s.Headers)) {
			v.Expand(text)
		}
	}
	return slices.Sorted(maps.Keys(named))
}

// NamedHosts returns the hosts of the plugin's remote MCP servers, sorted, with the default for any variable
// in them. A host that only a variable or a setting gives is not among them.
func (p *Plugin) NamedHosts() []string {
	named := map[string]bool{}
	v := Variables{Getenv: func(string) string { return "" }}
	for _, s := range p.Servers {
		if address, err := url.Parse(v.Expand(s.URL)); err == nil && address.Hostname() != "" {
			named[strings.ToLower(address.Hostname())] = true
		}
	}
	return slices.Sorted(maps.Keys(named))
}
