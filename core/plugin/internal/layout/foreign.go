package layout

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/feature/content"
	"kcode.invalid/kcode.git/core/internal/foreignplugin"
	"kcode.invalid/kcode.git/core/plugin/foreign"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/internal/programs"
	"kcode.invalid/kcode.git/core/plugin/internal/source"
	"kcode.invalid/kcode.git/core/plugin/manifest"
)

// Foreign is a folder that was written for another agent: see package foreign.
type Foreign struct{}

// Claims takes a folder that has no plugin.toml, but the manifest or the parts of another agent's plugin.
func (Foreign) Claims(dir string, kind fs.FileMode) (name string, ok bool) {
	if name = filepath.Base(dir); !strings.HasPrefix(name, ".") {
		name = foreign.Name(name)
	}
	return name, !kind.IsRegular() && foreign.Is(dir)
}

// Describe reads the plugin's JSON files.
func (Foreign) Describe(dir string) (*source.Tree, error) {
	p, err := foreignplugin.Read(dir)
	if err != nil {
		return nil, err
	}
	return &source.Tree{Path: dir, Manifest: p.Manifest(), Files: p.Files, Foreign: p}, nil
}

// Read also takes the stamp of the content files.
func (f Foreign) Read(dir string) (*source.Tree, error) {
	tree, err := f.Describe(dir)
	if err != nil {
		return nil, err
	}
	// An install replaces all the files at once, so its own stands for them. /reload takes an edit by hand.
	if info, err := os.Stat(filepath.Join(dir, foreign.EntryFile)); err == nil {
		tree.ContentStamp = info.ModTime().String()
		return tree, nil
	}
	var stamp strings.Builder
	p := tree.Foreign
	skills := map[string]bool{} // the folders that have a SKILL.md
	for _, part := range slices.Concat(p.Commands, p.Skills, p.Agents, p.Styles) {
		err = errors.Join(err, fs.WalkDir(os.DirFS(dir), part, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || name == part && entry.IsDir() {
				return err
			}
			if info, err := entry.Info(); err == nil && !entry.IsDir() {
				fmt.Fprintln(&stamp, name, info.Size(), info.ModTime().UnixNano())
			}
			if entry.Name() == "SKILL.md" {
				skills[path.Dir(name)] = true
			}
			// What lies in a skill's own folders is read only when the model asks for it.
			if entry.IsDir() && (source.Ignored(entry.Name()) || skills[path.Dir(name)]) {
				return fs.SkipDir
			}
			return nil
		}))
	}
	tree.ContentStamp = stamp.String()
	return tree, err
}

// Configure lays the user's values over userConfig.
func (Foreign) Configure(tree *source.Tree, user instance.User) (*instance.Config, []string, error) {
	c := &instance.Config{Tree: tree, Grants: tree.Manifest.Grants, Limits: user.Config.PluginLimits}
	given, warnings, err := GivenSettings(tree, user)
	if err == nil {
		err = applySettings(c, given)
	}
	running := &programs.Programs{}
	c.Programs = running
	c.Content = sync.OnceValues(func() (*core.Extension, []error) { return foreignContent(c, user, running) })
	return c, warnings, err
}

// Variables returns what the files of a plugin may name, less its secrets and the environment.
func Variables(c *instance.Config, user instance.User) foreignplugin.Variables {
	root, _ := filepath.Abs(c.Path) // it fails only with no working directory, where nothing could be read
	v := foreignplugin.Variables{Root: root, Data: c.DataDir(user.Project), Project: user.Project.Root, Settings: map[string]any{}}
	for name, value := range c.Settings {
		if c.Manifest.Settings[name].Type != manifest.Secret {
			v.Settings[name] = value
		}
	}
	return v
}

func foreignContent(c *instance.Config, user instance.User, running *programs.Programs) (*core.Extension, []error) {
	p, v := c.Foreign, Variables(c, user)
	ext, problems := content.Load(content.Plugin{Name: p.Name, Variables: v, Resolved: c.Resolved, Foreign: p, Shell: running.Shell})
	ext.LanguageServers = map[string]core.LanguageServer{}
	for name, s := range p.LanguageServers {
		s.Command, s.Args = v.Expand(s.Command), slices.Clone(s.Args)
		for i, arg := range s.Args {
			s.Args[i] = v.Expand(arg)
		}
		env := map[string]string{}
		for key, value := range s.Env {
			env[key] = v.Expand(value)
		}
		s.Env = env
		ext.LanguageServers[name] = core.LanguageServer{LanguageServer: s, Readable: []string{p.Root}}
	}
	return ext, untold(p, problems)
}

// untold returns what a start should say of a plugin, given the problems with its content. An install has named
// everything. Of a plugin that was copied by hand, the user must still learn what is broken, and what does not guard them.
func untold(p *foreignplugin.Plugin, problems []error) (all []error) {
	if p.Files[foreign.EntryFile] != nil {
		return nil
	}
	for _, note := range p.Missed {
		all = append(all, errors.New(note))
	}
	var skipped []error // these come last, since of many warnings only the first is quoted
	for _, problem := range problems {
		_, isRemark := errors.AsType[content.Remark](problem)
		if unused, ok := errors.AsType[content.Unused](problem); ok && unused.MayGuard() {
			all = append(all, problem)
		} else if !isRemark {
			skipped = append(skipped, problem)
		}
	}
	return append(all, skipped...)
}

// Examine reads a plugin's content with no settings, and also says what it has that kcode does not honour.
func Examine(p *foreignplugin.Plugin) (*core.Extension, []string) {
	ext, problems := content.Load(content.Plugin{Name: p.Name, Variables: foreignplugin.Variables{Root: p.Root}, Foreign: p})
	notes := slices.Clone(p.Unsupported)
	local := strings.NewReplacer(ext.Dir+string(filepath.Separator), "")
	unused := map[string][]string{}
	for _, problem := range problems {
		if u, ok := errors.AsType[content.Unused](problem); ok {
			unused[u.Key] = append(unused[u.Key], local.Replace(u.Path))
		} else {
			notes = append(notes, local.Replace(problem.Error()))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(unused)) {
		where := unused[key][0]
		if more := len(unused[key]) - 1; more > 0 {
			where += fmt.Sprintf(" and %d more", more)
		}
		notes = append(notes, fmt.Sprintf("kcode does not use the key %s, in %s", key, where))
	}
	return ext, notes
}

// Grantable returns nil.
func (Foreign) Grantable() []string { return nil }

// Tests returns the Lua below tests/.
func (Foreign) Tests(tree *source.Tree) (dir string, names []string, example string, err error) {
	return Folder{}.Tests(tree)
}
