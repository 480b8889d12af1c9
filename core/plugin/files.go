package plugin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/tool"
)

// view is the part of the project that one capability opens to one call.
type view struct {
	// base is the folder that relative paths start from.
	root, base string
	globs      []string
	hidden     func(path string) bool
	// home is kcode's own folder, with the sessions and other plugins' stores. It is empty if the
	// project is a worktree or a plugin that lives there.
	home string
}

func (c *call) view(capability string) view {
	grant, _ := c.grants.Find(capability)
	v := view{hidden: c.host.Hider(c.ctx)}
	for _, glob := range grant.Scope {
		if strings.HasSuffix(glob, "/") {
			glob += "**"
		}
		v.globs = append(v.globs, path.Clean(glob))
	}
	v.root, v.base = c.folders()
	if c.dialect != Kage {
		v.base = v.root
	}
	v.home, _ = paths.Resolve("", "", c.host.Project().Home)
	if rel, _ := paths.Inside(v.home, v.root); strings.HasPrefix(rel, "worktrees/") || strings.HasPrefix(rel, "plugins/") {
		v.home = ""
	}
	return v
}

func (v view) matches(rel string) bool {
	return slices.ContainsFunc(v.globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, rel) })
}

func (v view) hides(file string) bool {
	_, own := paths.Inside(strings.ToLower(v.home), strings.ToLower(file))
	return own || v.hidden(file)
}

// errOutside marks a path that a plugin may not use.
var errOutside = errors.New("is outside what the plugin may use")

// locate returns the file that a name leads to, relative to the root. It is that file which the grant must cover.
func (v view) locate(name string) (rel string, err error) {
	file, err := paths.Resolve(v.base, "", name)
	if err != nil {
		return "", fmt.Errorf("%.200q %w: %w", name, errOutside, err)
	}
	rel, inside := paths.Inside(v.root, file)
	if !inside || !v.matches(rel) || v.hides(file) || v.hides(filepath.Clean(paths.Abs(v.base, "", name))) {
		return "", fmt.Errorf("%.200q %w", name, errOutside)
	}
	return rel, nil
}

// readFile reads through an os.Root, which holds even if a link is swapped in after the check.
func (c *call) readFile(name string) ([]byte, error) {
	v := c.view("fs.read")
	rel, err := v.locate(name)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(v.root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	data, err := readFrom(root.Stat, root.Open, rel, maxData)
	if errors.Is(err, errTooLarge) {
		err = fmt.Errorf("%w: the limit is %d MB", err, maxData>>20)
	}
	return data, err
}

func (c *call) fsRead(name string) (*Bytes, error) {
	data, err := c.readFile(name)
	if errors.Is(err, errTooLarge) {
		return nil, err
	}
	if err != nil {
		return nil, nil // what is missing looks like what is not granted
	}
	return new(Bytes(data)), nil
}

type listed struct {
	Path  string `json:"path"`
	IsDir bool   `json:"is_dir"`
}

func (c *call) fsList(prefix string) ([]listed, error) {
	v, rows := c.view("fs.read"), []listed{}
	prefix, inside := paths.Inside(v.root, filepath.Clean(paths.Abs(v.root, "", prefix)))
	if !inside {
		return rows, nil
	}
	if prefix == "." {
		prefix = ""
	} else if info, err := os.Stat(filepath.Join(v.root, prefix)); err == nil && info.IsDir() {
		prefix += "/"
	}
	// The walk starts at the root and follows no link, so a prefix cannot lead out.
	err := fs.WalkDir(os.DirFS(v.root), ".", func(rel string, entry fs.DirEntry, err error) error {
		switch {
		case c.ctx.Err() != nil:
			return context.Cause(c.ctx)
		case err != nil || rel == ".":
			return nil
		case strings.HasPrefix(rel, prefix) && v.matches(rel) && v.shows(rel, entry):
			if rows = append(rows, listed{rel, entry.IsDir()}); len(rows) > maxListed {
				return fmt.Errorf("it found more than %d entries, which is the limit; give a longer prefix", maxListed)
			}
		}
		if entry.IsDir() && !v.enters(rel, prefix) {
			return fs.SkipDir
		}
		return nil
	})
	return rows, err
}

func (v view) shows(rel string, entry fs.DirEntry) bool {
	if entry.Type()&fs.ModeSymlink != 0 {
		_, err := v.locate(filepath.Join(v.root, rel))
		return err == nil
	}
	return entry.Name() != ".git" && !v.hides(filepath.Join(v.root, rel))
}

// enters reports whether a folder could hold a match. Only a glob that names .git leads into it.
func (v view) enters(dir, prefix string) bool {
	onTheWay := func(to string) bool { return strings.HasPrefix(to, dir+"/") || strings.HasPrefix(dir+"/", to) }
	return onTheWay(prefix) && slices.ContainsFunc(v.globs, func(glob string) bool {
		fixed := glob
		if i := strings.IndexAny(glob, `*?[{\`); i >= 0 {
			fixed = glob[:i]
		}
		deepEnough := strings.Contains(glob, "**") || strings.Count(glob, "/") > strings.Count(dir, "/")
		return deepEnough && onTheWay(fixed) && (path.Base(dir) != ".git" || strings.Contains(fixed, ".git/"))
	})
}

func (c *call) writeFile(name string, content Bytes) error {
	if err := c.mayChange(); err != nil {
		return err
	}
	if len(content) > maxData {
		return fmt.Errorf("%d bytes are past the limit of %d MB", len(content), maxData>>20)
	}
	v := c.view("fs.write")
	rel, err := v.locate(name)
	if err != nil {
		return fmt.Errorf(`%w: the capability "fs.write" covers %s in the project, less what the user's rules deny`, err, tomlList(v.globs))
	}
	effect, err := tool.FileEffect(tool.Write, v.base, "", name)
	if err != nil {
		return err
	}
	// The grant stands in for the user's approval, but only of what accept-edits would let the agent do.
	if verdict := c.host.Judge(c.ctx, effect); verdict.Outcome == permission.Deny || verdict.Outcome == permission.Ask && verdict.ByRule {
		return fmt.Errorf("%s was not written: %s", rel, verdict.Reason)
	}
	judge := c.host.Permissions(c.ctx).For(tool.Call{Root: v.root})
	if judge.Protected(effect.Target) != "" || judge.Protected(effect.Link) != "" {
		return fmt.Errorf("%s was not written: no plugin may change .kcode, .claude, .git or .mcp.json", rel)
	}
	if own := governing(c.host.Project(), filepath.Join(v.root, rel)); own != "" {
		return fmt.Errorf("%s was not written: it belongs to %s, and no plugin may change kcode's settings or plugins", rel, own)
	}
	return replaceFile(v.root, rel, []byte(content))
}

// governing returns the item of kcode's folders that is or holds the file, or "". Such an item may be a
// link into the project, as a dotfile or a plugin under development is, and a write there could grant anything.
func governing(p *project.Project, file string) string {
	for _, folder := range pluginFolders(p) {
		base := filepath.Dir(folder.path)
		for _, pattern := range []string{"*", "plugins/*", "plugins/*/*"} {
			names, _ := fs.Glob(os.DirFS(base), pattern) // fails only for a malformed pattern
			for _, name := range names {
				target, _ := paths.Resolve(base, "", name)
				if _, inside := paths.Inside(strings.ToLower(target), strings.ToLower(file)); inside && name != "worktrees" {
					return filepath.Join(base, name)
				}
			}
		}
	}
	return ""
}

// replaceFile writes atomically below dir, makes the folders and keeps the mode.
func replaceFile(dir, rel string, content []byte) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	old, _ := root.Stat(rel)
	if old != nil && !old.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", rel)
	}
	if err := root.MkdirAll(path.Dir(rel), 0o777); err != nil {
		return err
	}
	temporary := path.Join(path.Dir(rel), ".kcode-"+rand.Text())
	file, err := root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if old != nil {
		err = file.Chmod(old.Mode().Perm())
	}
	if err == nil {
		_, err = file.Write(content)
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = root.Rename(temporary, rel)
	}
	if err != nil {
		_ = root.Remove(temporary) // the first error is the one to report
	}
	return err
}
