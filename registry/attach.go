package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/plugin/policy"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/registry/internal/archive"
	"kcode.invalid/kcode.git/registry/internal/disk"
	"kcode.invalid/kcode.git/registry/internal/oci"
)

// NewInstaller returns the [plugin.Options.Installer] for a host whose plugins may come from bundles. The
// loader can then verify them, offline, as the policy asks, and /plugins can install, update, roll back,
// remove and sync. It first ends any change that a killed process left half made.
//
// Of opts, only Validate and Test are used: the host asks and warns, and has the settings.
func NewInstaller(host *core.Host, opts *Options) plugin.Installer {
	c := New(host.Project(), nil)
	if err := c.recoverJournal(context.Background()); err != nil {
		host.Warn(context.Background(), "%v", err)
	}
	for _, scope := range c.scopes() {
		if disk.Exists(c.lockPath(scope)) {
			host.Start(func(ctx context.Context) error {
				if err := c.unsynced(scope); err != nil {
					host.Warn(ctx, "%v", err)
				}
				return nil
			})
		}
	}
	return installer{c, host, *cmp.Or(opts, &Options{})}
}

// Attach is short for [plugin.Attach] with [NewInstaller] as the installer.
func Attach(host *core.Host, loading *plugin.Options, opts *Options) *plugin.Loader {
	all := *cmp.Or(loading, &plugin.Options{})
	all.Installer = NewInstaller(host, opts)
	return plugin.Attach(host, &all)
}

type installer struct {
	client *Client
	host   *core.Host
	opts   Options
}

func (i installer) Origin(ctx context.Context, loaded plugin.Installed) (*policy.Origin, error) {
	return i.client.loadedOrigin(ctx, loaded)
}

func (i installer) Given(loaded plugin.Installed) manifest.Grants {
	lock, _ := i.client.loading.Read(i.client.lockPath(Scope(loaded.Scope))) // NewInstaller has warned of one that cannot be read
	return lock[loaded.Name].GivenGrants()
}

func (i installer) Give(ctx context.Context, loaded plugin.Installed, grant manifest.Grant) error {
	return i.client.Grant(ctx, loaded.Name, Scope(loaded.Scope), grant)
}

func (i installer) Commands(loader *plugin.Loader) []core.Command {
	return (&commands{host: i.host, opts: i.opts, loader: loader}).list()
}

// unsynced names the locked plugins that are missing, or are there in another version.
func (c *Client) unsynced(scope Scope) error {
	// A locked plugin that goes missing makes trust lapse, and it is sync that brings both back.
	wasTrusted := func(ch project.Change) bool { return ch.State != "new" }
	if scope == Project && !c.project.Trusted() && !slices.ContainsFunc(c.project.Pending(), wasTrusted) {
		return nil
	}
	lock, err := c.loading.Read(c.lockPath(scope))
	var behind []string
	for _, name := range slices.Sorted(maps.Keys(lock)) {
		p := c.place(scope, name, lock)
		if !disk.Exists(p.dir) {
			behind = append(behind, p.name+" is missing")
		} else if m, err := readManifest(p.dir); err == nil && m.Version != p.entry.Version && !c.project.Dev(p.name) {
			behind = append(behind, fmt.Sprintf("%s is at %s, not %s", p.name, m.Version, p.entry.Version))
		}
	}
	if len(behind) == 0 {
		return err
	}
	return fmt.Errorf("the plugins do not match %s: %s; run `kcode plugins sync`", c.lockPath(scope), strings.Join(behind, ", "))
}

// loadedOrigin is [plugin.Installer.Origin]. The lock only says what to look for: the digest proves the
// cached bundle, the signature proves the digest, and the bundle proves the files.
func (c *Client) loadedOrigin(ctx context.Context, loaded plugin.Installed) (*policy.Origin, error) {
	scope := Scope(loaded.Scope)
	lock, err := c.loading.Read(c.lockPath(scope))
	p := c.place(scope, loaded.Name, lock)
	if err != nil || !p.locked() {
		return nil, err
	}
	b := &unpacked{}
	if b.origin, err = c.pinned(scope, p.entry); err != nil {
		return nil, err
	}
	known := &policy.Origin{
		Repository: c.portable(b.origin), Digest: p.entry.Digest,
		Verify:    func(keyFiles []string) error { return adviseSync(b.verify(keyFiles)) },
		Unchanged: func() error { return adviseSync(c.compareLoaded(ctx, b.ref, loaded)) },
	}
	if !c.loadRecord(b, nil) {
		uncached := adviseSync(errors.New("its bundle has not been fetched on this machine"))
		known.Verify = func([]string) error { return uncached }
		known.Unchanged = func() error { return uncached }
	}
	return known, nil
}

func adviseSync(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w; run `kcode plugins sync`", err)
}

// compareLoaded compares both the folder, for its content files, and the code that was read from it,
// which is what will run whatever has become of the folder.
func (c *Client) compareLoaded(ctx context.Context, ref oci.Ref, loaded plugin.Installed) error {
	files, err := c.cache.Files(ctx, ref.Digest)
	if err != nil {
		return fmt.Errorf("its bundle cannot be read from the cache: %w", err)
	}
	installed, _, err := archive.Scan(loaded.Path)
	if err != nil {
		return err
	}
	if err := installed.Differ(files); err != nil {
		return err
	}
	read := maps.Clone(files)
	for path, data := range loaded.Files {
		read[path] = archive.File{Size: int64(len(data)), Digest: oci.Digest(data).String()}
	}
	return read.Differ(files)
}
