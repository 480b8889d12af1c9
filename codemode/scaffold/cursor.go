package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const (
	markerFile    = ".kcode-install.json"
	markerVersion = 1
)

type marker struct {
	Version int    `json:"version"`
	Origin  string `json:"origin"`
}

// Cursor is a package's place among Cursor's local plugins.
type Cursor struct {
	// Path is the folder of the copy, whether or not it exists.
	Path      string
	dir, name string
}

// InCursor returns the place of the package in dir, for the user whose home folder that is.
func InCursor(dir, userHome string) (*Cursor, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	name, err := packageName(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no plugin.json; `kcode codemode new --agent-plugin` writes a package", dir)
	}
	if err != nil {
		return nil, err
	}
	return &Cursor{Path: filepath.Join(userHome, ".cursor", "plugins", "local", name), dir: dir, name: name}, checkPluginName(name)
}

func packageName(dir string) (string, error) {
	var m struct{ Name string }
	err := readJSON(filepath.Join(dir, "plugin.json"), &m)
	return m.Name, err
}

// Installed reports whether the copy exists. It is an error if something else is in its place.
func (c *Cursor) Installed() (bool, error) {
	if _, err := os.Lstat(c.Path); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if name, _ := packageName(c.Path); name != c.name {
		return false, fmt.Errorf("%s exists, but is not the plugin %q; it was left alone", c.Path, c.name)
	}
	var m marker
	if readJSON(filepath.Join(c.Path, markerFile), &m) == nil && m.Version > markerVersion {
		return false, fmt.Errorf("%s was installed by a newer kcode; upgrade this one", c.Path)
	}
	return true, nil
}

// Uninstall removes the copy, if there is one.
func (c *Cursor) Uninstall() error {
	if err := c.checkReplaceable(); err != nil {
		return err
	}
	return os.RemoveAll(c.Path)
}

func (c *Cursor) checkReplaceable() error {
	place, placeErr := os.Lstat(c.Path)
	original, err := os.Stat(c.dir)
	if placeErr == nil && err == nil && os.SameFile(place, original) {
		return fmt.Errorf("%s is the installed copy itself; name the folder that it was installed from", c.dir)
	}
	_, err = c.Installed()
	return err
}

// Install copies the package, without its dot-files, in place of any earlier copy. Cursor expands no
// variables, so the server's paths are made absolute. kcode is the path of that program.
func (c *Cursor) Install(kcode string) error {
	if err := c.checkReplaceable(); err != nil {
		return err
	}
	config, err := c.concreteConfig(kcode)
	if err != nil {
		return err
	}
	return replaceDir(c.Path, func(staged string) error {
		if err := os.CopyFS(staged, published{os.DirFS(c.dir)}); err != nil {
			return err
		}
		return writeFiles(staged, map[string][]byte{"mcp.json": config, markerFile: pretty(marker{markerVersion, c.dir})})
	})
}

// published is a folder without its dot-files, which is where secrets and the authoring skill live.
type published struct{ fs.FS }

func (p published) ReadDir(name string) (visible []fs.DirEntry, err error) {
	entries, err := fs.ReadDir(p.FS, name)
	for _, entry := range entries {
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case !entry.IsDir() && !entry.Type().IsRegular():
			return nil, fmt.Errorf("%s is a link or a device, and a package holds only files and folders; replace it with a copy",
				filepath.Join(name, entry.Name()))
		default:
			visible = append(visible, entry)
		}
	}
	return visible, err
}

// concreteConfig returns the package's mcp.json as it must read in the copy.
func (c *Cursor) concreteConfig(kcode string) ([]byte, error) {
	var config servers
	path := filepath.Join(c.dir, "mcp.json")
	if err := readJSON(path, &config); err != nil {
		return nil, err
	}
	for name, s := range config.Servers {
		if s.Type != "stdio" || len(config.Servers) > 1 {
			break
		}
		err := c.makeAbsolute(&s, kcode)
		config.Servers[name] = s
		return pretty(config), err
	}
	return nil, fmt.Errorf("%s must name exactly one server, of type stdio", path)
}

func (c *Cursor) makeAbsolute(s *server, kcode string) (err error) {
	expand := func(text string) string {
		if strings.Contains(text, "${PLUGIN_DATA}") {
			err = errors.New("there is no ${PLUGIN_DATA} in Cursor; write a folder's path in mcp.json instead")
		}
		return strings.ReplaceAll(text, "${PLUGIN_ROOT}", c.Path)
	}
	switch {
	case s.Command == "kcode":
		s.Command = kcode
	case strings.HasPrefix(s.Command, "./"):
		s.Command = filepath.Join(c.Path, s.Command)
	default:
		s.Command, err = exec.LookPath(s.Command)
	}
	for i, arg := range s.Args {
		s.Args[i] = expand(arg)
	}
	for name, value := range s.Env {
		s.Env[name] = expand(value)
	}
	s.Dir = filepath.FromSlash(expand(s.Dir))
	if s.Dir != "" && !filepath.IsAbs(s.Dir) {
		s.Dir = filepath.Join(c.Path, s.Dir)
	}
	return err
}
