// Package theme reads colour themes and paints styled lines with them.
package theme

import (
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/support/suggest"
	"kcode.invalid/kcode.git/core/support/textfile"
	"kcode.invalid/kcode.git/tui/internal/ron"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

const (
	// Default is the theme that follows the terminal's own light or dark look.
	Default = "wingman"
	// Terminal is the theme made of the terminal's own 16 colours.
	Terminal = "terminal"

	version = 1
	maxSize = 1 << 20
)

//go:embed bundled/*.ron
var bundled embed.FS

// Bundled returns the names of the themes that are always there.
func Bundled() []string {
	return []string{Default, "wingman-dark", "wingman-light", "wingman-high-contrast", Terminal}
}

// Names lists the bundled themes, then the installed ones.
func Names(installed []core.Theme) []string {
	names := Bundled()
	for _, t := range installed {
		if !slices.Contains(names, t.Name) {
			names = append(names, t.Name)
		}
	}
	return names
}

// Theme gives each token a colour for a dark and for a light look. Zero is the terminal's default colour.
type Theme struct {
	Name string
	// Warnings describe what the files hold that means nothing here.
	Warnings []string
	// appearance is "dark" or "light" for a theme with one look, else "auto".
	appearance  string
	dark, light [styled.Tokens]styled.Color
}

// Load reads the named theme and those that it extends. An installed theme hides a bundled one of the same
// name, and may extend it. A fault in a file is reported as FILE:LINE.
func Load(name string, installed []core.Theme) (*Theme, error) {
	t := &Theme{Name: name}
	if err := t.load(name, installed, nil); err != nil {
		return nil, err
	}
	return t, nil
}

func (t *Theme) load(name string, installed []core.Theme, chain []string) error {
	path, data, err := read(name, installed, chain)
	if err != nil {
		return err
	}
	doc, err := ron.Parse(string(data))
	if err == nil {
		err = t.apply(doc, path, func(base string) error { return t.load(base, installed, append(chain, name)) })
	}
	if err != nil {
		return fmt.Errorf("%s:%w", path, err)
	}
	return nil
}

// read finds a theme's file. chain holds the themes that are being read, which cannot be extended.
func read(name string, installed []core.Theme, chain []string) (path string, data []byte, err error) {
	same := func(other string) bool { return strings.EqualFold(other, name) }
	open := slices.ContainsFunc(chain, same)
	if i := slices.IndexFunc(installed, func(t core.Theme) bool { return same(t.Name) }); i >= 0 && !open {
		path = installed[i].Path
		data, err = textfile.Read(path, maxSize)
		return path, data, err
	}
	path = "bundled/" + strings.ToLower(name) + ".ron"
	if data, err = bundled.ReadFile(path); err == nil {
		return path, data, nil
	}
	if open {
		return "", nil, fmt.Errorf("themes extend each other in a circle: %s", strings.Join(append(chain, name), " → "))
	}
	return "", nil, &UnknownError{name, Names(installed)}
}

// UnknownError says that no theme has a name.
type UnknownError struct {
	Name  string
	Known []string
}

func (e *UnknownError) Error() string {
	return fmt.Sprintf("no theme is called %q; choose from %s", e.Name, strings.Join(e.Known, ", "))
}

func field(v ron.Value, key string) (ron.Value, bool) {
	i := slices.IndexFunc(v.Items, func(item ron.Value) bool { return strings.EqualFold(item.Key, key) })
	if i < 0 {
		return ron.Value{}, false
	}
	return v.Items[i], true
}

func (t *Theme) apply(doc ron.Value, path string, extend func(name string) error) error {
	if doc.Kind != ron.Map {
		return doc.Errorf(`a theme looks like (extends: "wingman-dark", colors: (accent: "#ff8800"))`)
	}
	if v, ok := field(doc, "version"); ok && v.Text != fmt.Sprint(version) {
		return v.Errorf("this theme has format version %s, and this kcode reads version %d; upgrade kcode", v.Text, version)
	}
	base, ok := field(doc, "extends")
	if !ok && !strings.HasPrefix(path, "bundled/") {
		base, ok = ron.Value{Line: doc.Line, Text: Default}, true
	}
	if ok {
		if err := extend(base.Text); err != nil {
			return base.Errorf("extends: %v", err)
		}
	}
	var faults []error
	for _, v := range doc.Items {
		switch strings.ToLower(v.Key) {
		case "colors":
			faults = append(faults, t.setColors(v, path))
		case "version", "extends", "appearance", "name", "description", "type_scale": // a terminal has one type size
		default:
			t.warn(path, v.Errorf("unknown key %q; a theme has extends, appearance and colors", v.Key))
		}
	}
	if v, ok := field(doc, "appearance"); ok {
		if t.appearance = strings.ToLower(v.Text); !slices.Contains([]string{"auto", "dark", "light"}, t.appearance) {
			faults = append(faults, v.Errorf(`appearance is %q; use "auto", "dark" or "light"`, v.Text))
		}
	}
	return errors.Join(faults...)
}

func (t *Theme) warn(path string, err error) { t.Warnings = append(t.Warnings, path+":"+err.Error()) }

func (t *Theme) setColors(colors ron.Value, path string) error {
	if colors.Kind != ron.Map {
		return colors.Errorf(`colors holds tokens, such as (accent: "#ff8800")`)
	}
	for _, v := range colors.Items {
		token := slices.Index(styled.TokenNames[:], strings.ToLower(v.Key))
		if token < 1 {
			hint := suggest.Hint(v.Key, styled.TokenNames[1:])
			t.warn(path, v.Errorf("unknown token %q%s; docs/themes.md lists them", v.Key, hint))
			continue
		}
		leaves := v.Items
		if v.Kind != ron.Map {
			leaves = []ron.Value{v, v}
			leaves[0].Key, leaves[1].Key = "dark", "light"
		} else if len(leaves) == 2 && styled.Color(token) == styled.Background {
			t.appearance = "auto" // a theme with two backgrounds has two looks
		}
		for _, leaf := range leaves {
			color, ok := styled.ParseColor(leaf.Text)
			if !ok && !strings.EqualFold(leaf.Text, "default") {
				return leaf.Errorf(`%s: %q is no colour; write "#rrggbb", a name such as "cyan", or "default"`, v.Key, leaf.Text)
			}
			switch strings.ToLower(leaf.Key) {
			case "dark":
				t.dark[token] = color
			case "light":
				t.light[token] = color
			default:
				return leaf.Errorf("%s has the leaf %q; use dark or light", v.Key, leaf.Key)
			}
		}
	}
	return nil
}
