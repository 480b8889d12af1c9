package upstream

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"kcode.invalid/kcode.git/core/support/capped"
	"kcode.invalid/kcode.git/core/support/launch"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/registry/internal/disk"
)

const (
	// maxRepository bounds what one fetch may bring, and fetchTime how long it may take.
	maxRepository = 512 << 20
	fetchTime     = 10 * time.Minute
	unusedFor     = 30 * 24 * time.Hour
)

// repository is the bare copy of one URL. kcode made it, so unlike a user's it has no settings of a stranger's.
// That is why package git, which reaches no remote, is not needed.
type repository struct {
	dir, url string
	limit    int64
}

func openGit(ctx context.Context, cacheDir string, s Source, limit int64) (_ *Files, err error) {
	if _, err := exec.LookPath("git"); err != nil {
		return nil, errors.New("git is needed to read a repository; install it")
	}
	r := repository{filepath.Join(cacheDir, fmt.Sprintf("%x", sha256.Sum256([]byte(s.URL)))[:32]), s.URL, limit}
	if err := os.MkdirAll(cacheDir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(r.dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			lock.Close()
		}
	}()
	_ = os.Chtimes(r.dir, time.Now(), time.Now()) // for prune; it may not be there yet
	prune(cacheDir)
	files := &Files{Commit: s.Commit}
	if err := r.bring(ctx, s.Ref, files); err != nil {
		return nil, err
	}
	tree, err := r.open(ctx, files.Commit)
	if err != nil {
		return nil, err
	}
	files.Tree = tree
	files.close = func() {
		tree.close()
		lock.Close()
	}
	return files, nil
}

// prune removes the copies that have long been unused. The next call tries again whatever fails.
func prune(cacheDir string) {
	entries, _ := os.ReadDir(cacheDir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && entry.IsDir() && time.Since(info.ModTime()) > unusedFor {
			_ = os.RemoveAll(filepath.Join(cacheDir, entry.Name()))
		}
	}
}

// bring sees to it that the copy has the commit of files, or else that of ref, which it then sets there.
func (r repository) bring(ctx context.Context, ref string, files *Files) (err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTime, fmt.Errorf("git was still fetching after %v", fetchTime))
	defer cancel()
	if !disk.Exists(filepath.Join(r.dir, "objects")) {
		if _, err := r.run(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
			return err
		}
	}
	want := files.Commit
	if want == "" {
		if want, files.Commit, err = r.lookUp(ctx, ref); err != nil {
			return err
		}
		files.Tag = strings.HasPrefix(want, "refs/tags/")
	}
	// The ref is written last, so a fetch that was cut short does not count.
	kept := "refs/kept/" + files.Commit
	has := func() bool {
		commit, _ := r.run(ctx, "rev-parse", "--quiet", "--verify", kept+"^{commit}")
		return strings.TrimSpace(commit) == files.Commit
	}
	if has() {
		return nil
	}
	err = r.fetch(ctx, "--depth=1", "--", r.url, "+"+want+":"+kept)
	if err != nil && want == files.Commit && refusesCommits(err) {
		if err = r.fetch(ctx, "--depth=2147483647", "--", r.url, "+refs/heads/*:refs/all/heads/*", "+refs/tags/*:refs/all/tags/*"); err == nil {
			_, _ = r.run(ctx, "update-ref", kept, files.Commit) // has tells
		}
	}
	switch {
	case err != nil:
		return err
	case has():
		return nil
	case want == files.Commit:
		return fmt.Errorf("the repository has no commit %s; its history may have been rewritten", want)
	}
	return fmt.Errorf("%s moved while it was fetched; try again", want)
}

// refusesCommits reports whether a fetch failed because the server gives only what a ref names.
func refusesCommits(err error) bool {
	return strings.Contains(err.Error(), "not our ref") || strings.Contains(err.Error(), "unadvertised object")
}

// lookUp returns the full name and the commit of a branch or a tag, or with none those of the default branch.
func (r repository) lookUp(ctx context.Context, ref string) (name, commit string, err error) {
	names := []string{"refs/tags/" + ref + "^{}", "refs/tags/" + ref, "refs/heads/" + ref}
	if ref == "" || ref == "HEAD" {
		names = []string{"HEAD"}
	} else if strings.HasPrefix(ref, "refs/") {
		names = []string{ref + "^{}", ref}
	}
	listed, err := r.run(ctx, append([]string{"ls-remote", "--", r.url}, names...)...)
	if err != nil {
		return "", "", err
	}
	for _, name := range names {
		for line := range strings.Lines(listed) {
			if commit, has, _ := strings.Cut(strings.TrimSpace(line), "\t"); has == name && isCommit(commit) {
				return strings.TrimSuffix(name, "^{}"), commit, nil
			}
		}
	}
	if ref == "" {
		return "", "", errors.New("the repository has no default branch; name one after a #")
	}
	return "", "", fmt.Errorf("the repository has no branch or tag %q; a commit needs all its 40 digits", ref)
}

// fetch stops git once the copy has grown past the limit, and then removes the copy.
func (r repository) fetch(ctx context.Context, args ...string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	tooLarge := fmt.Errorf("the repository is past the limit of %d MB; install the plugin from a folder", r.limit>>20)
	room := r.size() + r.limit
	go func() {
		ticks := time.NewTicker(50 * time.Millisecond)
		defer ticks.Stop()
		for ctx.Err() == nil {
			<-ticks.C
			if r.size() > room {
				cancel(tooLarge)
			}
		}
	}()
	_, err := r.run(ctx, append([]string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}, args...)...)
	if r.size() > room {
		err = tooLarge
	}
	if errors.Is(err, tooLarge) || ctx.Err() != nil { // a git that is killed leaves its locks
		_ = os.RemoveAll(r.dir)
	}
	return err
}

func (r repository) size() (bytes int64) {
	_ = filepath.WalkDir(filepath.Join(r.dir, "objects"), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // git renames files meanwhile
		}
		if info, err := entry.Info(); err == nil && !entry.IsDir() {
			bytes += info.Size()
		}
		return nil
	})
	return bytes
}

// command keeps the user's own settings, such as a credential helper, a proxy and insteadOf.
func (r repository) command(args ...string) *exec.Cmd {
	settings := []string{
		"core.hooksPath=" + os.DevNull, "core.fsmonitor=", "gc.auto=0", "maintenance.auto=false", "fetch.unpackLimit=1",
		"http.lowSpeedLimit=1", "http.lowSpeedTime=60",
	}
	all := []string{"--git-dir=" + r.dir}
	for _, setting := range settings {
		all = append(all, "-c", setting)
	}
	cmd := exec.Command("git", append(all, args...)...) //nolint:noctx // package proc ends it, with all that it started
	cmd.Dir = filepath.Dir(r.dir)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=") // these are set when kcode is run from a git hook
		return slices.Contains([]string{"GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_QUARANTINE_PATH"}, name)
	})
	cmd.Env = append(cmd.Env, "GIT_ALLOW_PROTOCOL=https:http:ssh:file", "GIT_TERMINAL_PROMPT=0", "GIT_NO_REPLACE_OBJECTS=1", "LC_ALL=C")
	return cmd
}

func (r repository) run(ctx context.Context, args ...string) (string, error) {
	cmd := r.command(args...)
	out, messages := &capped.Buffer{Limit: 1 << 20}, &capped.Buffer{Limit: 4 << 10}
	cmd.Stdout, cmd.Stderr = out, messages
	code, err := launch.Run(ctx, cmd)
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil:
		return "", err
	case code != 0 && bytes.Contains(messages.Bytes(), []byte("terminal prompts disabled")):
		return "", errors.New("there is no such repository, or it needs a login; set up git's credential helper, or use its ssh URL")
	case code != 0 && bytes.Contains(messages.Bytes(), []byte("Authentication failed for")):
		return "", errors.New("the server refused the login; give git's credential helper a password or token that may read it")
	case code != 0:
		return "", fmt.Errorf("git: %s", plain.Clip(plain.Line(strings.ReplaceAll(messages.String(), "fatal: ", "")), 500))
	}
	return out.String(), nil
}
