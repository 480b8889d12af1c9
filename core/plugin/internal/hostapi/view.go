package hostapi

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
)

// view is the part of the project that one capability opens to one call.
type view struct {
	root  string
	globs []string
	// hidden reports whether the user's rules, or its being a secret, keep a file from being read unasked.
	hidden func(path string) bool
	// home is kcode's own folder, with the sessions and other plugins' stores. It is empty if the
	// project is a worktree or a plugin that lives there.
	home string
}

func (f *Funcs) view(c bind.Call, capability string) view {
	grant, _ := f.in.Grants.Find(capability)
	var v view
	var consent access.Rules
	for _, glob := range grant.Scope {
		if strings.HasSuffix(glob, "/") {
			glob += "**"
		}
		glob = path.Clean(glob)
		v.globs = append(v.globs, glob)
		// A grant is the user's approval, so one that names a secret file opens it, as such a rule would.
		// A wide glob opens none, and neither outweighs a deny or an ask rule.
		rule, _ := access.ParseRules([]string{"fs_read(" + glob + ")"}) // a glob that is no rule names no secret
		consent = append(consent, rule...)
	}
	v.hidden = f.host.Hider(core.WithRules(c, consent))
	v.root, _ = f.Folders(c)
	v.home, _ = paths.Resolve("", "", f.host.Project().Home)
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

// locate returns the file that a name leads to, relative to the root. It is that file which the grant must
// cover. A relative name starts from dir, or from the root if that is empty.
func (v view) locate(dir, name string) (rel string, err error) {
	if dir == "" {
		dir = v.root
	}
	file, err := paths.Resolve(dir, "", name)
	if err != nil {
		return "", fmt.Errorf("%.200q %w: %w", name, errOutside, err)
	}
	rel, inside := paths.Inside(v.root, file)
	if !inside || !v.matches(rel) || v.hides(file) || v.hides(filepath.Clean(paths.Abs(dir, "", name))) {
		return "", fmt.Errorf("%.200q %w", name, errOutside)
	}
	return rel, nil
}

// shows reports whether a listing may hold an entry that the globs match.
func (v view) shows(rel string, entry fs.DirEntry) bool {
	if entry.Type()&fs.ModeSymlink != 0 {
		_, err := v.locate("", filepath.Join(v.root, rel))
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
