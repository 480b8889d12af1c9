package permission

import (
	"cmp"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"kcode.invalid/kcode.git/core/internal/paths"
)

const globCharacters = `*?[]{}\`

func checkPathPattern(pattern string) error {
	if !doublestar.ValidatePattern(pattern) {
		return errors.New(`its pattern has an unclosed [ or {; put \ before one that is part of a name`)
	}
	return nil
}

// literalPath returns the pattern that matches only that path.
func literalPath(name string) string {
	var pattern strings.Builder
	for _, b := range []byte(name) {
		if strings.IndexByte(globCharacters, b) >= 0 {
			pattern.WriteByte('\\')
		}
		pattern.WriteByte(b)
	}
	return pattern.String()
}

// area is a path pattern, split into the folder or file that it names outright and a glob below it.
type area struct{ base, glob string }

func newArea(pattern, root, home string) area {
	names := strings.Split(pattern, "/")
	fixed := slices.IndexFunc(names, func(name string) bool { return strings.ContainsAny(name, globCharacters) })
	if fixed < 0 {
		return area{filepath.Clean(paths.Abs(root, home, pattern)), "**"}
	}
	glob := strings.Join(names[fixed:], "/")
	base := filepath.Clean(paths.Abs(root, home, strings.TrimSuffix(pattern, glob)))
	if strings.HasSuffix(glob, "/") {
		glob += "**"
	}
	return area{base, path.Clean(glob)}
}

func (a area) resolved() area {
	a.base = resolved(a.base)
	return a
}

func (a area) holds(file string) bool {
	rel, ok := paths.Inside(a.base, file)
	return ok && (a.glob == "**" || rel != "." && doublestar.MatchUnvalidated(a.glob, rel))
}

func resolved(file string) string {
	if target, err := paths.Resolve("", "", file); err == nil {
		return target
	}
	return file
}

func allowsPath(pattern string, req *request) bool {
	a := newArea(pattern, req.Root, req.home)
	// A link in the project may have come with a clone, and must not widen a rule. One outside it,
	// such as /tmp on macOS, is the user's own.
	if _, inside := paths.Inside(req.Root, a.base); !inside {
		a = a.resolved()
	}
	return a.holds(req.path)
}

func (e Engine) readable(file string) bool {
	return slices.ContainsFunc(e.Readable, func(dir string) bool {
		return dir != "" && area{resolved(dir), "**"}.holds(file)
	})
}

// protected reports whether an edit to the file at rel could change what kcode or git will run.
func protected(req *request, rel string) bool {
	settings := []string{".git", ".kcode", ".mcp.json"}
	named, _ := paths.Inside(req.Root, req.named)
	for name := range strings.SplitSeq(strings.ToLower(rel+"/"+named), "/") {
		// Windows ignores dots and spaces at the end of a name, and takes ":" to start a stream's.
		name, _, _ = strings.Cut(name, ":")
		if slices.Contains(settings, strings.TrimRight(name, ". ")) {
			return true
		}
	}
	return slices.ContainsFunc(settings, func(name string) bool {
		return area{resolved(filepath.Join(req.Root, name)), "**"}.holds(req.path)
	})
}

// guard holds the paths that one tool is refused. It is all in lower case, because many file
// systems ignore case.
type guard struct {
	root string
	bans []ban
}

type ban struct {
	areas []area
	// name, if set, is a glob that bans a file or folder of that name at any depth.
	name   string
	reason string
}

func (e Engine) lazyGuard(root, tool string) func() guard {
	return sync.OnceValue(func() guard { return e.guard(root, tool) })
}

func (e Engine) guard(root, tool string) guard {
	g := guard{root: strings.ToLower(root)}
	for _, secret := range e.Secrets {
		if secret != "" {
			g.bans = append(g.bans, newBan("it holds credentials, which no tool may use", area{secret, "**"}))
		}
	}
	for _, rule := range e.Deny {
		if !rule.binds(tool) {
			continue
		}
		pattern := cmp.Or(rule.pattern, "*")
		b := newBan(deniedBy(rule), e.deniedAreas(pattern, root)...)
		if name := strings.TrimSuffix(strings.TrimPrefix(pattern, "**/"), "/"); !strings.Contains(name, "/") {
			b.name = strings.ToLower(name)
		}
		g.bans = append(g.bans, b)
	}
	return g
}

// deniedAreas returns each place that a deny rule's pattern may mean.
func (e Engine) deniedAreas(pattern, root string) []area {
	areas := []area{newArea(pattern, root, e.UserHome)}
	// In .gitignore, and for other agents, "/secrets/**" starts from the project.
	if rest, anchored := strings.CutPrefix(pattern, "/"); anchored {
		first, _, _ := strings.Cut(rest, "/")
		if _, err := os.Lstat("/" + first); err != nil && !strings.ContainsAny(first, globCharacters) {
			pattern = "./" + rest
		}
	}
	for _, checkout := range append([]string{root}, e.Checkouts...) {
		if a := newArea(pattern, checkout, e.UserHome); !slices.Contains(areas, a) {
			areas = append(areas, a)
		}
	}
	return areas
}

// binds reports whether a deny rule keeps paths from the tool. What may not be read may not be
// edited or searched, and either editing tool can do the other's work.
func (r Rule) binds(tool string) bool {
	kind := kindOf(tool)
	return r.names("fs_read") || kind == read && r.names(tool) || kind == edit && (r.names("fs_edit") || r.names("fs_write"))
}

// newBan bans areas and all below them, both where they are named and where their links lead.
func newBan(reason string, areas ...area) ban {
	b := ban{reason: reason}
	for _, a := range areas {
		if path.Base(a.glob) != "**" {
			a.glob += "/**"
		}
		for _, base := range slices.Compact([]string{a.base, resolved(a.base)}) {
			b.areas = append(b.areas, area{strings.ToLower(base), strings.ToLower(a.glob)})
		}
	}
	return b
}

// refusal says why the file is refused, or returns "".
func (g guard) refusal(file string) string {
	if len(g.bans) == 0 {
		return ""
	}
	file = strings.ToLower(file)
	for _, b := range g.bans {
		if slices.ContainsFunc(b.areas, func(a area) bool { return a.holds(file) }) {
			return b.reason
		}
		if b.name == "" {
			continue
		}
		for name := range strings.SplitSeq(paths.Short(g.root, file), "/") {
			if name != "." && doublestar.MatchUnvalidated(b.name, name) {
				return b.reason
			}
		}
	}
	return ""
}
