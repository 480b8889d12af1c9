package translate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/support/plain"
)

// Arguments describe what a command takes, from left to right.
type Arguments = wire.List[Argument]

// Argument is one of a command's.
type Argument struct {
	Name     string            `json:"name"`
	Kind     string            `json:"kind"`
	Optional bool              `json:"optional"`
	Choices  wire.List[string] `json:"choices"`
	Hint     string            `json:"hint"`
}

// Usage returns a hint such as "on|off [NOTE]", or what is wrong with the description.
func Usage(args Arguments) (string, error) {
	var words []string
	for _, arg := range args {
		word := strings.ToUpper(arg.Name)
		switch {
		case arg.Name == "":
			return "", fmt.Errorf("argument %d has no name", len(words)+1)
		case !slices.Contains([]string{"text", "choice", "path", "session", "flag"}, arg.Kind):
			return "", fmt.Errorf("the argument %s has the kind %q; use text, choice, path, session or flag", arg.Name, arg.Kind)
		case arg.Kind == "choice" && len(arg.Choices) == 0:
			return "", fmt.Errorf("the argument %s is a choice, so it needs choices", arg.Name)
		case arg.Kind == "choice":
			word = strings.Join(arg.Choices, "|")
		case arg.Kind == "flag":
			word = "on|off"
		}
		word = cmp.Or(arg.Hint, word)
		if arg.Optional || arg.Kind == "flag" {
			word = "[" + word + "]"
		}
		words = append(words, word)
	}
	return strings.Join(words, " "), nil
}

// Parse reads what was typed after a command's name.
func Parse(args Arguments, typed string) (map[string]any, error) {
	values := map[string]any{}
	for _, arg := range args {
		word := strings.TrimSpace(typed)
		typed = ""
		if arg.Kind != "text" {
			if end := strings.IndexFunc(word, unicode.IsSpace); end >= 0 {
				word, typed = word[:end], word[end:]
			}
		}
		switch lower := strings.ToLower(word); {
		case word == "" && (arg.Optional || arg.Kind == "flag"):
		case word == "":
			return nil, fmt.Errorf("%s is missing", arg.Name)
		case arg.Kind == "choice" && !slices.Contains(arg.Choices, word):
			return nil, fmt.Errorf("%s is %q, but must be one of %s", arg.Name, word, strings.Join(arg.Choices, ", "))
		case arg.Kind != "flag":
			values[arg.Name] = word
		case slices.Contains([]string{"true", "yes", "on", "1"}, lower):
			values[arg.Name] = true
		case slices.Contains([]string{"false", "no", "off", "0"}, lower):
			values[arg.Name] = false
		default:
			return nil, fmt.Errorf("%s is %q, but must be on or off", arg.Name, word)
		}
	}
	return values, nil
}

// Choices returns what the first argument may be, if it is a choice.
func Choices(args Arguments) (items []core.Item) {
	if len(args) > 0 && args[0].Kind == "choice" {
		for _, choice := range args[0].Choices {
			items = append(items, core.Item{Label: plain.Line(choice)})
		}
	}
	return items
}
