package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/registry/internal/cache"
	"kcode.invalid/kcode.git/registry/internal/lockfile"
	"kcode.invalid/kcode.git/registry/internal/oci"
)

// Options set up a [Client]. Validate, Test and Warn are never called at the same time.
type Options struct {
	// Validate and Test check the plugin in a folder, which may be a stranger's. A policy that requires
	// a check refuses every plugin while it is nil. Publish runs Validate if there is one.
	Validate, Test func(ctx context.Context, dir string) error
	// Review sees each install and update that the policy allows, before anything is changed, and says
	// whether to go on. Nil declines all that needs consent.
	Review func(ctx context.Context, p *Proposal) (bool, error)
	// Config gives the update channel, and the grants of single-file plugins. Nil means the defaults.
	Config *config.Config
	// Progress is told the bytes of a repository's bundle that have moved, by several goroutines at once.
	Progress func(repository string, done, total int64)
	// Warn is told what does not stop the work. The text is untrusted.
	Warn func(message string)
}

// Client manages the user's and one project's plugins. It is safe for concurrent use, also with other
// processes: each change is made whole or not at all.
type Client struct {
	project *project.Project
	opts    Options
	cache   cache.Cache
	// loading reads the locks for a host, which asks about each of its plugins.
	loading lockfile.Reader
	// calling is held during a check or a warning.
	calling sync.Mutex
}

// New returns a client, and reads nothing yet. opts may be nil.
func New(p *project.Project, opts *Options) *Client {
	return &Client{project: p, opts: *cmp.Or(opts, &Options{}), cache: cache.At(filepath.Join(p.Home, "cache", "bundles"))}
}

// ErrReference is wrapped when a reference is not well formed. It is for kcode's own modules, and may change in any release.
var ErrReference = oci.ErrReference

// Bundle describes a published plugin. Its text is the publisher's, and so untrusted.
type Bundle struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Kind        string `json:"kind"`
	Description string `json:"description,omitempty"`
	// Source is the repository or the folder, with no tag or digest.
	Source string `json:"source"`
	// Path is where the plugin is in there, and Commit is set if that is in git.
	Path   string `json:"path,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Marketplace is NAME@MARKETPLACE, if it was found in one.
	Marketplace string          `json:"marketplace,omitempty"`
	Digest      string          `json:"digest"`
	Grants      manifest.Grants `json:"grants"`
	Files       []File          `json:"files"`
	// Signers is empty for a bundle that is not signed.
	Signers []Signer `json:"signers"`
	// Brings and Unsupported are set for another agent's plugin. They say what it adds, in a line for each kind
	// of thing, and what it has that kcode does not honour.
	Brings      []string `json:"brings,omitempty"`
	Unsupported []string `json:"unsupported,omitempty"`
	// Missing names its submodules and its files in Git LFS, neither of which is fetched.
	Missing []string `json:"missing,omitempty"`
}

// File is one file of a bundle.
type File struct {
	Path   string `json:"path"`
	Size   int64  `json:"size"`
	Digest string `json:"digest"`
}

// Signer is a key that has signed a bundle, or that a signature merely names.
type Signer struct {
	// Key is the base64 SHA-256 of the public key. It is empty if the signature does not say.
	Key string `json:"key"`
	// KeyFile is the trusted key that verified the signature. Without one, anybody may have written it.
	KeyFile string `json:"key_file,omitempty"`
}

// State is what became of a plugin.
type State string

// The states.
const (
	Installed State = "installed"
	Replaced  State = "replaced"
	Removed   State = "removed"
	Unchanged State = "unchanged"
	Declined  State = "declined" // by [Options.Review]
	Passed    State = "passed"   // by [Client.Check]
	Failed    State = "failed"
)

// Result is the outcome for one plugin.
type Result struct {
	Name    string `json:"name"`
	Scope   Scope  `json:"scope,omitempty"`
	State   State  `json:"state"`
	Version string `json:"version,omitempty"`
	// Previous is the version that was replaced.
	Previous string `json:"previous,omitempty"`
	Source   string `json:"source,omitempty"`
	Digest   string `json:"digest,omitempty"`
	Commit   string `json:"commit,omitempty"`
	// Changes are the files that differ from those that were installed before.
	Changes []Change `json:"changes,omitempty"`
	// Kept is where the old files went, if no bundle has them.
	Kept string `json:"kept,omitempty"`
	// Err is the cause of [Failed]. In JSON its text is "problem".
	Err error `json:"-"`
}

// MarshalJSON adds the text of the error.
func (r Result) MarshalJSON() ([]byte, error) {
	type fields Result // without this method
	out := struct {
		fields
		Problem string `json:"problem,omitempty"`
	}{fields: fields(r)}
	if r.Err != nil {
		out.Problem = r.Err.Error()
	}
	return json.Marshal(out)
}

// String says what happened, in a line.
func (r Result) String() string {
	text := titled(r.Name, r.Version, r.Commit) + ": " + string(r.State)
	if r.State == Replaced && r.Previous != "" && r.Previous != r.Version {
		text = fmt.Sprintf("%s %s: installed in place of %s", r.Name, r.Version, r.Previous)
	}
	if r.Scope != "" {
		text += fmt.Sprintf(" (%s)", r.Scope)
	}
	if r.Kept != "" {
		text += "; your files are kept in " + r.Kept
	}
	return text
}

// titled names a plugin with its version, or else with its commit if it has one.
func titled(name, version, commit string) string {
	return strings.TrimSpace(name + " " + cmp.Or(version, commit[:min(len(commit), 7)]))
}

// failedIf returns r as it is for a nil error.
func (r Result) failedIf(err error) Result {
	if err != nil {
		r.State, r.Err = Failed, err
	}
	return r
}

// failures joins the errors of results, each told once.
func failures(results []Result) (err error) {
	told := map[string]bool{}
	for _, r := range results {
		if r.Err != nil && !told[r.Err.Error()] {
			told[r.Err.Error()] = true
			err = errors.Join(err, r.Err)
		}
	}
	return err
}

// causeOf returns why ctx ended, if it has, since err is then only a consequence.
func causeOf(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (c *Client) config() *config.Config {
	if c.opts.Config == nil {
		return config.Defaults()
	}
	return c.opts.Config
}

func (c *Client) warn(message string) {
	if c.opts.Warn != nil {
		c.calling.Lock()
		defer c.calling.Unlock()
		c.opts.Warn(message)
	}
}
