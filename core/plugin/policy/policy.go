// Package policy reads policy.toml, in which a user or a team limits plugins and MCP servers.
//
// The user's file and the project's both apply, each on its own, whether or not the project is trusted.
//
// It is for kcode's own modules, and may change in any release.
package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/internal/tomlfile"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/support/suggest"
)

// Policy is the rules in force. The zero value allows everything. Each refusal names the file and the rule.
type Policy struct{ files []*file }

// file is one policy.toml. A nil allow list allows all; an empty one allows nothing.
type file struct {
	path    string
	Version int `toml:"version"`
	Plugins struct {
		Blocklist        []string `toml:"blocklist"`
		Required         []string `toml:"required"`
		DenyCapabilities []string `toml:"deny_capabilities"`
		AllowDev         bool     `toml:"allow_dev"`
	} `toml:"plugins"`
	MCP struct {
		Allow []string `toml:"allow"`
	} `toml:"mcp"`
	Registry struct {
		Allow          []string `toml:"allow"`
		RequiredChecks []string `toml:"required_checks" enum:"validate,test,signature"`
		TrustedKeys    []string `toml:"trusted_keys"`
	} `toml:"registry"`
}

const version = 1

// Load reads the user's and the project's policy. A file that is there but is not wholly understood
// is an error, so that a mistake never allows what it was meant to forbid.
func Load(p *project.Project) (*Policy, error) {
	policy := &Policy{}
	files := []string{filepath.Join(p.Home, "policy.toml"), filepath.Join(p.Root, ".kcode", "policy.toml")}
	for _, outer := range p.Enclosing() {
		files = append(files, filepath.Join(outer.Root, ".kcode", "policy.toml"))
	}
	for _, path := range slices.Compact(files) {
		// A link that leads nowhere is a policy that cannot be read, not the absence of one.
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		f, err := read(path, p.UserHome)
		if err != nil {
			return nil, fmt.Errorf("the policy cannot be applied: %w", err)
		}
		policy.files = append(policy.files, f)
	}
	return policy, nil
}

func read(path, userHome string) (*file, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	source, err := tomlfile.Read(path)
	if err != nil {
		return nil, err
	}
	if needs, _ := source.Root["version"].(int64); needs > version {
		return nil, fmt.Errorf("%s: it has version %d, and this kcode reads %d; update kcode", source.Where("version"), needs, version)
	}
	f := &file{path: path}
	unknown, err := source.Decode(f)
	if err != nil {
		return nil, err
	}
	if len(unknown) > 0 {
		return nil, errors.New(unknown[0].Message())
	}
	for _, list := range []struct {
		table, key string
		items      []string
		check      func(string) (string, error)
	}{
		{"plugins", "blocklist", f.Plugins.Blocklist, checkBlocked},
		{"plugins", "required", f.Plugins.Required, checkRequired},
		{"plugins", "deny_capabilities", f.Plugins.DenyCapabilities, checkCapability},
		{"mcp", "allow", f.MCP.Allow, checkGlob},
		{"registry", "allow", f.Registry.Allow, checkGlob},
	} {
		for i, item := range list.items {
			if list.items[i], err = list.check(strings.ToLower(strings.TrimSpace(item))); err != nil {
				return nil, fmt.Errorf("%s: %s: %w", source.Where(list.table, list.key, i), list.key, err)
			}
		}
	}
	for i, key := range f.Registry.TrustedKeys {
		f.Registry.TrustedKeys[i] = filepath.Clean(paths.Abs(filepath.Dir(path), userHome, key))
	}
	if f.requires("signature") && len(f.Registry.TrustedKeys) == 0 {
		return nil, fmt.Errorf(`%s: the signature check needs a key; add trusted_keys = ["team.pub"]`,
			source.Where("registry", "required_checks"))
	}
	return f, nil
}

func checkGlob(glob string) (string, error) {
	if glob == "" || !doublestar.ValidatePattern(glob) || strings.Count(glob, "{") > 8 {
		return "", fmt.Errorf("%q is not a name or a glob", glob)
	}
	return glob, nil
}

func checkBlocked(item string) (string, error) {
	hex, isDigest := strings.CutPrefix(item, "sha256:")
	switch {
	case isDigest && (len(hex) != 64 || strings.Trim(hex, "0123456789abcdef") != ""):
		return "", fmt.Errorf("%q is not a whole digest, which has 64 hexadecimal digits", item)
	case !isDigest && strings.ContainsAny(item, "/@:"):
		return "", fmt.Errorf("%q can match no plugin; give a name, a glob or a sha256: digest", item)
	}
	return checkGlob(item)
}

func checkRequired(item string) (string, error) {
	name, source, pinned := strings.Cut(item, "@")
	if name == "" || strings.ContainsAny(name, "*?/:") || pinned && !strings.ContainsAny(source, "/:") {
		return "", fmt.Errorf("%q is not NAME or NAME@HOST/REPO", item)
	}
	return item, nil
}

func checkCapability(name string) (string, error) {
	switch all := manifest.Capabilities(); {
	case name == "net":
		return "net.http", nil
	case name == "fs_write":
		return "fs.write", nil
	case !slices.Contains(all, name):
		return "", fmt.Errorf("unknown capability %q%s", name, suggest.Hint(name, all))
	}
	return name, nil
}
