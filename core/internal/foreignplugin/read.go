package foreignplugin

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/plugin/foreign"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/support/textfile"
)

// declaration is a manifest, or a marketplace's entry. Keys that it does not have are ignored.
type declaration struct {
	file        string
	Schema      string `json:"$schema"`
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description"`
	// Strict is an entry's. If it is false, the entry is the whole definition.
	Strict *bool `json:"strict"`
	// OnlySkills is set by an install, where the entry's skills are the complete list.
	OnlySkills bool `json:"onlySkills"`

	Skills       json.RawMessage `json:"skills"`
	Commands     json.RawMessage `json:"commands"`
	Agents       json.RawMessage `json:"agents"`
	OutputStyles json.RawMessage `json:"outputStyles"`
	Hooks        json.RawMessage `json:"hooks"`
	MCPServers   json.RawMessage `json:"mcpServers"`
	LSPServers   json.RawMessage `json:"lspServers"`

	UserConfig map[string]userOption `json:"userConfig"`

	Dependencies    []json.RawMessage `json:"dependencies"`
	Workflows       any               `json:"workflows"`
	Channels        any               `json:"channels"`
	Apps            any               `json:"apps"`
	ContextFileName any               `json:"contextFileName"`
	ExcludeTools    any               `json:"excludeTools"`
}

type reader struct {
	Plugin
	*folder
	// declared has the manifest and then the entry, of those that there are.
	declared []*declaration
}

// Read reads the plugin in dir. No path or link in it may lead out of dir. A server that is not well
// formed is left out and named in [Plugin.Unsupported]; any other fault is an error.
func Read(dir string) (*Plugin, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	f, err := openFolder(dir)
	if err != nil {
		return nil, err
	}
	defer f.root.Close()
	r := &reader{folder: f, Plugin: Plugin{
		Format: foreign.Claude, Root: dir, Entries: f.entries, Files: map[string][]byte{}, Settings: map[string]manifest.Setting{},
		Servers: map[string]Server{}, LanguageServers: map[string]config.LanguageServer{},
	}}
	for _, step := range []func() error{
		r.readDeclarations, r.readIdentity, r.readContent, r.readHooks, r.parseHooks, r.readServers, r.readLanguageServers, r.readSettings,
	} {
		if err := step(); err != nil {
			return nil, fmt.Errorf("%s%c%w", dir, filepath.Separator, err)
		}
	}
	if r.has("bin") && r.Format == foreign.Claude {
		r.Bin = filepath.Join(dir, "bin")
	}
	r.noteUnsupported()
	return &r.Plugin, nil
}

func (r *reader) unsupported(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.Unsupported, text) {
		r.Unsupported = append(r.Unsupported, text)
	}
}

// missed is [reader.unsupported] for what belongs in [Plugin.Missed].
func (r *reader) missed(format string, args ...any) {
	before := len(r.Unsupported)
	r.unsupported(format, args...)
	r.Missed = append(r.Missed, r.Unsupported[before:]...)
}

// readFile returns a file's text. Its error, like each of the reader's, starts with the file's name.
func (r *reader) readFile(name string) ([]byte, error) {
	data, err := r.read(name)
	if err != nil {
		return nil, err
	}
	r.Files[name] = data
	return textfile.Decode(name, data)
}

func (r *reader) readDeclaration(name string) (*declaration, error) {
	text, err := r.readFile(name)
	if err != nil {
		return nil, err
	}
	d := &declaration{file: name}
	return d, foreign.Decode(name, text, d)
}

func (r *reader) readDeclarations() error {
	for _, m := range foreign.ManifestFiles() {
		if !r.exists(m.Path) {
			continue
		}
		d, err := r.readDeclaration(m.Path)
		if err != nil {
			return err
		}
		if d.Name == "" {
			return fmt.Errorf(`%s: the name is missing; add "name": "my-plugin"`, m.Path)
		}
		r.Format, r.declared = m.Format, []*declaration{d}
		// Other tools keep a manifest like Claude Code's at the root.
		if m.Format == foreign.AgentPlugins && !strings.HasPrefix(d.Schema, "https://agent-plugins.org/") {
			r.Format = foreign.Claude
		}
		break
	}
	if !r.exists(foreign.EntryFile) {
		return nil
	}
	entry, err := r.readDeclaration(foreign.EntryFile)
	if err != nil {
		return err
	}
	if entry.Strict != nil && !*entry.Strict && len(r.declared) > 0 && r.declared[0].namesParts() {
		return fmt.Errorf(`%s names parts of the plugin, but its marketplace's entry has "strict": false; only one may`, r.declared[0].file)
	}
	r.declared = append(r.declared, entry)
	return nil
}

func (d *declaration) namesParts() bool {
	return len(d.Skills)+len(d.Commands)+len(d.Agents)+len(d.OutputStyles)+len(d.Hooks)+len(d.MCPServers)+len(d.LSPServers) > 0
}

func (r *reader) readIdentity() error {
	where := "."
	for _, d := range slices.Backward(r.declared) {
		if d.Name != "" {
			r.Name, where = d.Name, d.file
		}
		r.Version, r.Description = cmp.Or(d.Version, r.Version), cmp.Or(d.Description, r.Description)
	}
	r.Name = foreign.Name(cmp.Or(r.Name, filepath.Base(r.Root)))
	if err := manifest.CheckName(r.Name); err != nil {
		return fmt.Errorf("%s: %w", where, err)
	}
	r.Version = strings.TrimSpace(r.Version)
	if semver.IsValid(r.Version) {
		r.Version = r.Version[len("v"):]
	}
	if !IsVersion(r.Version) {
		return fmt.Errorf("%s: the version %.80q must be up to 64 letters, digits and signs in ASCII", where, r.Version)
	}
	return nil
}

// local returns a path that a declaration gives as a clean slash path from the root.
func (d *declaration) local(key, given string) (string, error) {
	name := path.Clean(strings.TrimPrefix(strings.ReplaceAll(given, `\`, "/"), "${CLAUDE_PLUGIN_ROOT}/"))
	if !fs.ValidPath(name) || !filepath.IsLocal(name) {
		return "", fmt.Errorf("%s: %s has the path %.200q, which leaves the plugin's folder; start it with ./", d.file, key, given)
	}
	return name, nil
}

// items returns those of a list, or else the value itself.
func items(value json.RawMessage) []json.RawMessage {
	var list []json.RawMessage
	if len(value) == 0 || json.Unmarshal(value, &list) == nil {
		return list
	}
	return []json.RawMessage{value}
}

// paths returns the existing paths that the declarations give under a key, and whether any gives the key.
func (r *reader) paths(key string, of func(*declaration) json.RawMessage) (names []string, given bool, err error) {
	for _, d := range r.declared {
		for _, item := range items(of(d)) {
			var text string
			if json.Unmarshal(item, &text) != nil {
				return nil, false, fmt.Errorf("%s: %s must be a path or a list of paths", d.file, key)
			}
			name, err := d.local(key, text)
			if err != nil {
				return nil, false, err
			}
			given = true
			if !r.has(name) {
				r.missed("%s names %.200q under %s, which is not in the plugin", d.file, text, key)
			} else if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names, given, nil
}

func (r *reader) readContent() error {
	onlySkills := slices.ContainsFunc(r.declared, func(d *declaration) bool { return d.OnlySkills })
	for _, part := range []struct {
		key, folder string
		into        *[]string
		of          func(*declaration) json.RawMessage
	}{
		{"skills", "skills", &r.Skills, func(d *declaration) json.RawMessage { return d.Skills }},
		{"commands", "commands", &r.Commands, func(d *declaration) json.RawMessage { return d.Commands }},
		{"agents", "agents", &r.Agents, func(d *declaration) json.RawMessage { return d.Agents }},
		{"outputStyles", "output-styles", &r.Styles, func(d *declaration) json.RawMessage { return d.OutputStyles }},
	} {
		names, given, err := r.paths(part.key, part.of)
		if err != nil {
			return err
		}
		adds := part.key == "skills" && !onlySkills
		if (!given || adds) && r.has(part.folder) && !slices.Contains(names, part.folder) {
			names = slices.Insert(names, 0, part.folder)
		}
		*part.into = names
	}
	if len(r.Skills) == 0 && r.has("SKILL.md") {
		r.Skills = []string{"."}
	}
	return nil
}

// object is a JSON object that stands in a declaration, or fills a file.
type object struct {
	file    string
	members map[string]json.RawMessage
}

// objects returns those of the usual files that exist, and then what the declarations give under a key: paths,
// or objects themselves. Each may be wrapped in another that has only that key of interest.
func (r *reader) objects(key string, usual []string, of func(*declaration) json.RawMessage) (found []object, err error) {
	add := func(file string, text []byte) error {
		o := object{file: file}
		if err := foreign.Decode(file, text, &o.members); err != nil {
			return err
		}
		if inner, wrapped := o.members[key]; wrapped {
			o.members = nil
			if json.Unmarshal(inner, &o.members) != nil {
				return fmt.Errorf("%s: %s must be an object", file, key)
			}
		}
		delete(o.members, "$schema")
		found = append(found, o)
		return nil
	}
	files := slices.DeleteFunc(usual, func(name string) bool { return !r.exists(name) })
	for _, d := range r.declared {
		for _, item := range items(of(d)) {
			var name string
			if bytes.HasPrefix(item, []byte("{")) {
				err = add(d.file, item)
			} else if json.Unmarshal(item, &name) != nil {
				err = fmt.Errorf("%s: %s must be a path, a list of paths or an object", d.file, key)
			} else if name, err = d.local(key, name); err == nil && !r.exists(name) {
				r.missed("%s names %.200q under %s, which is not in the plugin", d.file, name, key)
			} else if err == nil && !slices.Contains(files, name) {
				files = append(files, name)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	for _, name := range files {
		text, err := r.readFile(name)
		if err == nil && len(bytes.TrimSpace(text)) > 0 {
			err = add(name, text)
		}
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (r *reader) readHooks() error {
	usual := map[foreign.Format][]string{foreign.Claude: {"hooks/hooks.json"}, foreign.Codex: {"hooks/hooks.json", "hooks.json"}}[r.Format]
	found, err := r.objects("hooks", usual, func(d *declaration) json.RawMessage { return d.Hooks })
	for _, o := range found {
		delete(o.members, "description")
		if len(o.members) > 0 {
			r.Hooks = append(r.Hooks, Hooks{o.file, o.members})
		}
	}
	return err
}

func (r *reader) noteUnsupported() {
	for _, part := range []struct {
		what, path string
		of         func(*declaration) any
		mayGuard   bool
	}{
		{"its workflows", "workflows", func(d *declaration) any { return d.Workflows }, false},
		{"its channels, by which a server starts turns", "", func(d *declaration) any { return d.Channels }, false},
		{"its apps, which are connectors of Codex's own service", ".app.json", func(d *declaration) any { return d.Apps }, false},
		{"its list of tools to exclude", "", func(d *declaration) any { return d.ExcludeTools }, true},
		{"its monitors", "monitors/monitors.json", nil, true},
		{"its themes", "themes", nil, false},
		{"its settings.json, which chooses the main agent", "settings.json", nil, true},
	} {
		declares := func(d *declaration) bool { return part.of != nil && part.of(d) != nil }
		switch present := part.path != "" && r.has(part.path) || slices.ContainsFunc(r.declared, declares); {
		case present && part.mayGuard:
			r.missed("kcode does not use %s", part.what)
		case present:
			r.unsupported("kcode does not use %s", part.what)
		}
	}
	if r.Format == foreign.Gemini && (r.has("GEMINI.md") || r.declared[0].ContextFileName != nil) {
		r.missed("kcode does not use its context file; copy what you want of it into AGENTS.md")
	}
	if r.Format == foreign.Gemini && r.has("hooks/hooks.json") {
		r.missed("kcode does not run hooks in Gemini CLI's format")
	}
	if r.Format == foreign.AgentPlugins && r.has("hooks/hooks.json") && r.Files["hooks/hooks.json"] == nil {
		r.missed("kcode does not run its hooks/hooks.json, as the Agent Plugins format has no hooks")
	}
	if r.has("package.json") && slices.ContainsFunc([]string{"package-lock.json", "bun.lock", "bun.lockb"}, r.has) {
		note := r.unsupported
		if len(r.CommandHooks) > 0 && !r.has("node_modules") { // a hook that fails lets the action go on
			note = r.missed
		}
		note("kcode does not install the packages of its package.json")
	}
	for _, d := range r.declared {
		for _, dependency := range d.Dependencies {
			var named struct{ Name string }
			if json.Unmarshal(dependency, &named.Name) == nil || json.Unmarshal(dependency, &named) == nil {
				r.missed("it depends on the plugin %.80q, which you install yourself", named.Name)
			}
		}
	}
}
