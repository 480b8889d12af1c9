package config

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/internal/tomlfile"
	"kcode.invalid/kcode.git/core/project"
)

//go:embed defaults/*.toml
var defaults embed.FS

// DefaultsText returns every setting at its default, as TOML with comments.
// It is for kcode's own modules, and may change in any release.
func DefaultsText() string {
	names, _ := fs.Glob(defaults, "defaults/*.toml")
	parts := make([]string, len(names))
	for i, name := range names {
		text, _ := defaults.ReadFile(name)
		parts[i] = string(text)
	}
	return strings.Join(parts, "\n")
}

// Defaults returns the lowest layer alone, for a program that reads no files.
func Defaults() *Config {
	var l loader
	file, err := tomlfile.Parse("defaults", []byte(DefaultsText()))
	if err == nil {
		err = l.add(file)
	}
	if err != nil {
		panic(err) // the embedded text is broken, which every test would show
	}
	return &l.config
}

// Options are the three highest layers, lowest first. It is for kcode's own modules, and may change in any release.
type Options struct {
	// File is a further file, which must exist.
	File string
	// Environ is searched for KCODE_* variables, in which a double underscore descends into a table.
	Environ []string
	// Flags are set from the command line.
	Flags []Flag
}

// Flag sets one key. It is for kcode's own modules, and may change in any release.
type Flag struct {
	// Name, such as "--model", is for messages.
	Name string
	// Key is dotted, such as "permissions.mode".
	Key, Value string
}

// Warning is a key that was read but is not used. It is for kcode's own modules, and may change in any release.
type Warning struct {
	Message string
	// NoEffect marks a known key that only a graphical window could honour. The others are mistakes.
	NoEffect bool
}

// Load merges the defaults, the user's file, the project's and opts. Of an untrusted project's file it
// takes the deny and ask rules alone. An error names the file and line, and says what would be right.
// It is for kcode's own modules, and may change in any release.
func Load(p *project.Project, opts *Options) (*Config, []Warning, error) {
	if opts == nil {
		opts = &Options{}
	}
	files, err := layers(p, opts)
	if err != nil {
		return nil, nil, err
	}
	l := loader{config: *Defaults()}
	for _, file := range files {
		if err := l.add(file); err != nil {
			return nil, nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.config.LSP)) {
		if err := l.config.LSP[name].Check(); err != nil {
			l.warnings = append(l.warnings, Warning{Message: fmt.Sprintf("[lsp.%s] is passed over: %v", name, err)})
		}
	}
	return &l.config, l.warnings, nil
}

func layers(p *project.Project, opts *Options) ([]*tomlfile.File, error) {
	var files []*tomlfile.File
	for _, path := range Files(p) {
		isProjects := path != UserFile(p)
		// In a clone it may be a link to the terminal or to standard input, which would never end.
		if info, err := os.Stat(path); err == nil && isProjects && !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is not a regular file; remove it", path)
		}
		file, err := tomlfile.Read(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if isProjects && !p.Trusted() {
			keepRestrictions(file.Root)
		}
		files = append(files, file)
	}
	if opts.File != "" {
		file, err := tomlfile.Read(opts.File)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("the settings file %s: %w", opts.File, fs.ErrNotExist)
		}
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	for _, variable := range opts.Environ {
		name, value, _ := strings.Cut(variable, "=")
		if key, ok := strings.CutPrefix(name, "KCODE_"); ok && value != "" && name != project.HomeVariable {
			files = append(files, single(name, strings.Split(strings.ToLower(key), "__"), value))
		}
	}
	for _, flag := range opts.Flags {
		files = append(files, single(flag.Name, strings.Split(flag.Key, "."), flag.Value))
	}
	return files, nil
}

// MayHoldSecret reports whether a variable gives a plugin's settings, or the headers or the query of requests.
// It is for kcode's own modules, and may change in any release.
func MayHoldSecret(variable string) bool {
	key, isSetting := strings.CutPrefix(strings.ToLower(variable), "kcode_")
	path := strings.Split(key, "__")
	return isSetting && (path[0] == "plugins" || slices.Contains(path, "headers") || slices.Contains(path, "query"))
}

// keepRestrictions removes all but the rules that can only make kcode do less.
func keepRestrictions(root map[string]any) {
	maps.DeleteFunc(root, func(key string, _ any) bool { return !strings.EqualFold(key, "permissions") })
	for _, child := range root {
		table, _ := child.(map[string]any)
		maps.DeleteFunc(table, func(key string, _ any) bool { return !strings.EqualFold(key, "deny") && !strings.EqualFold(key, "ask") })
	}
}

// single returns a layer that holds one value.
func single(name string, path []string, text string) *tomlfile.File {
	var value any = tomlfile.Untyped(text)
	for _, key := range slices.Backward(path[1:]) {
		value = map[string]any{key: value}
	}
	return &tomlfile.File{Name: name, Root: map[string]any{path[0]: value}}
}

type loader struct {
	config   Config
	warnings []Warning
}

func (l *loader) add(file *tomlfile.File) error {
	c := &l.config
	hooks, before := len(c.Hooks), c.Permissions
	unknown, err := file.Decode(c)
	if err != nil {
		return err
	}
	for _, u := range unknown {
		if graphical(u.Key) {
			l.noEffect(file, u.Key)
		} else {
			l.warnings = append(l.warnings, Warning{Message: u.Message()})
		}
	}
	for _, action := range slices.Sorted(maps.Keys(c.Keymap)) {
		if graphical(action) {
			l.noEffect(file, "keymap."+action)
			delete(c.Keymap, action)
		}
	}
	for i := range c.Hooks[hooks:] {
		c.Hooks[hooks+i].File = file.Name
		c.Hooks[hooks+i].Where = func(key string) string { return file.Where("hooks", i, key) }
	}
	return errors.Join(
		checkRules(file, "allow", c.Permissions.Allow[len(before.Allow):]),
		checkRules(file, "ask", c.Permissions.Ask[len(before.Ask):]),
		checkRules(file, "deny", c.Permissions.Deny[len(before.Deny):]),
	)
}

func (l *loader) noEffect(file *tomlfile.File, key string) {
	l.warnings = append(l.warnings, Warning{fmt.Sprintf("%s: %s has no effect in a terminal", file.Name, key), true})
}

func graphical(key string) bool {
	last := strings.ToLower(key[strings.LastIndexByte(key, '.')+1:])
	return strings.HasPrefix(last, "text_size_") || slices.Contains([]string{"ui_scale", "shader", "approach", "type_scale"}, last)
}

func checkRules(file *tomlfile.File, key string, rules []string) error {
	if _, err := access.ParseRules(rules); err != nil {
		return fmt.Errorf("%s: %w", file.Where("permissions", key), err)
	}
	return nil
}
