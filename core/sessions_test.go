package core_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// moveProject closes the host, renames the project's folder and opens a host in the new one.
func moveProject(t *testing.T, r *hosttest.Fixture) {
	r.Must(r.Close())
	moved := filepath.Join(filepath.Dir(r.Root), filepath.Base(r.Root)+"-moved")
	r.Must(os.Rename(r.Root, moved))
	t.Cleanup(func() { os.RemoveAll(moved) })
	r.Root = moved
	r.Reopen()
}

func TestASessionFollowsItsProject(t *testing.T) {
	r := hosttest.New(t)
	r.Say("the word is plum")
	id := r.Session.ID()
	r.Write(filepath.Join(r.Store().UndoDir(id), "kept"), "copy")
	for range 2 {
		moveProject(t, r)
		if left := r.Store().LeftBehind(); len(left) != 1 || left[0].ID != id {
			t.Fatalf("left behind: %+v, want only %s", left, id)
		}
		s, err := r.OpenSession(id[:20])
		r.Must(err)
		r.Session = s
		r.Say("which word?")
		r.Has(r.Sent(), "plum")
		if root, _ := s.Folders(); root != r.Root {
			t.Errorf("it works in %s, want %s", root, r.Root)
		}
		_, err = os.Stat(filepath.Join(r.Store().UndoDir(id), "kept"))
		r.Must(err)
	}
	r.Must(r.Close())
	r.Must(r.Store().Delete(id))
	if _, err := os.Stat(r.Store().UndoDir(id)); err == nil {
		t.Error("what undo kept outlived the session")
	}
}

func TestAnotherProjectsSessionIsOnlyCopied(t *testing.T) {
	r := hosttest.New(t)
	r.Say("the word is plum")
	id, home := r.Session.ID(), r.Root
	r.Root = t.TempDir()
	r.Reopen()
	_, err := r.OpenSession(id)
	r.Has(fmt.Sprint(err), "belongs to the project in "+home, "--fork")
	r.Has(fmt.Sprint(r.Store().Delete(id)), "belongs to")
	r.Session, err = r.ForkSession(id)
	r.Must(err)
	r.Say("which word?")
	r.Has(r.Sent(), "plum")
}

func TestOneTitleIsOneSession(t *testing.T) {
	r := hosttest.New(t)
	other := r.Another()
	first, err := r.Titled("Nightly")
	r.Must(err)
	if _, err := other.Titled("nightly"); !errors.Is(err, sessionlog.ErrInUse) {
		t.Fatalf("a second process got %v for a title that is not stored yet, want ErrInUse", err)
	}
	_, err = first.Prompt(t.Context(), core.Input{Text: "hello"})
	r.Must(err)
	if err := r.Session.Rename("NIGHTLY"); !errors.Is(err, sessionlog.ErrTitleTaken) {
		t.Errorf("renaming to a taken title gave %v", err)
	}
	r.Must(errors.Join(first.Rename("nightly"), first.Close()))
	second, err := other.Titled("Nightly")
	r.Must(err)
	if second.ID() != first.ID() {
		t.Errorf("the title has the sessions %s and %s", first.ID(), second.ID())
	}

	unused, err := r.Titled("draft")
	r.Must(errors.Join(err, unused.Close()))
	_, err = other.Titled("draft")
	r.Must(err)
}

// startInWorktree has the fixture's session work in a new worktree, which is released when the host closes.
func startInWorktree(t *testing.T, r *hosttest.Fixture) (path string) {
	path, release, err := r.NewWorktree(t.Context(), r.Root)
	r.Must(err)
	r.OnClose(func() { release() })
	r.Session, err = r.NewSession(&core.SessionOptions{Root: path})
	r.Must(err)
	r.Say("plan it")
	return path
}

func TestAWorktreeSessionNeverResumesInTheUsersCheckout(t *testing.T) {
	r := hosttest.New(t)
	r.Write("a", "one")
	r.Commit()
	path, id := startInWorktree(t, r), r.Session.ID()
	edit := func(content string) {
		r.Model.Add(scripted.Call("fs_write", `{"path":"b","content":"`+content+`"}`))
		r.Say("do it")
		data, _ := os.ReadFile(filepath.Join(path, "b"))
		r.Has(r.Read("b")+string(data), "(missing)", content)
	}

	resume := func() {
		r.Reopen()
		if r.Session.ID() == id {
			t.Error("a hook with no session of its own would work in the worktree")
		}
		var err error
		r.Session, err = r.OpenSession(id)
		r.Must(err)
	}
	resume() // it was deleted, having no changes
	if len(r.Seen(event.WorktreeCreated)) != 1 {
		t.Error("the hooks that set a worktree up were not told")
	}
	edit("first")

	r.Git("-C", path, "add", "b")
	r.Git("-C", path, "commit", "-qm", "on the branch")
	r.Must(errors.Join(r.Close(), os.RemoveAll(path)))
	resume()
	r.Has(r.Git("-C", path, "log", "--oneline"), "on the branch")

	moveProject(t, r)
	resume()
	edit("second")
	r.Has(r.Git("-C", path, "status", "--short"), "M b")

	r.Must(errors.Join(r.Close(), os.RemoveAll(path), os.RemoveAll(filepath.Join(r.Root, ".git"))))
	_, err := r.Another().OpenSession(id)
	r.Has(fmt.Sprint(err), "cannot go on without it")
}

func TestAWorktreeIsNotDeletedUnderAFork(t *testing.T) {
	r := hosttest.New(t)
	r.Commit()
	path := startInWorktree(t, r)
	_, err := r.Another().ForkSession(r.Session.ID())
	r.Must(errors.Join(err, r.Close()))
	_, err = os.Stat(path)
	r.Must(err)
}

func TestAWorktreeHasItsSubmodules(t *testing.T) {
	repository := func(submodule *hosttest.Fixture) *hosttest.Fixture {
		r := hosttest.New(t)
		r.Write("file", "shared code")
		r.Commit()
		if submodule != nil {
			r.Git("submodule", "add", "-q", submodule.Root, "sub")
			r.Git("submodule", "update", "-q", "--init", "--recursive")
			r.Commit()
		}
		return r
	}
	r := repository(repository(repository(nil)))
	for _, change := range []bool{false, true} {
		path, release, err := r.NewWorktree(t.Context(), r.Root)
		r.Must(err)
		data, err := os.ReadFile(filepath.Join(path, "sub", "sub", "file"))
		r.Has(fmt.Sprint(string(data), err), "shared code")
		if change {
			r.Write(filepath.Join(path, "sub", "sub", "new"), "work")
		}
		kept := release()
		if _, err := os.Stat(path); (err == nil) != change || (kept != "") != change {
			t.Errorf("with a change: %v; the worktree: %v; the message: %q", change, err, kept)
		}
	}
	r.Has(r.Git("status", "--short")+r.Warnings()+r.Read("sub/sub/file"), "!sub", "shared code")
}
