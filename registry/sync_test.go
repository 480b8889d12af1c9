package registry

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/support/record"
	"kcode.invalid/kcode.git/registry/internal/disk"
	"kcode.invalid/kcode.git/registry/internal/oci"
)

func TestATeammateGetsTheLockedBytesAndKeepsTrust(t *testing.T) {
	w := newFixture(t)
	w.release("0.1.0", "kv = true")
	ok(w.project.Trust())
	must(w.Install(w.ctx, w.ref, Project))
	w.equal(w.project.Recheck(), true)
	w.release("0.2.0", "")

	mate := w.as(t.TempDir())
	lock := read(write(mate.lockPath(Project), "\uFEFF"+strings.ReplaceAll(read(w.lockPath(Project)), "\n", "\r\n")))
	ok(mate.project.Trust())
	w.fails(mate.unsynced(Project), "notes is missing", "kcode plugins sync")
	w.fails(errOf(mate.Check(w.ctx)), "kcode plugins sync")
	w.equal(must(mate.Sync(w.ctx)), "[notes 0.1.0: installed (project)]")
	w.equal(mate.project.Recheck(), true)
	w.equal(read(mate.lockPath(Project)), lock)

	w.requests.Store(0)
	w.equal(must(mate.Sync(w.ctx)), "[notes 0.1.0: unchanged (project)]")
	write(mate.file(Project, "extra.lua"), "")
	w.fails(errOf(mate.Check(w.ctx)), `"extra.lua" was added`)
	must(mate.Sync(w.ctx))
	w.equal(w.requests.Load(), 0)
	must(mate.Check(w.ctx))

	ok(os.RemoveAll(mate.file(Project, "")))
	w.equal(mate.project.Recheck(), false)
	w.fails(mate.unsynced(Project), "notes is missing", "kcode plugins sync")
	must(mate.Sync(w.ctx))
	w.equal(mate.project.Recheck(), true)

	must(w.Update(w.ctx, "", ""))
	write(mate.lockPath(Project), read(w.lockPath(Project)))
	w.equal(must(mate.Sync(w.ctx)), "[notes 0.2.0: installed in place of 0.1.0 (project)]")
	w.equal(mate.project.Recheck(), false) // somebody else changed the lock

	must(w.Remove(w.ctx, "notes", ""))
	write(mate.lockPath(Project), read(w.lockPath(Project)))
	write(filepath.Join(mate.home(Project), "plugins", "mine.lua"), "")
	w.equal(must(mate.Sync(w.ctx)), "[notes: removed (project)]")
}

func TestSyncFetchesInParallel(t *testing.T) {
	w := newFixture(t)
	var arrived sync.WaitGroup
	for _, name := range []string{"a", "b", "c"} {
		must(w.Install(w.ctx, must(w.Publish(w.ctx, w.source(name, "1.0.0", ""), w.host+"/team/"+name, nil)).Source, Project))
		arrived.Add(1)
	}
	// No manifest is served until all three are wanted.
	w.between(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.Contains(r.URL.Path, "/manifests/sha256:") {
			arrived.Done()
			arrived.Wait()
		}
		next.ServeHTTP(rw, r)
	})
	w.equal(len(must(w.as(w.project.Root).Sync(w.ctx))), 3)
}

func TestALockIsNotTakenAtItsWord(t *testing.T) {
	w := newFixture(t)
	w.release("0.1.0", "inject = true")
	must(w.Install(w.ctx, w.ref, Project))
	honest := read(w.lockPath(Project))
	for _, lie := range [][3]string{
		{`"inject",`, "", `with ["inject"]`}, {"plugins.notes", "plugins.other", "is that of notes"},
		{"0.1.0", "0.1.1", "is that of notes 0.1.0"}, {"/team/notes", "/approved/notes", "not found"},
	} {
		write(w.lockPath(Project), strings.Replace(honest, lie[0], lie[1], 1))
		w.fails(errOf(w.Sync(w.ctx)), lie[2])
	}
}

func TestAProjectCannotSteerSyncOutsideItself(t *testing.T) {
	w := newFixture(t)
	w.release("0.1.0", "")
	must(w.Install(w.ctx, w.ref, Project))
	folder, outside := filepath.Join(w.home(Project), "plugins"), t.TempDir()
	ok(errors.Join(os.RemoveAll(folder), os.Symlink(outside, folder)))
	w.fails(errOf(w.Sync(w.ctx)), "is a link")
	w.equal(len(must(os.ReadDir(outside))), 0)
}

func TestADamagedCacheCostsADownload(t *testing.T) {
	w := newFixture(t)
	w.release("0.1.0", "")
	must(w.Install(w.ctx, w.ref, User))
	for _, blob := range must(filepath.Glob(filepath.Join(string(w.cache.Blobs), "*", "*", "*"))) {
		write(blob, strings.ToUpper(read(blob)))
		ok(os.RemoveAll(w.file(User, "")))
		w.equal(must(w.Sync(w.ctx)), "[notes 0.1.0: installed (user)]")
	}
}

func TestTheCacheDropsOnlyWhatIsLongUnused(t *testing.T) {
	w := newFixture(t)
	var manifests []string
	for _, version := range []string{"0.1.0", "0.2.0", "0.3.0"} {
		manifests = append(manifests, w.cache.Path(must(oci.ParseDigest(w.release(version, "").Digest))))
		must(w.Install(w.ctx, w.ref, User))
	}
	for _, path := range manifests {
		ok(os.Chtimes(path, time.Unix(1, 0), time.Unix(1, 0)))
	}
	must(w.Install(w.ctx, w.ref, User))
	w.equal([]bool{disk.Exists(manifests[0]), disk.Exists(manifests[1]), disk.Exists(manifests[2])}, []bool{false, true, true})
}

func TestCheckCoversPluginsWithNoLockEntry(t *testing.T) {
	w := newFixture(t)
	write(w.file(Project, "plugin.toml"), manifestText("notes", "0.1.0", "kv = true"))
	write(filepath.Join(w.home(User), "plugins", "clock.lua"), "")
	w.equal(must(w.Check(w.ctx)), "[clock: passed (user) notes: passed (project)]")
	w.opts.Config = &config.Config{Plugins: map[string]map[string]any{"capabilities": {"clock": []any{"exec"}}}}
	w.opts.Validate = func(context.Context, string) error { return errors.New("broken") }
	for rule, why := range map[string]string{
		"[plugins]\nblocklist = ['notes']": `"notes" is refused`, "[plugins]\ndeny_capabilities = ['exec']": `"clock" is refused`,
		"[plugins]\nrequired = ['guard']": `"guard" is required`, "[plugins]\nrequired = ['notes']": "not valid: broken",
		"[registry]\nallow = ['**']": "needs a lock entry", "[registry]\nrequired_checks = ['validate']": "validate check failed",
	} {
		w.policy("%s", rule)
		w.fails(errOf(w.Check(w.ctx)), why)
	}
}

func TestStoredFormatsOpen(t *testing.T) {
	w := newFixture(t)
	ok(os.CopyFS(w.project.Home, os.DirFS("testdata/v1")))
	p := must(w.lockedPlaces(User))[0]
	w.equal(p.entry.Granted(), "kv, net.http (api.example.com)")
	w.equal(must(w.readHistory()).Folders["/home/user/.kcode/plugins/notes"].Current.Equal(p.entry), true)
	w.equal(must(w.cache.Record(must(oci.ParseDigest(p.entry.Digest)))).Sources, []string{p.entry.Source})
	var s journal
	ok(record.Read("testdata/v1/pending.json", journalVersion, &s))
	w.equal(s.New.Equal(p.entry), true)
	found := must(w.Inspect(w.ctx, "oci-layout:~/.kcode/layout", "testdata/v1/team.pub"))
	w.equal(found.Digest, p.entry.Digest)
	for _, path := range []string{w.journalPath(), w.historyPath(), w.lockPath(User)} {
		write(path, map[bool]string{true: `{"version": 2}`, false: "version = 3\nplugins = 7"}[filepath.Ext(path) == ".json"])
		w.fails(errOf(w.Sync(w.ctx)), path, "upgrade kcode")
		ok(errors.Join(os.Remove(path), os.RemoveAll(w.journalPath())))
	}
}

// The first release published, signed and locked this project's plugin, which holds each grant that there was.
func TestAProjectThatTheFirstReleaseLockedStillSyncs(t *testing.T) {
	dir := t.TempDir()
	ok(os.CopyFS(dir, os.DirFS("testdata/v1-project")))
	w := newFixture(t).as(dir)
	w.equal(must(w.Sync(w.ctx)), "[wide 1.0.0: installed (project)]")
	w.equal(must(w.Check(w.ctx)), "[wide 1.0.0: passed (project)]")
	w.equal(string(must(os.ReadFile(w.lockPath(Project)))), string(must(os.ReadFile("testdata/v1-project/.kcode/plugins.lock"))))
}

func TestARequiredPluginThatIsMissingSaysHowToGetIt(t *testing.T) {
	w := newFixture(t)
	w.policy("[plugins]\nrequired = ['notes@%s']", w.ref)
	w.fails(errOf(w.Check(w.ctx)), "kcode plugins sync", "kcode plugins install "+w.ref)
}
