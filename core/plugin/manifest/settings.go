package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"kcode.invalid/kcode.git/core/support/suggest"
)

// Secret is the type of a setting whose value the plugin never sees.
const Secret = "secret"

// maxSecret is far above the longest token, and within what servers take in a header.
const maxSecret = 16 << 10

// Setting is a value that the user may give a plugin.
type Setting struct {
	// Type is "string", "integer", "number", "boolean", "enum", "list" (of strings), "url" or "secret".
	Type        string   `toml:"type" enum:"string,integer,number,boolean,enum,list,url,secret"`
	Default     any      `toml:"default"`
	Options     []string `toml:"options"`
	Description string   `toml:"description"`
	// Required keeps the plugin from loading until the user has given a value.
	Required bool `toml:"required"`
	// Min and Max, if set, bound a number. Only other agents' manifests have them.
	Min, Max *float64 `toml:"-"`
}

func (m *Manifest) checkSettings(*document) *fault {
	for _, name := range slices.Sorted(maps.Keys(m.Settings)) {
		var err error
		switch s := m.Settings[name]; {
		case s.Type == "":
			err = errors.New("has no type; add type = one of string, integer, number, boolean, enum, list, url, secret")
		case (s.Type == "enum") != (len(s.Options) > 0):
			err = errors.New(`needs both type = "enum" and options = ["a", "b"], or neither`)
		case s.Default != nil && s.Type == Secret:
			err = errors.New("is a secret, and so can have no default")
		case s.Default != nil && s.Required:
			err = errors.New("is required, and so can have no default; remove one of the two")
		case s.Default != nil:
			s.Default, err = s.Accept(s.Default)
			m.Settings[name] = s
		}
		if err != nil {
			return &fault{fmt.Errorf("settings.%s %w", name, err), []any{"settings", name, "default"}}
		}
	}
	return nil
}

// ShellName returns a plugin's or a setting's name as a variable has it: in capitals, with _ for -.
func ShellName(name string) string { return strings.ToUpper(strings.ReplaceAll(name, "-", "_")) }

// Variable returns the name of the environment variable that gives a plugin's setting.
func Variable(plugin, setting string) string {
	return "KCODE_PLUGINS__" + ShellName(plugin) + "__" + ShellName(setting)
}

// FindSetting returns the declared name that key stands for. Letter case, and - against _, make no difference.
func (m *Manifest) FindSetting(key string) (name string, ok bool) {
	if _, ok := m.Settings[key]; ok {
		return key, true
	}
	for _, name := range slices.Sorted(maps.Keys(m.Settings)) {
		if ShellName(name) == ShellName(key) {
			return name, true
		}
	}
	return "", false
}

// SettingHint returns what follows "unknown key" in a message, which may be nothing.
func (m *Manifest) SettingHint(key string) string {
	return suggest.Hint(key, slices.Sorted(maps.Keys(m.Settings)))
}

// Parse is [Setting.Accept] for text from a variable, an argument or a prompt, which has no type of its own.
// A list is written as in TOML, or with commas between its items.
func (s Setting) Parse(text string) (any, error) {
	word := strings.TrimSpace(text)
	var value any = text
	switch s.Type {
	case "integer", "number":
		if whole, err := strconv.ParseInt(word, 10, 64); err == nil {
			value = whole
		} else if number, err := strconv.ParseFloat(word, 64); err == nil {
			value = number
		}
	case "boolean":
		switch strings.ToLower(word) {
		case "true", "yes", "on", "1":
			value = true
		case "false", "no", "off", "0":
			value = false
		}
	case "list":
		value = parseList(word)
	case "enum":
		value = word
	}
	return s.Accept(value)
}

// parseList returns the text itself if it is a malformed list.
func parseList(text string) any {
	if strings.HasPrefix(text, "[") {
		var parsed struct{ List any }
		if _, err := toml.Decode("List = "+text, &parsed); err != nil {
			return text
		}
		return parsed.List
	}
	items := []any{}
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Accept checks a value of the user's, and returns it in the form that it is used in. Its error is a
// clause that follows the setting's name, and never shows a secret.
func (s Setting) Accept(value any) (any, error) {
	text, isText := value.(string)
	number, isNumber := value.(float64)
	if whole, ok := value.(int64); ok {
		number, isNumber = float64(whole), true
	}
	isNumber = isNumber && !math.IsNaN(number) && !math.IsInf(number, 0)
	var ok bool
	var wanted string
	switch s.Type {
	case Secret:
		return acceptSecret(text)
	case "string":
		ok, wanted = isText, "text in quotes"
	case "url":
		if address, err := parseAddress(text); err == nil {
			return strings.TrimSuffix(address.String(), "/"), nil
		}
		wanted = `a web address, as in "https://example.com"`
	case "integer":
		ok, wanted = isNumber && number == math.Trunc(number), "a whole number"
	case "number":
		ok, wanted = isNumber, "a number"
		if ok && s.Min != nil && number < *s.Min {
			ok, wanted = false, fmt.Sprint("at least ", *s.Min)
		} else if ok && s.Max != nil && number > *s.Max {
			ok, wanted = false, fmt.Sprint("at most ", *s.Max)
		}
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

// acceptSecret drops the space and the line end that come with a secret which is pasted or piped.
func acceptSecret(text string) (any, error) {
	switch text = strings.TrimSpace(text); {
	case text == "":
		return nil, errors.New("must be some text")
	case len(text) > maxSecret:
		return nil, fmt.Errorf("is past the limit of %d KB", maxSecret>>10)
	case strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == 0x7f }):
		return nil, errors.New("must be one line, with no control characters")
	}
	return text, nil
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
