package access

import (
	"cmp"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/internal/secret"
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

// moved returns what a means in another checkout of the project at root. That is nothing if a lies
// elsewhere.
func (a area) moved(root, checkout string) []area {
	if rel, inside := paths.Inside(root, a.base); inside {
		return []area{{filepath.Join(checkout, rel), a.glob}}
	}
	rel, encloses := paths.Inside(a.base, root)
	if !encloses {
		return nil
	}
	// The pattern starts above the project, as that of an enclosing one does: take its first steps.
	glob := a.glob
	for name := range strings.SplitSeq(rel, "/") {
		first, rest, _ := strings.Cut(glob, "/")
		if first == "**" {
			break
		}
		if !doublestar.MatchUnvalidated(first, name) {
			return nil
		}
		glob = cmp.Or(rest, "**")
	}
	return []area{{checkout, glob}}
}

func folders(dirs []string) []area {
	var areas []area
	for _, dir := range dirs {
		if dir != "" {
			areas = append(areas, area{resolved(dir), "**"})
		}
	}
	return areas
}

// allowsPath matches an allow rule. One that covers a secret only by the way, as "fs_read(**)" does,
// is no approval of that.
func (j *Judge) allowsPath(rule Rule, req *request) bool {
	return j.coversPath(rule, req) && (!j.touchesSecret(req) || j.namesSecret(rule, req))
}

func (j *Judge) coversPath(rule Rule, req *request) bool {
	if rule.pattern == "" {
		return true
	}
	if !rule.takesPaths() {
		return false
	}
	root := cmp.Or(rule.root, j.root)
	a := newArea(rule.pattern, root, j.engine.UserHome)
	// A link in the project may have come with a clone, and must not widen a rule. One outside it,
	// such as /tmp on macOS, is the user's own.
	if _, inside := paths.Inside(root, a.base); !inside {
		a = a.resolved()
	}
	return a.holds(req.Target)
}

// namesSecret reports whether a rule that covers a secret is about it: it names the file, some of its
// name, or a folder such as ~/.ssh that holds nothing else.
func (j *Judge) namesSecret(rule Rule, req *request) bool {
	if rule.pattern == "" {
		return false
	}
	a := newArea(rule.pattern, cmp.Or(rule.root, j.root), j.engine.UserHome).resolved()
	return a.base == req.Target || strings.Trim(path.Base(a.glob), "*") != "" || secret.Is(filepath.Join(a.base, "any"))
}
