package registry

import (
	"archive/tar"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/support/record"
	"kcode.invalid/kcode.git/registry/internal/disk"
	"kcode.invalid/kcode.git/registry/internal/lockfile"
	"kcode.invalid/kcode.git/registry/internal/oci"
)

func TestTheSameFilesGiveTheSameDigest(t *testing.T) {
	w := newFixture(t)
	first := w.release("0.1.0+build.7", "")
	dir := w.source("notes", "0.1.0+build.7", "")
	ok(os.Chtimes(filepath.Join(dir, "main.lua"), time.Unix(1, 0), time.Unix(1, 0)))
	ok(os.Chmod(filepath.Join(dir, "main.lua"), 0o700))
	for _, litter := range []string{".env", ".git/config", "main.lua~", "target/debug/x"} {
		write(filepath.Join(dir, litter), "x")
	}
	for _, ref := range []string{"", "oci-layout:" + dir + "/dist", "oci-layout:" + dir + "/dist"} {
		w.equal(must(w.Publish(w.ctx, dir, ref, nil)).Digest, first.Digest)
	}
	w.equal(must(w.Install(w.ctx, "oci-layout:~/.kcode/bundles/notes:0.1.0+build.7", "")).Digest, first.Digest)
}

func TestPublishRefuses(t *testing.T) {
	w := newFixture(t)
	w.release("0.1.0", "")
	key, public := w.key()
	leaky := w.source("notes", "0.3.0", "")
	write(filepath.Join(leaky, "team.key"), string(key))
	linked := w.source("notes", "0.3.0", "")
	ok(os.Symlink("../outside", filepath.Join(linked, "data")))
	fine := w.source("notes", "0.3.0", "")
	w.fails(errOf(w.Publish(w.ctx, w.source("notes", "0.1.0", "kv = true"), w.ref, nil)), "0.1.0 is already published",
		`"plugin.toml" was changed`)
	w.fails(errOf(w.Publish(w.ctx, w.source("other", "0.1.0", ""), w.ref, nil)), `holds the plugin "notes"`)
	w.fails(errOf(w.Publish(w.ctx, leaky, w.ref, nil)), `"team.key" is a private key`)
	w.fails(errOf(w.Publish(w.ctx, linked, w.ref, nil)), `"data" is a link`)
	w.fails(errOf(w.Publish(w.ctx, fine, w.ref+":9.0.0", nil)), "the tag is 9.0.0")
	w.fails(errOf(w.Publish(w.ctx, fine, w.ref, []byte(read(public)))), "public key")
	w.fails(errOf(w.Publish(w.ctx, fine, "oci-layout:"+leaky, nil)), "holds other files")
	w.fails(errOf(w.Publish(w.ctx, t.TempDir(), w.ref, nil)), "plugin.toml")
	w.opts.Validate = func(context.Context, string) error { return errors.New("main.lua:1: broken") }
	w.fails(errOf(w.Publish(w.ctx, fine, w.ref, nil)), "main.lua:1: broken")
	w.equal(must(w.Inspect(w.ctx, w.ref)).Versions, []string{"0.1.0"})
	_, _, err := Keygen(public)
	w.fails(err, "never overwritten")
}

func TestFilesThatWerePackedDifferentlyKeepTheirDigest(t *testing.T) {
	w := newFixture(t)
	theirs := must(w.Inspect(w.ctx, w.forge("0.2.0", "{}", nil, nil)))
	w.equal(w.release("0.2.0", "kv = true").Digest, theirs.Digest)
}

func TestABadBundleChangesNothing(t *testing.T) {
	w := newFixture(t)
	w.release("0.1.0", "")
	must(w.Install(w.ctx, w.ref, User))
	w.refuses(w.forge("a", "{}", &tar.Header{Name: "../escaped"}, nil), "leaves the plugin's folder")
	w.refuses(w.forge("b", "{}", &tar.Header{Name: "zeros", Size: 1 << 40}, nil), "limit of 64 MB")
	w.refuses(w.forge("c", `{"name":"other"}`, nil, nil), `name "other"`)
	w.refuses(w.forge("d", `{"grants":[]}`, nil, nil), `grants "none"`)
	w.refuses(w.forge("e", `{"files":{}}`, nil, nil), "not those that its config lists")
	w.refuses(w.forge("9.9.9", "{}", nil, nil), "the tag is 9.9.9")
	w.refuses(w.forge("f", "{}", nil, func(m *v1.Manifest) {
		m.ArtifactType, m.Config.MediaType = "", types.OCIConfigJSON
	}), "container image")
	w.refuses(w.forge("g", "{}", nil, func(m *v1.Manifest) { m.ArtifactType = "application/vnd.kcode.plugin.v2" }), "upgrade kcode")
	w.refuses(w.forge("h", "{}", nil, func(m *v1.Manifest) { m.Layers = nil }), "exactly one layer")
	w.refuses(w.forge("i", "{}", nil, func(m *v1.Manifest) { m.Layers[0].Size-- }), "wrong size")
	w.refuses(w.ref+":nope", "not found", "0.1.0")
	w.refuses(w.ref+"-typo", "nothing is published")
	must(w.Publish(w.ctx, w.source("notes", "0.5.0", ""), w.host+"/stranger/notes", nil))
	w.refuses(w.host+"/stranger/notes", "already installed from "+w.ref)
}

func TestThePolicyIsAppliedBeforeAnyCodeRunsOrAnyoneIsAsked(t *testing.T) {
	w := newFixture(t)
	digest := w.release("0.1.0", "kv = true").Digest
	_, public := w.key()
	w.opts.Validate = func(context.Context, string) error { panic("a refused plugin ran") }
	for rule, why := range map[string]string{
		`blocklist = ["no*"]`: "blocklist", `blocklist = ["` + digest + `"]`: digest, `deny_capabilities = ["kv"]`: "deny_capabilities",
		`required = ["notes@example.com/notes"]`: "required from", `blocklst = []`: "unknown key",
	} {
		w.policy("[plugins]\n%s\n[registry]\nrequired_checks = ['validate']", rule)
		w.refuses(w.ref, why, "policy")
	}
	w.policy("[registry]\nrequired_checks = ['validate', 'signature']\ntrusted_keys = [%q]", public)
	w.refuses(w.ref, "not signed")
	w.policy("[registry]\nrequired_checks = ['test']")
	w.refuses(w.ref, "the test check failed", "cannot run it")
	w.opts.Test = func(_ context.Context, dir string) error { return errors.New(read(filepath.Join(dir, "main.lua"))) }
	w.refuses(w.ref, "the test check failed: -- 0.1.0")
	w.policy("[registry]\nallow = ['%s/other/*']", w.host)
	w.requests.Store(0)
	w.refuses(w.ref, "[registry] allow")
	w.equal(w.requests.Load(), 0)
	w.equal(len(w.proposals), 0)
}

func TestUpdateAsksOnlyAboutWhatIsNew(t *testing.T) {
	w := newFixture(t)
	w.release("0.1.0", "kv = true\n'net.http' = ['a.example']")
	must(w.Install(w.ctx, w.ref, User))
	for _, version := range []string{"0.10.0", "0.9.0", "1.0.0-beta.1"} {
		w.release(version, "kv = true\n'net.http' = ['a.example']")
	}
	w.opts.Review = nil
	w.equal(must(w.Update(w.ctx, "", "")), "[notes 0.10.0: installed in place of 0.1.0 (user)]")

	w.release("0.11.0", "kv = true\n'net.http' = ['a.example', 'b.example']")
	w.equal(must(w.Update(w.ctx, "notes", ""))[0].State, Declined)
	var shown string
	w.opts.Review = func(_ context.Context, p *Proposal) (bool, error) {
		shown = p.String()
		w.equal(strings.Contains(p.Diff(), "--- 0.10.0\n+-- 0.11.0"), true)
		return true, nil
	}
	must(w.Update(w.ctx, "", ""))
	if !strings.Contains(shown, "RISKY: send what it knows to b.example [net.http]") || strings.Contains(shown, "[kv]") ||
		!strings.Contains(shown, "changed  main.lua") {
		t.Error(shown)
	}
	w.opts.Review = nil
	for _, journal := range [][2]string{{"rc", "0.11.0"}, {"beta", "1.0.0-beta.1"}, {"stable", "1.0.0-beta.1"}} {
		w.opts.Config = &config.Config{Updater: config.Updater{DefaultChannel: journal[0]}}
		w.equal(must(w.Update(w.ctx, "", ""))[0].Version, journal[1])
	}
	w.requests.Store(0)
	w.equal(must(w.Rollback(w.ctx, "notes", "")).Version, "0.11.0")
	w.equal(read(w.file(User, "main.lua")), "-- 0.11.0\n")
	w.equal(must(w.Rollback(w.ctx, "notes", "")).Version, "1.0.0-beta.1")
	w.equal(w.requests.Load(), 0)
	w.fails(errOf(w.Update(w.ctx, "nots", "")), `"notes"`)
}

func TestFilesThatNoBundleHasAreKept(t *testing.T) {
	w := newFixture(t)
	w.release("0.1.0", "")
	write(w.file(User, "main.lua"), "mine")
	w.refuses(w.ref, "did not come from a bundle")
	w.equal(read(filepath.Join(must(w.Remove(w.ctx, "notes", "")).Kept, "main.lua")), "mine")
	must(w.Install(w.ctx, w.ref, User))
	write(w.file(User, "main.lua"), "edited")
	w.equal(read(filepath.Join(must(w.Sync(w.ctx))[0].Kept, "main.lua")), "edited")
	w.equal(must(w.Remove(w.ctx, "notes", "")), "notes 0.1.0: removed (user)")
	w.equal(len(w.state()), 1) // the empty lock
}

func TestInstallsAtOnceLeaveTheLockAndTheFoldersAgreed(t *testing.T) {
	w := newFixture(t)
	refs := []string{w.ref + ":0.1.0", w.ref + ":0.2.0"}
	w.release("0.1.0", "")
	w.release("0.2.0", "")
	for _, name := range []string{"a", "b", "c"} {
		refs = append(refs, must(w.Publish(w.ctx, w.source(name, "1.0.0", ""), w.host+"/team/"+name, nil)).Source)
	}
	var reviewing, work sync.WaitGroup
	reviewing.Add(len(refs))
	errs := make([]error, len(refs))
	for i, ref := range refs {
		c := New(w.project, &Options{Review: func(context.Context, *Proposal) (bool, error) {
			reviewing.Done()
			reviewing.Wait()
			return true, nil
		}})
		work.Go(func() { _, errs[i] = c.Install(w.ctx, ref, User) })
	}
	work.Wait()
	w.fails(errors.Join(errs...), "changed by another command")
	w.equal(len(must(w.Check(w.ctx))), 4)
}

// Each case stops where a kill could, and leaves the rest to the next command.
func TestAKillLeavesOneWholeVersion(t *testing.T) {
	for name, c := range map[string]struct {
		reach func(journal)
		want  string
	}{
		"staged":           {func(journal) {}, "0.1.0"},
		"old folder moved": {func(s journal) { ok(os.Rename(s.Dir, s.old())) }, "0.1.0"},
		"swapped":          {func(s journal) { ok(s.swap()) }, "0.2.0"},
		"locked":           {func(s journal) { ok(s.swap()); ok(s.writeLock()) }, "0.2.0"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newFixture(t)
			w.release("0.1.0", "")
			must(w.Install(w.ctx, w.ref, Project))
			w.release("0.2.0", "")
			ref := must(oci.ParseRef(w.ref))
			b := must(w.fetch(w.ctx, oci.Open(ref, nil), ref))
			p := must(w.lockedPlaces(Project))[0]
			s := journal{Version: journalVersion, Home: w.home(Project), Name: p.name, Dir: p.dir, Old: p.entry, New: w.entryFor(Project, b)}
			ok(errors.Join(w.addToCache(b), disk.Move(b.dir, s.fresh()), record.Write(w.journalPath(), s)))
			c.reach(s)
			w.equal(must(w.Check(w.ctx)), "[notes "+c.want+": passed (project)]")
			w.equal(disk.Exists(s.staging()) || disk.Exists(w.journalPath()), false)
		})
	}
}

func TestALockThatCannotBeWrittenLeavesTheOldFolder(t *testing.T) {
	w := newFixture(t)
	w.release("0.1.0", "")
	must(w.Install(w.ctx, w.ref, User))
	w.release("0.2.0", "")
	ref := must(oci.ParseRef(w.ref))
	b := must(w.fetch(w.ctx, oci.Open(ref, nil), ref))
	write(w.lockPath(User), "[")
	before := w.state()
	s := journal{Home: w.home(User), Name: "notes", Dir: w.file(User, ""), New: w.entryFor(User, b)}
	w.fails(w.perform(s, b, false, nil), lockfile.Name)
	w.equal(maps.Equal(before, w.state()), true)
}
