package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/tomledit"
	"kcode.invalid/kcode.git/core/support/suggest"
)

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
