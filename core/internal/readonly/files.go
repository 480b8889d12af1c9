package readonly

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/support/plain"
)

// maxVisited is the most files that are looked at for one script, and maxVisitedQuickly the most for [ChangesNothing].
const maxVisited, maxVisitedQuickly = 500_000, 200

func (c *checker) spend(files int) error {
	c.visited += files
	most := maxVisited
	if c.quick {
		most = maxVisitedQuickly
	}
	if c.visited > most {
		return fmt.Errorf("it goes through more than %d files", most)
	}
	return context.Cause(c.ctx)
}

// resolve returns the file that a name leads to, or "" if it leads nowhere.
func (run invocation) resolve(name string) string {
	path, err := paths.ResolveForChild(run.dir, name)
	if err != nil {
		return ""
	}
	return path
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (run invocation) refuse(path string) error {
	return fmt.Errorf("`%s` would read %s, which needs approval", run.name, plain.Clip(paths.Short(run.Root, path), 200))
}

// read judges reading a file, or listing a folder.
func (run invocation) read(name string) error {
	if name == os.DevNull {
		return nil
	}
	path := run.resolve(name)
	if path == "" || !run.MayRead(path) {
		return run.refuse(cmp.Or(path, name))
	}
	// A rule may be about the name of a link.
	if named := filepath.Clean(paths.Abs(run.dir, "", name)); run.Restricted != nil && run.Restricted(named) {
		return run.refuse(named)
	}
	return nil
}

// look judges showing a file's name, size and mode, which listing its folder shows too.
func (run invocation) look(name string) error {
	if path := run.resolve(name); path != "" && !isDir(path) && run.MayRead(filepath.Dir(path)) {
		return nil
	}
	return run.read(name)
}

// each judges every file that operands may name.
func each(operands []argument, judge func(name string) error) error {
	for _, operand := range operands {
		for _, name := range append([]string{operand.text}, operand.matches...) {
			if err := judge(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// files returns the operands, and the words that BSD's programs would also take for files.
func (run invocation) files(operands []argument, line *commandLine) []argument {
	operands = slices.Clone(operands)
	for _, word := range line.late {
		if _, err := os.Lstat(paths.Abs(run.dir, "", word)); err == nil {
			operands = append(operands, argument{text: word})
		}
	}
	return operands
}

func orHere(operands []argument) []argument {
	if len(operands) == 0 {
		return []argument{{text: "."}}
	}
	return operands
}

// walk describes what a program does with everything below a folder.
type walk struct {
	// content is false for a program that shows only names.
	content bool
	// follow is set if it follows the links that it finds.
	follow bool
	// depth is how many levels it lists. Zero means all.
	depth int
	// enter, if set, is called for each folder before its entries are looked at.
	enter func(dir string)
	// skip, if set, reports whether the program is sure to pass over an entry. shown is the entry's path
	// as the program spells it.
	skip func(path, shown string, isDir bool) bool
}

// below judges a file, or a folder with all that the walk finds in it.
func (run invocation) below(name string, w walk) error {
	judge := run.look
	if w.content {
		judge = run.read
	}
	if err := judge(name); err != nil {
		return err
	}
	return run.descend(run.resolve(name), name, 1, w, map[string]bool{})
}

func (run invocation) descend(dir, shown string, level int, w walk, seen map[string]bool) error {
	if seen[dir] || !isDir(dir) {
		return nil
	}
	if w.follow {
		seen[dir] = true
	}
	entries, _ := os.ReadDir(dir) // the program cannot list it either
	if err := run.spend(len(entries)); err != nil {
		return err
	}
	if w.enter != nil {
		w.enter(dir)
	}
	for _, entry := range entries {
		path, folder := filepath.Join(dir, entry.Name()), entry.IsDir()
		link := entry.Type()&fs.ModeSymlink != 0
		if link && !w.follow || !link && !folder && !w.content {
			continue
		}
		name := strings.TrimSuffix(shown, "/") + "/" + entry.Name()
		if link {
			folder = isDir(path)
		}
		if folder && level == w.depth || w.skip != nil && w.skip(path, name, folder) {
			continue
		}
		if link {
			if err := run.read(path); err != nil {
				return err
			}
			path = run.resolve(path)
		} else if !run.MayRead(path) {
			return run.refuse(path)
		}
		if folder {
			if err := run.descend(path, name, level+1, w, seen); err != nil {
				return err
			}
		}
	}
	return nil
}

// allBelow is [invocation.below] for each operand.
func (run invocation) allBelow(operands []argument, w walk) error {
	return each(operands, func(name string) error { return run.below(name, w) })
}
