package layout

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/feature/content"
	"kcode.invalid/kcode.git/core/plugin/foreign"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/plugin/source"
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
	p, err := foreign.Read(dir)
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
	var stamp strings.Builder
	p := tree.Foreign
	for _, part := range slices.Concat(p.Commands, p.Skills, p.Agents, p.Styles) {
		err = errors.Join(err, fs.WalkDir(os.DirFS(dir), part, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || name == part && entry.IsDir() {
				return err
			}
			if info, err := entry.Info(); err == nil && !entry.IsDir() {
				fmt.Fprintln(&stamp, name, info.Size(), info.ModTime().UnixNano())
			}
			// What lies in a skill's own folders is read only when the model asks for it.
			if entry.IsDir() && (source.Ignored(entry.Name()) || strings.Contains(stamp.String(), path.Dir(name)+"/SKILL.md ")) {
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
	given, warnings, err := GivenSettings(tree.Manifest, user)
	if err == nil {
		err = applySettings(c, given)
	}
	c.Content = sync.OnceValues(func() (*core.Extension, []error) { return foreignContent(c, user) })
	return c, warnings, err
}

// Variables returns what the files of a foreign plugin may name, less its secrets and the environment.
func Variables(c *instance.Config, user instance.User) foreign.Variables {
	v := foreign.Variables{
		Root: c.Foreign.Root, Data: foreign.DataDir(user.Project.Home, c.Manifest.Name), Project: user.Project.Root, Settings: map[string]any{},
	}
	for name, value := range c.Settings {
		if c.Manifest.Settings[name].Type != manifest.Secret {
			v.Settings[name] = value
		}
	}
	return v
}

func foreignContent(c *instance.Config, user instance.User) (*core.Extension, []error) {
	p, v := c.Foreign, Variables(c, user)
	ext, problems := content.Load(p.Root)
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
	return ext, problems
}

// Grantable returns nil.
func (Foreign) Grantable() []string { return nil }

// Tests returns the Lua below tests/.
func (Foreign) Tests(tree *source.Tree) (dir string, names []string, example string, err error) {
	return Folder{}.Tests(tree)
}
