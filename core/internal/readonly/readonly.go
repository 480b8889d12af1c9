// Package readonly recognises shell scripts that only read, so that they can run unasked where there
// is no sandbox to hold them to that.
//
// Everything here is a list of what is known to be safe, and whatever is not on a list is refused:
//
//   - script.go: the shell's syntax. Pipes, lists and cd pass; substitutions, variables and loops do not.
//   - words.go: quotes, "~", braces and file patterns, expanded as bash will.
//   - programs.go and options.go: each program with its options. GNU's and BSD's programs read some
//     arguments differently, and a command must be safe in both readings.
//   - files.go: every file that is named, and every one below a folder that is searched, must be one that
//     the file tools could read unasked.
//   - search.go, find.go, languages.go and git.go: the programs that need more than a table.
//
// A refusal only means that the user is asked. The files are judged before the script runs, so this is
// no wall against another process that changes them in between.
package readonly

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/support/environ"
	"kcode.invalid/kcode.git/core/support/git"
	"kcode.invalid/kcode.git/core/support/plain"
)

// timeout bounds the walks and the runs of git that one script costs.
const timeout = 10 * time.Second

// Place is where a script would run, and what it may read there. Its paths are absolute and resolved.
type Place struct {
	// Root is the project's folder, and Dir the one that the script starts in.
	Root, Dir string
	// Home is what "~" means.
	Home    string
	Environ []string
	// MayRead reports whether a file or a folder may be read unasked.
	MayRead func(path string) bool
	// Restricted reports whether a rule of the user's covers a file, which then holds for its past versions
	// too. It is nil if there are no such rules.
	Restricted func(path string) bool
	// Consults, if set, hears of each file that a search reads only to learn what to pass over, such as a .gitignore.
	Consults func(path string)
}

// Check returns the environment in which the script only reads what it may. The script must be run
// with that, since it keeps git from starting programs. An error says why the script may do more.
func Check(ctx context.Context, script string, place Place) ([]string, error) {
	if runtime.GOOS == "windows" {
		return nil, errors.New("bash names files in its own way on Windows")
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errors.New("it takes too long to tell what it reads"))
	defer cancel()
	place.Environ = append(slices.Clip(place.Environ), "PWD="+place.Dir) // `cd ..` goes by the name that bash inherits
	c := &checker{ctx: ctx, Place: place}
	if err := c.script(script); err != nil {
		return nil, err
	}
	if len(c.gitDirs) == 0 {
		return place.Environ, nil
	}
	return git.Environ(ctx, place.Environ, c.gitDirs...)
}

// ChangesNothing reports whether it is quick to tell that a script only reads, in the environment that it has
// anyway. What it may read is not judged, so place needs no MayRead.
func ChangesNothing(ctx context.Context, script string, place Place) bool {
	place.MayRead = func(string) bool { return true }
	c := &checker{ctx: ctx, Place: place, quick: true}
	return runtime.GOOS != "windows" && c.getenv("BASH_ENV") == "" && c.script(script) == nil
}

// checker judges one script.
type checker struct {
	ctx context.Context
	Place
	// gitDirs are the folders in which the script may run git.
	gitDirs []string
	// visited counts the files that patterns and searches have led to.
	visited int
	// quick refuses what would take long to judge.
	quick bool
}

func (c *checker) getenv(name string) string { return environ.Get(c.Environ, name) }

// unknown returns the error for something that is on no list.
func unknown(words ...string) error {
	return fmt.Errorf("`%s` is not known to only read", plain.Clip(strings.Join(words, " "), 80))
}
