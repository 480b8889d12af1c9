package config

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/internal/rewrite"
	"kcode.invalid/kcode.git/core/internal/tomledit"
	"kcode.invalid/kcode.git/core/internal/tomlfile"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/support/suggest"
	"kcode.invalid/kcode.git/core/support/textfile"
)

// UserFile returns the path of the user's settings. It is for kcode's own modules, and may change in any release.
func UserFile(p *project.Project) string { return filepath.Join(p.Home, "config.toml") }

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
	return EditFile(ctx, file, func(document string) (string, error) {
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

// EditFile replaces the text of a settings file, which may be a link or missing, while no other kcode can.
// It is for kcode's own modules, and may change in any release.
func EditFile(ctx context.Context, file string, edit func(text string) (string, error)) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	if resolved, err := filepath.EvalSymlinks(file); err == nil {
		file = resolved
	}
	folder, err := os.OpenRoot(filepath.Dir(file))
	if err != nil {
		return err
	}
	defer folder.Close()
	open, err := rewrite.Open(ctx, folder, filepath.Base(file), tomlfile.MaxSize)
	if errors.Is(err, fs.ErrNotExist) {
		text, err := edit("")
		if err != nil {
			return err
		}
		return rewrite.Create(folder, filepath.Base(file), []byte(text), 0o600)
	}
	if err != nil {
		return fmt.Errorf("cannot change %s: %w", file, err)
	}
	defer open.Close()
	before, err := textfile.Decode(file, open.Content())
	if err != nil {
		return err
	}
	text, err := edit(string(before))
	if err != nil {
		return err
	}
	if bytes.HasPrefix(open.Content(), []byte(textfile.BOM)) {
		text = textfile.BOM + text
	}
	return open.Save([]byte(text))
}

// findKey splits a dotted key, and returns the type of its value. The name of a model or a server may hold
// dots without quotes, as in models.ollama/qwen2.5.context_window.
func findKey(key string) (path []string, kind reflect.Type, err error) {
	rest, err := tomledit.ParseKey(key)
	quoted := err == nil && strings.ContainsAny(key, `"'`)
	if !quoted {
		rest = strings.Split(key, ".")
	}
	kind = reflect.TypeFor[Config]()
	for len(rest) > 0 {
		name, n := rest[0], 1
		switch kind.Kind() {
		case reflect.Struct:
			field, names := fieldFor(kind, name)
			if field == nil {
				return nil, nil, fmt.Errorf("%q is an unknown key%s; `kcode config defaults` lists the keys", key, suggest.Hint(name, names))
			}
			name, kind = strings.ToLower(name), field.Type
		case reflect.Map:
			kind = kind.Elem()
			if kind.Kind() == reflect.Struct && !quoted {
				n = max(1+slices.IndexFunc(rest[1:], func(next string) bool { field, _ := fieldFor(kind, next); return field != nil }), 1)
				name = strings.Join(rest[:n], ".")
			}
		case reflect.Interface:
		default:
			return nil, nil, fmt.Errorf("%q is an unknown key: %s is no table", key, strings.Join(path, "."))
		}
		if name == "" {
			return nil, nil, fmt.Errorf("the key %q has an empty part", key)
		}
		if kind.Kind() == reflect.Pointer {
			kind = kind.Elem()
		}
		path, rest = append(path, name), rest[n:]
	}
	if kind.Kind() == reflect.Struct {
		return nil, nil, fmt.Errorf("%s is a table; name one of its keys", key)
	}
	return path, kind, nil
}

// fieldFor returns the field of a struct that has a key, or else nil and the keys that there are.
func fieldFor(kind reflect.Type, name string) (_ *reflect.StructField, names []string) {
	for field := range kind.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
		if key == "" || key == "-" {
			continue
		}
		if strings.EqualFold(key, name) {
			return &field, nil
		}
		names = append(names, key)
	}
	return nil, names
}

// Key is a setting that holds one value. It is for kcode's own modules, and may change in any release.
type Key struct {
	Name, Help string
	// Choices lists the values that it may take, if they are few.
	Choices []string
}

// Keys returns the settings that hold one value, in the order of [DefaultsText]. It leaves out the keymap.
// It is for kcode's own modules, and may change in any release.
func Keys() (keys []Key) {
	table, help := "", ""
	for line := range strings.Lines(DefaultsText()) {
		line = strings.TrimSpace(line)
		name, _, assigns := strings.Cut(line, " = ")
		switch {
		case strings.HasPrefix(line, "#"):
			help += strings.TrimPrefix(line, "#")
			continue
		case strings.HasPrefix(line, "["):
			table = strings.Trim(line, "[]") + "."
		case assigns:
			if key, ok := describeKey(table+name, strings.TrimSpace(help)); ok {
				keys = append(keys, key)
			}
		}
		help = ""
	}
	return keys
}

func describeKey(name, help string) (key Key, ok bool) {
	field := &reflect.StructField{Type: reflect.TypeFor[Config]()}
	for part := range strings.SplitSeq(name, ".") {
		if field.Type.Kind() != reflect.Struct {
			return Key{}, false
		}
		if field, _ = fieldFor(field.Type, part); field == nil {
			return Key{}, false
		}
	}
	key = Key{Name: name, Help: help}
	if enum := field.Tag.Get("enum"); enum != "" {
		key.Choices = strings.Split(enum, ",")
	} else if field.Type.Kind() == reflect.Bool {
		key.Choices = []string{"true", "false"}
	}
	return key, field.Type.Kind() != reflect.Slice && field.Type.Kind() != reflect.Map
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
