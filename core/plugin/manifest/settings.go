package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/suggest"
)

// Setting is a value that the user may set under [plugins.NAME].
type Setting struct {
	// Type is "string", "integer", "number", "boolean", "enum" or "list", which is of strings.
	Type        string   `toml:"type" enum:"string,integer,number,boolean,enum,list"`
	Default     any      `toml:"default"`
	Options     []string `toml:"options"`
	Description string   `toml:"description"`
}

func (m *Manifest) checkSettings(*document) *fault {
	for _, name := range slices.Sorted(maps.Keys(m.Settings)) {
		var err error
		switch s := m.Settings[name]; {
		case s.Type == "":
			err = errors.New("has no type; add type = one of string, integer, number, boolean, enum, list")
		case (s.Type == "enum") != (len(s.Options) > 0):
			err = errors.New(`needs both type = "enum" and options = ["a", "b"], or neither`)
		case s.Default != nil:
			s.Default, err = s.accept(s.Default)
			m.Settings[name] = s
		}
		if err != nil {
			return &fault{fmt.Errorf("settings.%s %w", name, err), []any{"settings", name, "default"}}
		}
	}
	return nil
}

// Resolve lays the user's values over the defaults. A value that does not fit is an error, and one
// that the plugin does not declare a warning.
func (m *Manifest) Resolve(user map[string]any) (values map[string]any, warnings []string, err error) {
	values = map[string]any{}
	for name, s := range m.Settings {
		values[name] = s.Default
	}
	names := slices.Sorted(maps.Keys(m.Settings))
	for _, key := range slices.Sorted(maps.Keys(user)) {
		i := slices.Index(names, key)
		if i < 0 {
			i = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, key) })
		}
		if i < 0 {
			warnings = append(warnings, fmt.Sprintf("config.toml: unknown key %q under [plugins.%s]%s", key, m.Name, suggest.Hint(key, names)))
		} else if values[names[i]], err = m.Settings[names[i]].accept(user[key]); err != nil {
			return nil, nil, fmt.Errorf("config.toml: under [plugins.%s], %s %w", m.Name, key, err)
		}
	}
	return values, warnings, nil
}

// accept returns the value as the plugin gets it.
func (s Setting) accept(value any) (any, error) {
	text, isText := value.(string)
	number, isNumber := value.(float64)
	if whole, ok := value.(int64); ok {
		number, isNumber = float64(whole), true
	}
	isNumber = isNumber && !math.IsNaN(number) && !math.IsInf(number, 0)
	var ok bool
	var wanted string
	switch s.Type {
	case "string":
		ok, wanted = isText, "text in quotes"
	case "integer":
		ok, wanted = isNumber && number == math.Trunc(number), "a whole number"
	case "number":
		ok, wanted = isNumber, "a number"
	case "boolean":
		_, ok = value.(bool)
		wanted = "true or false"
	case "list":
		_, ok = texts(value)
		wanted = `a list of text, as in ["a", "b"]`
	case "enum":
		ok, wanted = isText && slices.Contains(s.Options, text), "one of "+strings.Join(s.Options, ", ")
		if i := slices.IndexFunc(s.Options, func(option string) bool { return strings.EqualFold(option, text) }); !ok && isText && i >= 0 {
			return s.Options[i], nil
		}
	}
	if ok {
		return value, nil
	}
	shown, err := json.Marshal(value)
	if err != nil {
		shown = fmt.Append(nil, value)
	}
	return nil, fmt.Errorf("is %.80s, but must be %s", shown, wanted)
}

// texts returns a list of strings as one.
func texts(value any) ([]string, bool) {
	items, ok := value.([]any)
	all := make([]string, len(items))
	for i := 0; ok && i < len(items); i++ {
		all[i], ok = items[i].(string)
	}
	return all, ok
}
