package config

import (
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/internal/tomledit"
	"kcode.invalid/kcode.git/core/internal/tomlfile"
	"kcode.invalid/kcode.git/core/project"
)

// UserFile returns the path of the user's settings. It is for kcode's own modules, and may change in any release.
func UserFile(p *project.Project) string { return filepath.Join(p.Home, "config.toml") }

// Files returns the paths of the user's settings and then of the project's, unless those are the same. Either may be missing.
// It is for kcode's own modules, and may change in any release.
func Files(p *project.Project) []string {
	if p.AtHome() {
		return []string{UserFile(p)}
	}
	return slices.Compact([]string{UserFile(p), filepath.Join(p.Root, ".kcode", "config.toml")})
}

// Set gives a dotted key a value in a settings file, which it makes if need be. Comments and all else stay.
// The value is read as a KCODE_* variable's is: as it stands where text is expected, and else as TOML.
// A key or a value that would not load changes nothing. It is for kcode's own modules, and may change in any release.
func Set(ctx context.Context, file, key, text string) error {
	path, kind, err := findKey(key)
	if err != nil {
		return err
	}
	var value any = text
	if kind.Kind() != reflect.String && kind != reflect.TypeFor[time.Duration]() {
		if parsed, err := tomlfile.Parse(key, []byte("v = "+text)); err == nil && len(parsed.Root) == 1 {
			value = parsed.Root["v"]
		}
	}
	return setValue(ctx, file, path, func(any) any { return value })
}

// SetList is [Set] for a list of texts, which change makes from the one in the file.
// It is for kcode's own modules, and may change in any release.
func SetList(ctx context.Context, file, key string, change func([]string) []string) error {
	path, _, err := findKey(key)
	if err != nil {
		return err
	}
	return setValue(ctx, file, path, func(old any) any {
		var texts []string
		items, _ := old.([]any)
		for _, item := range items {
			texts = append(texts, fmt.Sprint(item))
		}
		items = []any{}
		for _, text := range change(texts) {
			items = append(items, text)
		}
		return items
	})
}

func setValue(ctx context.Context, file string, path []string, change func(old any) any) error {
	return tomlfile.Edit(ctx, file, func(document string) (string, error) {
		before, err := tomlfile.Parse(file, []byte(document))
		if err != nil {
			return "", err
		}
		value := change(tomledit.Get(before.Root, path))
		// The value is checked alone, so that a fault elsewhere in the file can be mended key by key.
		alone := value
		for _, name := range slices.Backward(path) {
			alone = map[string]any{name: alone}
		}
		if err := check(&tomlfile.File{Name: "not saved", Root: alone.(map[string]any)}); err != nil {
			return "", err
		}
		edited, err := tomledit.Set(document, path, value)
		if err != nil {
			return "", fmt.Errorf("%s: %w", file, err)
		}
		return edited, nil
	})
}

func check(file *tomlfile.File) error {
	l := loader{config: *Defaults()}
	return l.add(file)
}

// CheckText says what would keep the text of a settings file from loading.
// It is for kcode's own modules, and may change in any release.
func CheckText(name, text string) error {
	file, err := tomlfile.Parse(name, []byte(text))
	if err != nil {
		return err
	}
	return check(file)
}

// Overridden returns a sentence that says so if c does not have the value which a file gives a key, and otherwise "".
// It is for kcode's own modules, and may change in any release.
func (c *Config) Overridden(file, key string) string {
	read, err := tomlfile.Read(file)
	l := loader{config: *Defaults()}
	if err != nil || l.add(read) != nil {
		return ""
	}
	written, _ := l.config.Get(key)
	now, _ := c.Get(key)
	if written == now || strings.HasPrefix(now, "[") { // lists add up
		return ""
	}
	return fmt.Sprintf("Here it is still %q, since the project's settings, a variable or a flag set it too.", now)
}
