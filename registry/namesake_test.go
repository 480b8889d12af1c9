package registry

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/registry/internal/disk"
)

// storeData gives a scope's plugin "notes" a data folder and a store in two projects, and returns their paths in the user's folder.
func (w *fixture) storeData(scope Scope) []string {
	data := must(filepath.Rel(w.project.Home, plugin.DataDir(w.project, string(scope), "notes")))
	names := []string{data + "/token", "projects/other/plugins/notes.db", "projects/" + w.project.Key() + "/plugins/notes.db"}
	for _, name := range names {
		write(filepath.Join(w.project.Home, name), "private")
	}
	return names
}

func TestARemovedPluginsDataIsKeptFromAStranger(t *testing.T) {
	for how, install := range map[string]func(w *fixture) Scope{
		"yours":         func(w *fixture) Scope { return must(w.Install(w.ctx, w.ref, User)).Scope },
		"the project's": func(w *fixture) Scope { return must(w.Install(w.ctx, w.ref, Project)).Scope },
		"by hand": func(w *fixture) Scope {
			ok(os.CopyFS(w.file(User, ""), os.DirFS(w.source("notes", "0.1.0", "kv = true"))))
			return User
		},
	} {
		t.Run(how, func(t *testing.T) {
			w := newFixture(t)
			w.release("0.1.0", "kv = true")
			scope := install(w)
			names := w.storeData(scope)
			unrelated := write(filepath.Join(w.project.StateDir(), "plugins", "notes-two.db"), "other")
			must(w.Remove(w.ctx, "notes", ""))
			must(w.Install(w.ctx, w.source("notes", "0.2.0", "kv = true"), scope))

			kept := filepath.Dir(must(filepath.Glob(filepath.Join(w.project.Home, "installs", "kept", "*", "projects")))[0])
			for _, name := range names {
				w.equal(disk.Exists(filepath.Join(w.project.Home, name)), false)
				w.equal(read(filepath.Join(kept, name)), "private")
			}
			w.equal(read(unrelated), "other")
			w.equal(strings.Contains(strings.Join(w.warnings, "\n"), kept), true)
		})
	}
}

func TestAPluginFindsItsDataAgain(t *testing.T) {
	for _, scope := range []Scope{User, Project} {
		w := newFixture(t)
		w.release("0.1.0", "kv = true")
		must(w.Install(w.ctx, w.ref, User))
		names := w.storeData(User)
		must(w.Remove(w.ctx, "notes", User))
		w.release("0.2.0", "kv = true")
		must(w.Install(w.ctx, w.ref, scope))
		for _, name := range names {
			w.equal(read(filepath.Join(w.project.Home, name)), "private")
		}
	}
}

func TestAPluginInAnotherProjectKeepsItsStoreWhenAStrangerComes(t *testing.T) {
	w := newFixture(t)
	w.release("0.1.0", "kv = true")
	must(w.Install(w.ctx, w.ref, User))
	names := w.storeData(User)
	must(w.Remove(w.ctx, "notes", User))
	elsewhere := must(project.Find(w.TempDir(), w.project.UserHome))
	must(New(elsewhere, &w.opts).Install(w.ctx, w.ref, Project))
	must(w.Install(w.ctx, w.source("notes", "0.2.0", "kv = true"), User))
	w.equal(disk.Exists(filepath.Join(w.project.Home, names[0])), false)
	w.equal(read(filepath.Join(w.project.Home, names[1])), "private")
}

func TestSettingsOutliveASyncButNotAStranger(t *testing.T) {
	w := newFixture(t)
	w.release("0.1.0", "kv = true")
	must(w.Install(w.ctx, w.ref, Project))
	settings := write(filepath.Join(w.project.Home, "secrets", "plugins", "notes@"+w.project.Key()+".json"), "private")
	withPlugin := read(w.lockPath(Project))
	withoutPlugin, _, _ := strings.Cut(withPlugin, "[")
	for _, lock := range []string{withoutPlugin, withPlugin, withoutPlugin} {
		write(w.lockPath(Project), lock)
		must(w.Sync(w.ctx))
		w.equal(disk.Exists(w.file(Project, "")), lock == withPlugin)
		w.equal(read(settings), "private")
	}
	must(w.Install(w.ctx, w.source("notes", "0.2.0", "kv = true"), Project))
	w.equal(disk.Exists(settings), false)
}

func TestOneRelativeSourceInTwoProjectsIsTwoSources(t *testing.T) {
	w := newFixture(t)
	installOwn := func(c *Client) {
		ref := "oci-layout:" + filepath.Join(c.project.Root, "bundles")
		must(c.Publish(w.ctx, w.source("notes", "0.1.0", "kv = true"), ref, nil))
		must(c.Install(w.ctx, ref, Project))
	}
	installOwn(w.Client)
	names := w.storeData(Project)
	must(w.Remove(w.ctx, "notes", Project))
	installOwn(w.Client)
	w.equal(read(filepath.Join(w.project.Home, names[0])), "private")

	must(w.Remove(w.ctx, "notes", Project))
	installOwn(New(must(project.Find(w.TempDir(), w.project.UserHome)), &w.opts))
	for _, store := range names[1:] {
		w.equal(disk.Exists(filepath.Join(w.project.Home, store)), false)
	}
}
