package tomlfile

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"kcode.invalid/kcode.git/core/support/suggest"
)

// Untyped is a value from outside a file, such as an environment variable. It is taken as it is where
// text is expected, and read as a TOML value elsewhere.
type Untyped string

// Unknown is a key that the target has no field for.
type Unknown struct {
	// Key is the dotted path, without list indexes.
	Key string
	// Message is `FILE:LINE: unknown key "KEY" (did you mean …?)`. It is costly, so it is made on demand.
	Message func() string
}

// Decode merges the file into the struct that v points to. Tables merge key by key, and a struct's
// keys ignore case. Beside `toml:"name"`, a field's tag may hold `enum:"a,b"`, `min:"1"` and, for a
// list that is added to and not replaced, `merge:"add"`. A [time.Duration] is written as "30s".
func (f *File) Decode(v any) ([]Unknown, error) {
	d := decoder{file: f, root: reflect.TypeOf(v).Elem()}
	err := d.assign(reflect.ValueOf(v).Elem(), "", f.Root, nil)
	return d.unknown, err
}

type decoder struct {
	file    *File
	root    reflect.Type
	unknown []Unknown
}

func (d *decoder) assign(to reflect.Value, tag reflect.StructTag, value any, path []any) error {
	isDuration := to.Type() == reflect.TypeFor[time.Duration]()
	if text, ok := value.(Untyped); ok {
		value = text.typed(to.Kind() == reflect.String || isDuration)
	}
	wanted := ""
	switch kind := to.Kind(); {
	case kind == reflect.Pointer:
		to.Set(reflect.New(to.Type().Elem()))
		return d.assign(to.Elem(), tag, value, path)
	case kind == reflect.Interface:
		to.Set(reflect.ValueOf(overlay(to.Interface(), value)))
	case kind == reflect.Struct || kind == reflect.Map:
		if table, ok := value.(map[string]any); ok {
			return d.table(to, table, path)
		}
		wanted = fmt.Sprintf("a table, as in [%s]", dotted(path))
	case kind == reflect.Slice:
		if items, ok := list(value); ok {
			return d.list(to, tag, items, path)
		}
		wanted = `a list, as in ["a", "b"]`
		if to.Type().Elem().Kind() == reflect.Struct {
			wanted = fmt.Sprintf("a list of tables, each under [[%s]]", dotted(path))
		}
	case isDuration:
		wanted = setDuration(to, value)
	case kind == reflect.String:
		wanted = setString(to, tag, value)
	case kind == reflect.Bool:
		on, ok := value.(bool)
		to.SetBool(on)
		if !ok {
			wanted = "true or false"
		}
	default:
		wanted = setNumber(to, tag, value)
	}
	if wanted != "" {
		return fmt.Errorf("%s: %s is %s, but must be %s", d.file.Where(path...), dotted(path), describe(value), wanted)
	}
	return nil
}

func (d *decoder) table(to reflect.Value, table map[string]any, path []any) error {
	keys := slices.Sorted(maps.Keys(table))
	if to.Kind() == reflect.Struct {
		return d.fields(to, table, keys, path)
	}
	if to.IsNil() {
		to.Set(reflect.MakeMap(to.Type()))
	}
	for _, key := range keys {
		element := reflect.New(to.Type().Elem()).Elem()
		if old := to.MapIndex(reflect.ValueOf(key)); old.IsValid() {
			element.Set(old)
		}
		if err := d.assign(element, "", table[key], append(slices.Clip(path), key)); err != nil {
			return err
		}
		to.SetMapIndex(reflect.ValueOf(key), element)
	}
	return nil
}

func (d *decoder) fields(to reflect.Value, table map[string]any, keys []string, path []any) error {
	names := keysOf(to.Type())
	seen := make([]string, len(names))
	for _, key := range keys {
		at := append(slices.Clip(path), key)
		i := slices.IndexFunc(names, func(name string) bool { return name != "" && strings.EqualFold(name, key) })
		if i < 0 {
			d.unknown = append(d.unknown, Unknown{dotted(at), func() string {
				return fmt.Sprintf("%s: unknown key %q%s", d.file.Where(at...), dotted(at), cmp.Or(suggest.Hint(key, names), misplaced(d.root, key)))
			}})
			continue
		}
		if seen[i] != "" {
			return fmt.Errorf("%s: %q and %q are the same key; keep one", d.file.Where(at...), seen[i], key)
		}
		seen[i] = key
		if err := d.assign(to.Field(i), to.Type().Field(i).Tag, table[key], at); err != nil {
			return err
		}
	}
	return nil
}

// keysOf returns the key of each field of a struct, or "" where it has none.
func keysOf(t reflect.Type) []string {
	names := make([]string, t.NumField())
	for i := range names {
		names[i], _, _ = strings.Cut(t.Field(i).Tag.Get("toml"), ",")
		names[i] = strings.TrimPrefix(names[i], "-")
	}
	return names
}

// misplaced says where a key belongs, if that is one place: a line added to a file's end lands in its last table.
func misplaced(root reflect.Type, key string) string {
	if root.Kind() != reflect.Struct || key == "" {
		return ""
	}
	is := func(name string) bool { return strings.EqualFold(name, key) }
	var places []string
	for i, name := range keysOf(root) {
		table := root.Field(i).Type
		if is(name) {
			places = append(places, "at the top of the file, before any [table]")
		} else if name != "" && table.Kind() == reflect.Struct && slices.ContainsFunc(keysOf(table), is) {
			places = append(places, "under ["+name+"]")
		}
	}
	if len(places) != 1 {
		return ""
	}
	return "; it belongs " + places[0]
}

func (d *decoder) list(to reflect.Value, tag reflect.StructTag, items []any, path []any) error {
	if to.IsNil() || tag.Get("merge") != "add" {
		to.Set(reflect.MakeSlice(to.Type(), 0, len(items)))
	}
	for i, item := range items {
		element := reflect.New(to.Type().Elem()).Elem()
		if err := d.assign(element, tag, item, append(slices.Clip(path), i)); err != nil {
			return err
		}
		to.Set(reflect.Append(to, element))
	}
	return nil
}

// The set functions return what the value should have been, or "".

func setString(to reflect.Value, tag reflect.StructTag, value any) string {
	text, ok := value.(string)
	enum := tag.Get("enum")
	if enum == "" {
		to.SetString(text)
		if !ok {
			return "text in quotes"
		}
		return ""
	}
	for option := range strings.SplitSeq(enum, ",") {
		if ok && strings.EqualFold(option, strings.TrimSpace(text)) {
			to.SetString(option)
			return ""
		}
	}
	return "one of " + strings.ReplaceAll(strings.Trim(enum, ","), ",", ", ")
}

func setDuration(to reflect.Value, value any) string {
	text, _ := value.(string)
	duration, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if err != nil || duration <= 0 {
		return `a time above zero, such as "500ms", "30s" or "5m"`
	}
	to.SetInt(int64(duration))
	return ""
}

func setNumber(to reflect.Value, tag reflect.StructTag, value any) string {
	whole, isWhole := value.(int64)
	number, isFloat := value.(float64)
	switch {
	case isWhole:
		number = float64(whole)
	case to.CanInt():
		return "a whole number"
	case !isFloat:
		return "a number"
	}
	if least, err := strconv.ParseFloat(tag.Get("min"), 64); err == nil && !(number >= least) {
		return "at least " + tag.Get("min")
	}
	if to.CanInt() {
		to.SetInt(whole)
	} else {
		to.SetFloat(number)
	}
	return ""
}

func (u Untyped) typed(asText bool) any {
	var parsed struct{ V any }
	if _, err := toml.Decode("V = "+string(u), &parsed); asText || err != nil {
		return string(u)
	}
	return parsed.V
}

// overlay merges values that have no declared type.
func overlay(old, value any) any {
	switch value := value.(type) {
	case Untyped:
		return value.typed(false)
	case map[string]any:
		merged := map[string]any{}
		if old, ok := old.(map[string]any); ok {
			maps.Copy(merged, old)
		}
		for key, child := range value {
			merged[key] = overlay(merged[key], child)
		}
		return merged
	}
	return value
}

func dotted(path []any) string {
	var keys []string
	for _, step := range path {
		if key, ok := step.(string); ok {
			keys = append(keys, key)
		}
	}
	return strings.Join(keys, ".")
}

func describe(value any) string {
	switch value := value.(type) {
	case string:
		return strconv.Quote(value)
	case map[string]any:
		return "a table"
	case []any, []map[string]any:
		return "a list"
	}
	return fmt.Sprint(value)
}
