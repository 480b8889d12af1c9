package snapshot

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/filestate"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
	"kcode.invalid/kcode.git/core/support/git"
)

// repository lends a snapshot the contents in git's packs, so that a large project need not be copied.
//
// The loan lasts for one command, after which whatever it replaced is copied out. Meanwhile the packs are held
// open, so even a command that prunes or deletes the repository cannot take them away. Loose objects are too
// many to hold, and are not relied on.
type repository struct {
	root    string
	environ []string
	// scratch is a folder in which held packs can be made a repository again.
	scratch string

	// asked says that git has been asked, and objects is its folder of objects, or empty if there is none.
	asked   bool
	objects string
	// packed maps the files of the last commit to their hashes, if those are in the packs that are named in packNames.
	packed    map[journal.Path]string
	packNames []string
	held      []*os.File
}

// refresh holds the packs, and brings packed in line with them. Unless wanted, it starts no git in a
// repository that it has not needed before.
func (r *repository) refresh(ctx context.Context, wanted bool) {
	if !r.asked && !wanted {
		return
	}
	if !r.asked {
		r.asked = true
		out, err := git.Output(ctx, r.root, r.environ, "rev-parse", "--git-path", "objects")
		if err == nil {
			r.objects = journal.Path(strings.TrimSuffix(string(out), "\n")).Abs(r.root)
		}
	}
	if r.objects == "" || len(r.held) > 0 {
		return
	}
	names := r.hold()
	if !slices.Equal(names, r.packNames) {
		r.packNames, r.packed = names, r.listPacked(ctx)
	}
}

// hold opens the packs and their indexes, and returns their names.
func (r *repository) hold() (names []string) {
	dir := filepath.Join(r.objects, "pack")
	entries, _ := os.ReadDir(dir) // with no packs, all is copied
	for _, e := range entries {
		if ext := filepath.Ext(e.Name()); ext != ".pack" && ext != ".idx" {
			continue
		}
		names = append(names, e.Name())
		if runtime.GOOS == "windows" {
			continue // there an open file would make git's own housekeeping fail
		}
		if file, err := os.Open(filepath.Join(dir, e.Name())); err == nil {
			r.held = append(r.held, file)
		}
	}
	return names
}

func (r *repository) release() {
	for _, file := range r.held {
		file.Close()
	}
	r.held = nil
}

func (r *repository) listPacked(ctx context.Context) map[journal.Path]string {
	out, err := git.Output(ctx, r.root, r.environ, "ls-tree", "-r", "-z", "HEAD")
	if err != nil {
		return nil
	}
	loose := r.looseObjects()
	packed := map[journal.Path]string{}
	for line := range strings.SplitSeq(string(out), "\x00") {
		head, path, _ := strings.Cut(line, "\t")
		if _, hash, isBlob := strings.Cut(head, " blob "); isBlob && !loose[hash] {
			packed[journal.Path(path)] = hash
		}
	}
	return packed
}

func (r *repository) looseObjects() map[string]bool {
	loose := map[string]bool{}
	folders, _ := readDir(r.objects, -1) // git would have failed on one that cannot be read
	for _, folder := range folders {
		if len(folder.Name()) != 2 {
			continue
		}
		objects, _ := readDir(filepath.Join(r.objects, folder.Name()), -1)
		for _, object := range objects {
			loose[folder.Name()+object.Name()] = true
		}
	}
	return loose
}

// copyBlobs puts contents into a pack, from the repository or else from the packs that it had before the command.
func (r *repository) copyBlobs(ctx context.Context, hashes []string, into *journal.Pack) error {
	if err := CopyBlobs(ctx, r.root, r.environ, hashes, into); err != nil {
		return err
	}
	missing := slices.DeleteFunc(hashes, into.Has)
	if len(missing) == 0 || len(r.held) == 0 {
		return nil
	}
	defer os.RemoveAll(r.scratch)
	if err := r.rebuild(); err != nil {
		return err
	}
	return CopyBlobs(ctx, r.scratch, r.environ, missing, into)
}

// rebuild makes a repository of the held packs. It is not bare, as safe.bareRepository may keep git from finding such a one.
func (r *repository) rebuild() error {
	gitDir := filepath.Join(r.scratch, ".git")
	packs := filepath.Join(gitDir, "objects", "pack")
	err := errors.Join(
		os.MkdirAll(packs, 0o700),
		os.MkdirAll(filepath.Join(gitDir, "refs"), 0o700),
		os.WriteFile(filepath.Join(gitDir, "HEAD"), []byte("ref: refs/heads/none\n"), 0o600),
	)
	if err != nil {
		return err
	}
	for _, held := range r.held {
		file, err := os.Create(filepath.Join(packs, filepath.Base(held.Name())))
		if err != nil {
			return err
		}
		_, err = io.Copy(file, io.NewSectionReader(held, 0, 1<<62))
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// CopyBlobs puts those of some contents that the repository at dir has into a pack, with one git process.
// That there is no repository or no git is no error.
func CopyBlobs(ctx context.Context, dir string, environ, hashes []string, into *journal.Pack) error {
	if len(hashes) == 0 {
		return nil
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	cmd, err := git.Command(running, dir, environ, "cat-file", "--batch")
	if err != nil {
		return err
	}
	cmd.Stdin = strings.NewReader(strings.Join(hashes, "\n") + "\n")
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if cmd.Start() != nil {
		return context.Cause(ctx)
	}
	err = readBlobs(bufio.NewReaderSize(out, 64<<10), into)
	stop()
	_ = cmd.Wait() // the caller sees what is missing
	return errors.Join(err, context.Cause(ctx))
}

// readBlobs reads the output of `git cat-file --batch` until it ends.
func readBlobs(out *bufio.Reader, into *journal.Pack) error {
	for {
		head, err := out.ReadString('\n')
		if err != nil {
			return nil
		}
		fields := strings.Fields(head)
		if len(fields) != 3 {
			continue // "HASH missing"
		}
		size, err := strconv.Atoi(fields[2])
		if err != nil || size < 0 || size > filestate.MaxSize {
			return nil
		}
		content := make([]byte, size+len("\n"))
		if _, err := io.ReadFull(out, content); err != nil {
			return nil
		}
		if err := into.Put(filestate.Hash(content[:size]), content[:size]); err != nil {
			return err
		}
	}
}
