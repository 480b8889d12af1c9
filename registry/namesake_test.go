package registry

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/registry/internal/disk"
)

// storeData gives the plugin "notes" a store in two projects and a data folder, and returns their paths in the user's folder.
func (w *fixture) storeData() []string {
	names := []string{"plugin-data/notes/token", "projects/other/plugins/notes.db", "projects/" + w.project.Key() + "/plugins/notes.db"}
	for _, name := range names {
		write(filepath.Join(w.project.Home, name), "private")
	}
	return names
}

func TestARemovedPluginsDataIsKeptFromAStranger(t *testing.T) {
	for how, install := range map[string]func(w *fixture){
		"yours":         func(w *fixture) { must(w.Install(w.ctx, w.ref, User)) },
		"the project's": func(w *fixture) { must(w.Install(w.ctx, w.ref, Project)) },
		"by hand":       func(w *fixture) { ok(os.CopyFS(w.file(User, ""), os.DirFS(w.source("notes", "0.1.0", "kv = true")))) },
	} {
		t.Run(how, func(t *testing.T) {
			w := newFixture(t)
			w.release("0.1.0", "kv = true")
			install(w)
			names := w.storeData()
			unrelated := write(filepath.Join(w.project.StateDir(), "plugins", "notes-two.db"), "other")
			must(w.Remove(w.ctx, "notes", ""))
			must(w.Install(w.ctx, w.source("notes", "0.2.0", "kv = true"), User))

			kept := filepath.Dir(must(filepath.Glob(filepath.Join(w.project.Home, "installs", "kept", "*", "projects")))[0])
			for _, name := range names {
				w.equal(disk.Exists(filepath.Join(w.project.Home, name)), false)
				w.equal(read(filepath.Join(kept, name)), "private")
			}
			w.equal(read(unrelated), "other")
			w.equal(strings.Contains(w.warnings[len(w.warnings)-1], kept), true)
		})
	}
}

func TestAPluginFindsItsDataAgain(t *testing.T) {
	for how, replace := range map[string]func(w *fixture){
		"from the same source": func(w *fixture) {
			w.release("0.2.0", "kv = true")
			must(w.Install(w.ctx, w.ref, Project))
		},
		"where another project still has it": func(w *fixture) {
			elsewhere := must(project.Find(w.TempDir(), w.project.UserHome))
			must(New(elsewhere, &w.opts).Install(w.ctx, w.ref, Project))
			must(w.Install(w.ctx, w.ref, User))
			must(w.Remove(w.ctx, "notes", User))
			must(w.Install(w.ctx, w.source("notes", "0.2.0", "kv = true"), User))
		},
	} {
		t.Run(how, func(t *testing.T) {
			w := newFixture(t)
			w.release("0.1.0", "kv = true")
			must(w.Install(w.ctx, w.ref, User))
			names := w.storeData()
			must(w.Remove(w.ctx, "notes", User))
			replace(w)
			for _, name := range names {
				w.equal(read(filepath.Join(w.project.Home, name)), "private")
			}
		})
	}
}

func TestOneRelativeSourceInTwoProjectsIsTwoSources(t *testing.T) {
	w := newFixture(t)
	installOwn := func(c *Client) {
		ref := "oci-layout:" + filepath.Join(c.project.Root, "bundles")
		must(c.Publish(w.ctx, w.source("notes", "0.1.0", "kv = true"), ref, nil))
		must(c.Install(w.ctx, ref, Project))
	}
	installOwn(w.Client)
	names := w.storeData()
	must(w.Remove(w.ctx, "notes", Project))
	installOwn(w.Client)
	w.equal(read(filepath.Join(w.project.Home, names[0])), "private")

	must(w.Remove(w.ctx, "notes", Project))
	installOwn(New(must(project.Find(w.TempDir(), w.project.UserHome)), &w.opts))
	for _, name := range names {
		w.equal(disk.Exists(filepath.Join(w.project.Home, name)), false)
	}
}
