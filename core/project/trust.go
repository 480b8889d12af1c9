package project

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/support/record"
)

const trustVersion = 1

// trustRecord is what the user agreed to.
type trustRecord struct {
	Version int    `json:"version"`
	Root    string `json:"root"`
	// Files maps each pinned file to its SHA-256.
	Files map[string]string `json:"files"`
	Dev   []string          `json:"dev,omitempty"`
	// Hooks maps each of Claude Code's settings files to the SHA-256 of its hooks. A change stops only those.
	Hooks map[string]string `json:"hooks,omitempty"`
}

// Change is something that the user has not agreed to yet. It is for kcode's own modules, and may change in any release.
type Change struct {
	// Path is relative to the root, with slashes.
	Path string
	// State is "new", "changed" or "removed".
	State string
}

func (p *Project) trustFile() string { return filepath.Join(p.StateDir(), "trust.json") }

// recorded returns an empty record, which trusts nothing, when there is none that can be read.
func (p *Project) recorded() trustRecord {
	var r trustRecord
	if record.Read(p.trustFile(), trustVersion, &r) != nil {
		return trustRecord{}
	}
	return r
}

// Trusted reports whether the project's settings, plugins, servers and content may be used.
// It looks at the files once; see [Project.Recheck]. It is for kcode's own modules, and may change in any release.
func (p *Project) Trusted() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.checked {
		r := p.recorded()
		p.checked, p.dev = true, r.Dev
		p.trusted = r.Version > 0 && len(p.changes(r)) == 0
	}
	return p.trusted || p.once
}

// Recheck is [Project.Trusted] after another look at the files.
// It is for kcode's own modules, and may change in any release.
func (p *Project) Recheck() bool {
	p.mu.Lock()
	p.checked = false
	p.mu.Unlock()
	return p.Trusted()
}

// TrustOnce trusts the project for as long as p lives, and records nothing.
// It is for kcode's own modules, and may change in any release.
func (p *Project) TrustOnce() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.once = true
}

// Trust records trust in the project as it is now. It is for kcode's own modules, and may change in any release.
func (p *Project) Trust() error { return p.pin(true) }

// TrustDev is [Project.Trust], and leaves one plugin's code, but not its manifest, free to change.
// It is for kcode's own modules, and may change in any release.
func (p *Project) TrustDev(plugin string) error { return p.pin(true, plugin) }

// Dev reports whether the project is trusted and the plugin was named to [Project.TrustDev].
// It is for kcode's own modules, and may change in any release.
func (p *Project) Dev(plugin string) bool {
	trusted := p.Trusted()
	p.mu.Lock()
	defer p.mu.Unlock()
	return trusted && slices.Contains(p.dev, plugin)
}

// Distrust forgets the recorded trust. It is for kcode's own modules, and may change in any release.
func (p *Project) Distrust() error {
	defer p.Recheck()
	if err := os.Remove(p.trustFile()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Edit runs change, which edits pinned files at the user's command. Trust that was recorded and whole
// before it is renewed after it. It is for kcode's own modules, and may change in any release.
func (p *Project) Edit(change func() error) error {
	r := p.recorded()
	whole := r.Version > 0 && len(p.changes(r)) == 0
	err := change()
	if whole {
		return errors.Join(err, p.pin(false))
	}
	return err
}

// Pending returns what trusting the project would newly let in. It is empty when the project and
// its hooks are trusted, or there is nothing to trust. It is for kcode's own modules, and may change in any release.
func (p *Project) Pending() []Change {
	r := p.recorded()
	if p.Trusted() {
		return p.pendingHooks(r)
	}
	changes := append(p.changes(r), p.pendingHooks(r)...)
	if r.Version == 0 {
		for _, folder := range p.contentFolders() {
			changes = append(changes, Change{folder + "/", "new"})
		}
	}
	return changes
}

// Notice returns one line that says what is skipped for lack of trust, or "" if nothing is.
// It is for kcode's own modules, and may change in any release.
func (p *Project) Notice() string {
	pending := p.Pending()
	if len(pending) == 0 {
		return ""
	}
	var paths []string
	for _, change := range pending[:min(len(pending), 3)] {
		paths = append(paths, change.Path)
	}
	list := strings.Join(paths, ", ")
	if more := len(pending) - len(paths); more > 0 {
		list += fmt.Sprintf(" and %d more", more)
	}
	if p.Trusted() {
		return "the hooks in " + list + " are skipped, as you have not trusted them as they are; review them, then run `kcode trust`"
	}
	if p.recorded().Version > 0 {
		return "this project's settings, plugins, servers and content are skipped, as trust lapsed when " + list +
			" changed; review that, then run `kcode trust`"
	}
	return "this project is not trusted, so kcode skipped " + list + "; review that, then run `kcode trust`"
}

// pin records the files as they are, and with hooks also those of Claude Code's settings.
func (p *Project) pin(hooks bool, dev ...string) error {
	defer p.Recheck()
	return record.Update(p.trustFile(), trustVersion, func(r *trustRecord) error {
		r.Dev = slices.Compact(slices.Sorted(slices.Values(append(r.Dev, dev...))))
		if hooks {
			r.Hooks = p.hookSums()
		}
		files, err := p.fingerprint()
		r.Version, r.Root, r.Files = trustVersion, p.Root, files
		return err
	})
}

func (p *Project) changes(r trustRecord) []Change {
	now, err := p.fingerprint()
	if err != nil {
		return []Change{{err.Error(), "new"}}
	}
	all := maps.Clone(now)
	maps.Copy(all, r.Files)
	var changes []Change
	for _, path := range slices.Sorted(maps.Keys(all)) {
		switch was, is := r.Files[path], now[path]; {
		case was == is || free(path, r.Dev):
		case was == "":
			changes = append(changes, Change{path, "new"})
		case is == "":
			changes = append(changes, Change{path, "removed"})
		default:
			changes = append(changes, Change{path, "changed"})
		}
	}
	return changes
}

// free reports whether path is the code of a plugin under development.
func free(path string, dev []string) bool {
	return slices.ContainsFunc(dev, func(plugin string) bool {
		folder := ".kcode/plugins/" + plugin
		file, inside := strings.CutPrefix(path, folder+"/")
		return path == folder+".lua" || inside && !strings.EqualFold(file, "plugin.toml")
	})
}
