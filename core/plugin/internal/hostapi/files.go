package hostapi

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/internal/rewrite"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/source"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/tool"
)

// maxReplaced bounds a file that a plugin overwrites, whose old content is held until the new is safe.
const maxReplaced = 256 << 20

// ReadFile reads a file that "fs.read" covers. A relative name starts from dir, or from the root if that is empty.
func (f *Funcs) ReadFile(c bind.Call, dir, name string) ([]byte, error) {
	v := f.view(c, "fs.read")
	rel, err := v.locate(dir, name)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(v.root) // which holds even if a link is swapped in after the check
	if err != nil {
		return nil, err
	}
	defer root.Close()
	data, err := source.ReadFileIn(root, rel, wire.MaxData)
	if errors.Is(err, source.ErrTooLarge) {
		return nil, fmt.Errorf("%w: the limit is %d MB", err, wire.MaxData>>20)
	}
	return data, err
}

func (f *Funcs) fsRead(c bind.Call, name string) (*abi.Bytes, error) {
	data, err := f.ReadFile(c, "", name)
	if errors.Is(err, source.ErrTooLarge) {
		return nil, err
	}
	if err != nil {
		return nil, nil // what is missing looks like what is not granted
	}
	return new(abi.Bytes(data)), nil
}

type listed struct {
	Path  string `json:"path"`
	IsDir bool   `json:"is_dir"`
}

func (f *Funcs) fsList(c bind.Call, prefix string) ([]listed, error) {
	v, rows := f.view(c, "fs.read"), []listed{}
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
		case c.Err() != nil:
			return context.Cause(c)
		case err != nil || rel == ".":
			return nil
		case strings.HasPrefix(rel, prefix) && v.matches(rel) && v.shows(rel, entry):
			rows = append(rows, listed{rel, entry.IsDir()})
		}
		if len(rows) > maxListed {
			return fmt.Errorf("it found more than %d entries, which is the limit; give a longer prefix", maxListed)
		}
		if entry.IsDir() && !v.enters(rel, prefix) {
			return fs.SkipDir
		}
		return nil
	})
	return rows, err
}

func (f *Funcs) fsWrite(c bind.Call, name string, content abi.Bytes) error {
	return f.WriteFile(c, "", name, []byte(content))
}

// WriteFile writes a file that "fs.write" covers, so that undo can take it back. dir is as for [Funcs.ReadFile].
func (f *Funcs) WriteFile(c bind.Call, dir, name string, content []byte) error {
	if err := f.MayChange(c); err != nil {
		return err
	}
	if len(content) > wire.MaxData {
		return fmt.Errorf("%d bytes are past the limit of %d MB", len(content), wire.MaxData>>20)
	}
	v := f.view(c, "fs.write")
	rel, err := v.locate(dir, name)
	if err != nil {
		return fmt.Errorf(`%w: the capability "fs.write" covers %s in the project, less secret files and what the user's rules deny`,
			err, wire.TOMLList(v.globs))
	}
	if dir == "" {
		dir = v.root
	}
	effect, err := tool.FileEffect(tool.Write, dir, "", name)
	if err != nil {
		return err
	}
	if err := f.mayWrite(c, v.root, effect); err != nil {
		return fmt.Errorf("%s was not written: %w", rel, err)
	}
	if err := f.host.BeforeChange(c, f.plugin.Source, effect.Target); err != nil {
		return fmt.Errorf("%s was not written: %w", rel, err)
	}
	created, err := SaveFile(c, v.root, rel, content)
	if err != nil {
		return err
	}
	noteChange(c, tool.Change{Path: effect.Target, Created: created})
	return nil
}

// Permit refuses an effect that a deny rule covers, or that a rule would have the user asked about. For all
// else, the plugin's grant stands in for the user's approval.
func (f *Funcs) Permit(c bind.Call, effect tool.Effect) error {
	decision := f.host.Judge(c, effect)
	if decision.Outcome == permission.Deny || decision.Outcome == permission.Ask && decision.ByRule {
		return errors.New(decision.Reason)
	}
	return nil
}

// mayWrite allows no more than accept-edits would let the agent do.
func (f *Funcs) mayWrite(c bind.Call, root string, effect tool.Effect) error {
	if err := f.Permit(c, effect); err != nil {
		return err
	}
	judge := f.host.Permissions(c).For(tool.Call{Root: root})
	if judge.Protected(effect.Target) != "" || judge.Protected(effect.Link) != "" {
		return errors.New("no plugin may change .kcode, .claude, .git or .mcp.json")
	}
	if item := settingsItem(f.host.Project(), effect.Target); item != "" {
		return fmt.Errorf("it belongs to %s, and no plugin may change kcode's settings or plugins", item)
	}
	return nil
}

// settingsItem returns the item of kcode's folders that is or holds the file, or "". Such an item may be a
// link into the project, as a dotfile or a plugin under development is, and a write there could grant anything.
func settingsItem(p *project.Project, file string) string {
	for _, base := range []string{p.Home, filepath.Join(p.Root, ".kcode")} {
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

// SaveFile writes a file below dir with no check of any grant. It makes the folders of a new file, and
// keeps all but the content of an old one.
func SaveFile(ctx context.Context, dir, rel string, content []byte) (created bool, err error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return false, err
	}
	defer root.Close()
	file, err := rewrite.Open(ctx, root, rel, maxReplaced)
	if errors.Is(err, fs.ErrNotExist) {
		return true, rewrite.Create(root, rel, content, 0o666)
	}
	if err != nil {
		return false, err
	}
	defer file.Close()
	return false, file.Save(content)
}

// changeList gathers the files that a plugin writes during one call of its tool, for the call's result.
type changeList struct {
	mu      sync.Mutex
	changes []tool.Change
	seen    map[string]bool
}

type changeListKey struct{}

func collectChanges(ctx context.Context) (context.Context, *changeList) {
	l := &changeList{}
	return context.WithValue(ctx, changeListKey{}, l), l
}

func noteChange(ctx context.Context, change tool.Change) {
	l, ok := ctx.Value(changeListKey{}).(*changeList)
	if !ok {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.seen == nil {
		l.seen = map[string]bool{}
	}
	if !l.seen[change.Path] {
		l.seen[change.Path] = true
		l.changes = append(l.changes, change)
	}
}

func (l *changeList) list() []tool.Change {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.changes)
}
