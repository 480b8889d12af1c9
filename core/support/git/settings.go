package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// maxSources bounds the repositories and conditional includes that are read for one command.
	maxSources = 2000
	// readTimeout ends the wait for a file that never ends, such as an included pipe.
	readTimeout = 30 * time.Second
	// submoduleMode starts a submodule's entry in the index.
	submoduleMode = "160000 "
)

// setting is one line of git's configuration.
type setting struct {
	key, value string
	// file holds the line. It is empty for a setting from the environment or the command line.
	file string
	// fromRepository is false for the system's settings, the user's, and the environment's.
	fromRepository bool
}

// settingsReader collects every setting that a git command may come to use.
type settingsReader struct {
	environ  []string
	settings []setting
	// seen holds the repositories and files that have been read, as they may refer to each other.
	seen map[string]bool
}

func readSettings(ctx context.Context, environ, dirs []string) ([]setting, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	r := &settingsReader{environ: environ, seen: map[string]bool{}}
	for _, dir := range dirs {
		if err := r.readRepository(ctx, dir); err != nil {
			return nil, fmt.Errorf("cannot read git's settings in %s: %w", dir, err)
		}
	}
	return r.settings, nil
}

// firstVisit reports whether a repository or a file is still to be read.
func (r *settingsReader) firstVisit(path string) (bool, error) {
	if r.seen[path] {
		return false, nil
	}
	if len(r.seen) == maxSources {
		return false, fmt.Errorf("there are more than the limit of %d submodules and included files", maxSources)
	}
	r.seen[path] = true
	return true, nil
}

func (r *settingsReader) readRepository(ctx context.Context, dir string) error {
	dir, err := filepath.EvalSymlinks(dir) // git's paths are relative to where it really is
	if err != nil {
		return err
	}
	if first, err := r.firstVisit(dir); !first {
		return err
	}
	settings, err := r.list(ctx, dir)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(settings, func(s setting) bool { return s.key == "core.hookspath" && s.file == "" }) {
		return errors.New("this git ignores settings in the environment; kcode needs git 2.31 or newer")
	}
	if slices.ContainsFunc(settings, isConditionalInclude) {
		// Only this way does git name the files by absolute paths, which relative includes start from.
		gitDir, err := output(command(ctx, dir, r.environ, "rev-parse", "--absolute-git-dir"))
		if err != nil {
			return err
		}
		settings, err = r.list(ctx, dir, "--git-dir="+strings.TrimSuffix(string(gitDir), "\n"))
		if err != nil {
			return err
		}
	}
	if err := r.add(ctx, dir, settings); err != nil {
		return err
	}
	return r.readSubmodules(ctx, dir)
}

func isConditionalInclude(s setting) bool {
	pattern, _ := splitKey(s.key)
	return s.fromRepository && pattern == "includeif.*.path"
}

// add keeps settings, and reads the files that they include under a condition. One that does not hold
// now may hold during the command: `git worktree add` goes on in another folder, on another branch.
func (r *settingsReader) add(ctx context.Context, dir string, settings []setting) error {
	r.settings = append(r.settings, settings...)
	for _, s := range settings {
		if !isConditionalInclude(s) {
			continue
		}
		if err := r.readIncluded(ctx, dir, s); err != nil {
			return err
		}
	}
	return nil
}

func (r *settingsReader) readIncluded(ctx context.Context, dir string, include setting) error {
	path := include.value
	if !filepath.IsAbs(path) && !strings.HasPrefix(path, "~") && !strings.HasPrefix(path, "%(prefix)/") {
		folder, _ := filepath.Split(include.file)
		path = folder + path // not cleaned, since ".." after a link is for the system to resolve
	}
	expanded, err := output(command(ctx, dir, r.environ, "-c", "kcode.path="+path, "config", "-z", "--type=path", "kcode.path"))
	if err != nil {
		return err
	}
	path = strings.TrimSuffix(string(expanded), "\x00")
	// The same file has other neighbours when it is reached through a link, so the name counts, not the target.
	if first, err := r.firstVisit(path); !first {
		return err
	}
	if _, err := os.Stat(path); err != nil {
		return nil // git passes over it too
	}
	out, err := output(command(ctx, dir, r.environ, "config", "--file", path, "--includes", "--list", "-z", "--show-scope", "--show-origin"))
	if err != nil {
		return err
	}
	settings := parseSettings(string(out))
	for i := range settings {
		settings[i].fromRepository = true
	}
	return r.add(ctx, dir, settings)
}

// readSubmodules reads the repositories that the index refers to, since status and diff run git in each.
func (r *settingsReader) readSubmodules(ctx context.Context, dir string) error {
	environ := append(slices.Clip(r.environ), "GIT_LITERAL_PATHSPECS=0")
	out, err := output(command(ctx, dir, environ, "ls-files", "--stage", "--full-name", "-z", "--", ":/"))
	if err != nil {
		// Unless time is up there is no work tree or no readable index, and so the command finds no submodule either.
		return ctx.Err()
	}
	if !bytes.Contains(out, []byte(submoduleMode)) {
		return nil
	}
	top, err := output(command(ctx, dir, r.environ, "rev-parse", "--show-toplevel"))
	if err != nil {
		return ctx.Err()
	}
	dir = strings.TrimSuffix(string(top), "\n")
	for entry := range strings.SplitSeq(string(out), "\x00") {
		details, path, _ := strings.Cut(entry, "\t")
		if !strings.HasPrefix(details, submoduleMode) {
			continue
		}
		submodule := filepath.Join(dir, path)
		if _, err := os.Lstat(filepath.Join(submodule, ".git")); err != nil {
			continue
		}
		if err := r.readRepository(ctx, submodule); err != nil {
			return err
		}
	}
	return nil
}

// list returns the settings that hold in dir.
func (r *settingsReader) list(ctx context.Context, dir string, options ...string) ([]setting, error) {
	out, err := output(command(ctx, dir, r.environ, append(options, "config", "--list", "-z", "--show-scope", "--show-origin")...))
	return parseSettings(string(out)), err
}

// parseSettings reads the output of `git config --list -z --show-scope --show-origin`.
func parseSettings(text string) []setting {
	var settings []setting
	for fields := strings.Split(text, "\x00"); len(fields) >= 3; fields = fields[3:] {
		var s setting
		s.key, s.value, _ = strings.Cut(fields[2], "\n")
		if file, ok := strings.CutPrefix(fields[1], "file:"); ok {
			s.file = file
		}
		// Apple's git lists the settings that it ships under "unknown".
		s.fromRepository = !slices.Contains([]string{"system", "global", "command", "unknown"}, fields[0])
		settings = append(settings, s)
	}
	return settings
}
