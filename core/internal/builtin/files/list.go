package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"kcode.invalid/kcode.git/core/internal/builtin"
	"kcode.invalid/kcode.git/core/internal/ignore"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/tool"
)

// maxPaths is the most that one listing shows.
const maxPaths = 1000

const listingSchema = `"paths":{"type":"array","items":{"type":"string"}},"total":{"type":"integer"}`

type listArgs struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path"`
}

func (s *Set) listTool() tool.Tool {
	return tool.Tool{
		Name:         "fs_list",
		View:         tool.View{Title: "List", Format: tool.Lookup, Failure: builtin.Cause},
		Description:  "List one folder (default: the working directory), without git-ignored entries.",
		Schema:       builtin.Object(`"path":{"type":"string"}`),
		OutputSchema: builtin.Object(listingSchema, "paths", "total"),
		ReadOnly:     true,
		Effects:      s.pathEffect(tool.Read),
		Run:          tool.Func(s.list),
	}
}

func (s *Set) globTool() tool.Tool {
	return tool.Tool{
		Name: "glob",
		View: tool.View{Title: "Find", Format: tool.Search, Failure: builtin.Cause},
		Description: "Find files under path by a pattern such as src/**/*.{ts,tsx}; one without / matches names at any depth. " +
			"Skips git-ignored files.",
		Schema:       builtin.Object(`"pattern":{"type":"string"},"path":{"type":"string"}`, "pattern"),
		OutputSchema: builtin.Object(listingSchema, "paths", "total"),
		ReadOnly:     true,
		Effects:      s.pathEffect(tool.Read),
		Run:          tool.Func(s.glob),
	}
}

// existing returns the file or folder that a search starts from.
func (s *Set) existing(call tool.Call, path string) (target, fs.FileInfo, error) {
	t, err := s.target(call, path)
	if err != nil {
		return t, nil, err
	}
	info, err := os.Stat(t.path)
	if errors.Is(err, fs.ErrNotExist) {
		return t, nil, t.missing(call)
	}
	if err != nil {
		return t, nil, t.fail("open", err)
	}
	return t, info, nil
}

func (s *Set) folder(call tool.Call, path string) (target, error) {
	t, info, err := s.existing(call, path)
	if err == nil && !info.IsDir() {
		err = fmt.Errorf("%s is a file, not a folder; read it with fs_read", t.name)
	}
	return t, err
}

// walk visits what is below the folder, without what is ignored or hidden.
func (t target) walk(ctx context.Context, call tool.Call, visit func(ignore.Entry) error) error {
	err := ignore.Walk(ctx, call.Root, t.path, call.Environ, func(entry ignore.Entry) error {
		if call.Hides(entry.Path) {
			return fs.SkipDir
		}
		return visit(entry)
	})
	if err != nil {
		return t.fail("search", err)
	}
	return nil
}

// listing is the first of any number of paths.
type listing struct {
	Paths []string `json:"paths"`
	Total int      `json:"total"`
	text  strings.Builder
}

func (l *listing) add(name string) {
	l.Total++
	if l.Total == len(l.Paths)+1 && l.Total <= maxPaths && l.text.Len()+len(name) < builtin.MaxText {
		l.Paths = append(l.Paths, name)
		l.text.WriteString(oneLine(name) + "\n")
	}
}

func (l *listing) result(none string) (tool.Result, error) {
	text := l.text.String()
	if l.Total == 0 {
		text, l.Paths = "["+none+"]", []string{}
	} else if l.Total > len(l.Paths) {
		text = builtin.WithNote(text, fmt.Sprintf("the first %d of %d; use glob with a narrower pattern or path", len(l.Paths), l.Total))
	}
	return builtin.Result(text, l)
}

// oneLine quotes a name that would otherwise break a line of results.
func oneLine(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}

func (s *Set) list(ctx context.Context, call tool.Call, args listArgs) (tool.Result, error) {
	t, err := s.folder(call, args.Path)
	if err != nil {
		return tool.Result{}, err
	}
	var found listing
	err = t.walk(ctx, call, func(entry ignore.Entry) error {
		name := display(call, entry.Path)
		if info, err := os.Stat(entry.Path); err == nil && info.IsDir() { // a link to a folder too
			name += "/"
		}
		found.add(name)
		return fs.SkipDir
	})
	if err != nil {
		return tool.Result{}, err
	}
	return found.result("empty, or all of it is ignored")
}

// filter selects files below a folder by a glob. One without a slash is matched against names.
type filter struct {
	dir, glob string
	byName    bool
	// exclude selects the files that do not match.
	exclude bool
	// base is the folder that every match is in.
	base string
}

func newFilter(t target, pattern string) (filter, error) {
	f := filter{dir: t.path, byName: !strings.Contains(pattern, "/")}
	f.glob, f.exclude = strings.CutPrefix(pattern, "!")
	if rel, inside := paths.Inside(t.path, filepath.FromSlash(f.glob)); inside {
		f.glob = rel
	}
	f.glob = asMeant(path.Clean(f.glob))
	if filepath.IsAbs(f.glob) || path.IsAbs(f.glob) || strings.HasPrefix(f.glob, "../") || strings.HasPrefix(f.glob, "~/") {
		return f, fmt.Errorf("the glob %q leads out of %s; put the folder in path, and the rest in the glob", pattern, t.name)
	}
	if !doublestar.ValidatePattern(f.glob) {
		return f, fmt.Errorf(`the glob %q has an unclosed [ or {; put \ before one that is part of a name`, pattern)
	}
	if strings.HasSuffix(pattern, "/") {
		f.glob += "/**"
	}
	base, _ := doublestar.SplitPattern(f.glob)
	f.base = filepath.Join(t.path, base)
	if f.exclude {
		f.base = t.path
	}
	return f, nil
}

// asMeant rewrites what would otherwise match nothing, and pass for proof that there is nothing: a
// list such as "*.go,*.md", and a folder such as app/[id], in which web frameworks keep their routes.
func asMeant(glob string) string {
	if strings.Contains(strings.ReplaceAll(glob, ", ", ","), ",*") && !strings.ContainsAny(glob, "{[") {
		return "{" + strings.ReplaceAll(glob, ", ", ",") + "}"
	}
	names := strings.Split(glob, "/")
	for i, name := range names[:len(names)-1] {
		if inner := strings.Trim(name, "[]"); len(inner) > 1 && strings.HasPrefix(name, "[") && strings.HasSuffix(name, "]") && !isRange(inner) {
			names[i] = strings.NewReplacer("[", `\[`, "]", `\]`).Replace(name)
		}
	}
	return strings.Join(names, "/")
}

func isRange(class string) bool {
	return strings.Index(class, "-") == 1 || strings.ContainsAny(class, `!^\`)
}

// walk visits the matching files. It starts at the folder that the glob names, which may therefore be
// an ignored one, but not one behind a link: that could be anywhere, and only path was judged.
func (f filter) walk(ctx context.Context, call tool.Call, visit func(ignore.Entry)) error {
	resolved, _ := paths.Resolve("", "", f.base)
	if info, err := os.Stat(f.base); err != nil || !info.IsDir() || resolved != f.base || call.Hides(f.base) {
		return nil
	}
	return target{f.base, display(call, f.base)}.walk(ctx, call, func(entry ignore.Entry) error {
		if !entry.Dir && f.matches(entry.Path) {
			visit(entry)
		}
		return nil
	})
}

func (f filter) matches(file string) bool {
	if f.byName {
		return doublestar.MatchUnvalidated(f.glob, filepath.Base(file)) != f.exclude
	}
	rel, _ := paths.Inside(f.dir, file)
	return doublestar.MatchUnvalidated(f.glob, rel) != f.exclude
}

const ignoredHint = "git-ignored files are skipped unless path names them or their folder"

func (s *Set) glob(ctx context.Context, call tool.Call, args listArgs) (tool.Result, error) {
	t, err := s.folder(call, args.Path)
	if err != nil {
		return tool.Result{}, err
	}
	f, err := newFilter(t, args.Pattern)
	if err != nil {
		return tool.Result{}, err
	}
	var found listing
	if err := f.walk(ctx, call, func(entry ignore.Entry) { found.add(display(call, entry.Path)) }); err != nil {
		return tool.Result{}, err
	}
	return found.result("no files match; " + ignoredHint)
}
