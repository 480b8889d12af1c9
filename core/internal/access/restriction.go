package access

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/internal/shell"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/support/wildcard"
	"kcode.invalid/kcode.git/core/tool"
)

// restriction is the deny rules or the ask rules of one call. Both are matched broadly, in the same way.
type restriction struct {
	judge *Judge
	// outcome is Deny or Ask.
	outcome          permission.Outcome
	rules            Rules
	keyFiles         []string
	reading, writing func() guard
}

func newRestriction(j *Judge, outcome permission.Outcome, rules Rules, keyFiles []string) *restriction {
	r := &restriction{judge: j, outcome: outcome, rules: rules, keyFiles: keyFiles}
	r.reading = sync.OnceValue(func() guard { return r.guard(tool.Read) })
	r.writing = sync.OnceValue(func() guard { return r.guard(tool.Write) })
	return r
}

// because words the effect of a rule.
func (r *restriction) because(rule Rule) string {
	name := cmp.Or(rule.origin, rule.String())
	if r.outcome == permission.Ask {
		return "the ask rule " + name + " calls for approval"
	}
	return "the deny rule " + name + " forbids it"
}

// match says why a rule covers the request, or else why that cannot be told.
func (r *restriction) match(req *request) (reason, doubt string) {
	rules := r.rules.where(func(rule Rule) bool { return rule.restrictsKind(r.judge.tool, req.Kind) })
	if rule, found := rules.find(func(rule Rule) bool { return rule.pattern == "" }); found {
		return r.because(rule), ""
	}
	switch req.Kind {
	case tool.Exec:
		return r.matchScript(rules, req)
	case tool.Read:
		return r.reading().reason(req.paths()...), ""
	case tool.Write:
		return r.writing().reason(req.paths()...), ""
	}
	rule, found := rules.find(func(rule Rule) bool {
		if req.Kind == tool.Fetch || req.Kind == tool.Connect {
			return req.reaches(rule.pattern)
		}
		return wildcard.Match(strings.ToLower(rule.pattern), strings.ToLower(req.Target))
	})
	if found {
		return r.because(rule), ""
	}
	return "", ""
}

// matchScript takes the rules that have a pattern for commands.
func (r *restriction) matchScript(rules Rules, req *request) (reason, doubt string) {
	if len(r.rules) == 0 && len(r.keyFiles) == 0 {
		return "", ""
	}
	script := req.script().Unwrap()
	for _, c := range script.Commands {
		rule, found := rules.find(func(rule Rule) bool { return restrictsCommand(rule.pattern, c) })
		if found && len(req.script().Commands) > 1 {
			return "it runs `" + plain.Clip(c.Source(), 200) + "`, and " + r.because(rule), ""
		}
		if found {
			return r.because(rule), ""
		}
	}
	// Only another agent's rule, such as Bash(curl * | sh), can span several commands.
	whole := strings.Join(strings.Fields(req.Target), " ")
	if rule, found := rules.find(func(rule Rule) bool { return rule.spans() && wildcard.Match("*"+rule.pattern+"*", whole) }); found {
		return r.because(rule), ""
	}
	if len(rules) > 0 {
		doubt = script.Unknown
	}
	return r.matchFilesOf(script), doubt
}

// matchFilesOf says why a rule covers one of the files that a script names.
func (r *restriction) matchFilesOf(script *shell.Script) string {
	j := r.judge
	dirs := visited(j.dir, j.engine.UserHome, script)
	first := func(files []string, reason func(path string) string) string {
		for _, file := range files {
			for _, dir := range dirs {
				named := paths.Abs(dir, j.engine.UserHome, tilde(file))
				if why := cmp.Or(reason(resolved(named)), reason(filepath.Clean(named))); why != "" {
					return "the command uses " + file + ", and " + why
				}
			}
		}
		return ""
	}
	// A rule against a whole tool turns that tool off, and says nothing about any file.
	return cmp.Or(
		first(script.Reads, func(path string) string { return r.reading().reasonForPattern(path) }),
		first(script.Writes, func(path string) string { return r.writing().reasonForPattern(path) }),
		first(mentioning(r.keyFiles, script), func(path string) string { return r.keyGuard().reason(path) }),
	)
}

// guard holds the paths that a restriction covers for one kind of effect. It is all in lower case,
// because many file systems ignore case.
type guard struct {
	root string
	bans []ban
}

type ban struct {
	areas []area
	// name, if set, is a glob that covers a file or folder of that name at any depth.
	name string
	// bare marks the ban of a rule with no pattern.
	bare   bool
	reason string
}

func (r *restriction) keyGuard() guard {
	g := guard{root: strings.ToLower(r.judge.root)}
	for _, file := range r.keyFiles {
		if file != "" {
			g.bans = append(g.bans, newBan("it holds credentials, which no tool may use", area{file, "**"}))
		}
	}
	return g
}

func (r *restriction) guard(kind tool.EffectKind) guard {
	g := r.keyGuard()
	for _, rule := range r.rules {
		// A pattern for a command is none for the files that the command uses.
		if !rule.restrictsKind(r.judge.tool, kind) || !rule.takesPaths() {
			continue
		}
		pattern := cmp.Or(rule.pattern, "*")
		b := newBan(r.because(rule), r.areas(pattern, rule.root)...)
		b.bare = rule.pattern == ""
		if name := strings.TrimSuffix(strings.TrimPrefix(pattern, "**/"), "/"); !strings.Contains(name, "/") {
			b.name = strings.ToLower(name)
		}
		g.bans = append(g.bans, b)
	}
	return g
}

// areas returns each place that a pattern may mean. from is the rule's own root, if it has one.
func (r *restriction) areas(pattern, from string) []area {
	j := r.judge
	areas := []area{newArea(pattern, cmp.Or(from, j.root), j.engine.UserHome)}
	// In .gitignore, and for other agents, "/secrets/**" starts from the project.
	if rest, anchored := strings.CutPrefix(pattern, "/"); anchored {
		first, _, _ := strings.Cut(rest, "/")
		if _, err := os.Lstat("/" + first); err != nil && !strings.ContainsAny(first, globCharacters) {
			pattern = "./" + rest
		}
	}
	own := newArea(pattern, cmp.Or(from, j.root), j.engine.UserHome)
	areas = append(areas, own)
	for _, checkout := range append([]string{j.root}, j.engine.Checkouts...) {
		if from == "" {
			areas = append(areas, newArea(pattern, checkout, j.engine.UserHome))
		} else if len(j.engine.Checkouts) > 0 {
			areas = append(areas, own.moved(j.engine.Checkouts[0], checkout)...)
		}
	}
	slices.SortFunc(areas, func(a, b area) int { return cmp.Or(cmp.Compare(a.base, b.base), cmp.Compare(a.glob, b.glob)) })
	return slices.Compact(areas)
}

// newBan covers areas and all below them, both where they are named and where their links lead.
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

// reason says why one of the files is covered, or returns "".
func (g guard) reason(files ...string) string {
	for _, b := range g.bans {
		if slices.ContainsFunc(files, func(file string) bool { return b.covers(g.root, file) }) {
			return b.reason
		}
	}
	return ""
}

// reasonForPattern is reason without the rules that have no pattern.
func (g guard) reasonForPattern(file string) string {
	for _, b := range g.bans {
		if !b.bare && b.covers(g.root, file) {
			return b.reason
		}
	}
	return ""
}

func (b ban) covers(root, file string) bool {
	file = strings.ToLower(file)
	if slices.ContainsFunc(b.areas, func(a area) bool { return a.holds(file) }) {
		return true
	}
	if b.name == "" {
		return false
	}
	for name := range strings.SplitSeq(paths.Short(root, file), "/") {
		if name != "." && doublestar.MatchUnvalidated(b.name, name) {
			return true
		}
	}
	return false
}
