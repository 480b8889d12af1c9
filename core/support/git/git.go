// Package git runs git so that it starts no program which the repository names.
//
// A repository's own settings can make even `git status` run code: a file system monitor, a hook, a
// filter, a text converter. Those settings arrive with an unpacked archive, or with a bare repository
// committed inside another, so they are a stranger's words. This package reads them first, with the
// files that they include and those of the submodules, and overrides each one that names a program.
// What the user set in ~/.gitconfig, such as the filter of Git LFS, still holds, except that no hook
// runs and git reaches no remote.
//
// It is for kcode's own modules, and may change in any release.
package git

import (
	"bytes"
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
)

// Output runs git in dir and returns what it printed. If git fails, the error is its message.
// The first argument must be a built-in command, since an alias is the repository's to define.
func Output(ctx context.Context, dir string, environ []string, args ...string) ([]byte, error) {
	cmd, err := Command(ctx, dir, environ, args...)
	if err != nil {
		return nil, err
	}
	return output(cmd)
}

// Command is like [Output], but leaves it to the caller to give the command its input and run it.
func Command(ctx context.Context, dir string, environ []string, args ...string) (*exec.Cmd, error) {
	if readsOnlyObjects(args) {
		return command(ctx, dir, baseEnviron(environ), args...), nil
	}
	safe, err := Environ(ctx, environ, dir)
	if err != nil {
		return nil, err
	}
	return command(ctx, dir, safe, args...), nil
}

// Environ returns environ, changed so that a git which is started with it in one of dirs runs no
// program that the repository names. A folder that is in no repository is no error. It needs git 2.31.
func Environ(ctx context.Context, environ []string, dirs ...string) ([]string, error) {
	base := baseEnviron(environ)
	settings, err := readSettings(ctx, base, dirs)
	if err != nil {
		return nil, err
	}
	return withSettings(base, overrides(settings)), nil
}

// readsOnlyObjects reports whether a command reads no file of the work tree, and changes
// nothing. No setting makes such a command start a program, so it need not wait for them to be read.
func readsOnlyObjects(args []string) bool {
	if len(args) < 2 {
		return false
	}
	switch args[0] {
	case "rev-parse", "ls-tree":
		return true
	case "ls-files": // other options compare files with the index, through their filters
		return !slices.ContainsFunc(args[1:], func(arg string) bool {
			return !slices.Contains([]string{"-z", "-c", "-i", "--cached", "--ignored", "--exclude-standard", "--full-name", "--stage"}, arg)
		})
	case "cat-file":
		return len(args) == 3 && args[1] == "blob" || len(args) == 2 && (args[1] == "--batch" || args[1] == "--batch-check")
	}
	return slices.Equal(args, []string{"branch", "--show-current"})
}

func command(ctx context.Context, dir string, environ []string, args ...string) *exec.Cmd {
	// A git before 2.31 reads no settings from the environment, and `rev-parse :file` loads the index.
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor="}, args...)...)
	cmd.Dir = dir
	cmd.Env = environ
	return cmd
}

func output(cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(bytes.TrimSpace(exit.Stderr)) > 0 {
		return out, &failure{strings.TrimSpace(string(exit.Stderr)), exit}
	}
	return out, err
}

// failure is an exit status in git's own words.
type failure struct {
	message string
	exit    *exec.ExitError
}

func (f *failure) Error() string { return f.message }
func (f *failure) Unwrap() error { return f.exit }
