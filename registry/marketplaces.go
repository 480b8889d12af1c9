package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/plugin/foreign"
	"kcode.invalid/kcode.git/registry/internal/disk"
	"kcode.invalid/kcode.git/registry/internal/marketplace"
)

// Marketplace describes a catalog of plugins that the user has added. Its text is untrusted.
type Marketplace struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Source      string `json:"source"`
	// Commit is the one that the catalog was read at, if it is in git.
	Commit string `json:"commit,omitempty"`
	// Plugins counts its entries.
	Plugins int `json:"plugins"`
}

func describeMarketplace(m *marketplace.Marketplace) Marketplace {
	return Marketplace{m.Name, m.Catalog.Description, m.Source(), m.Files.Commit, len(m.Catalog.Plugins)}
}

func (c *Client) marketplaces() marketplace.Store {
	return marketplace.Store{Dir: filepath.Join(c.project.Home, "marketplaces"), GitCache: c.gitCache(), Warn: c.warn}
}

// AddMarketplace reads the catalog in a folder, a git repository or an OCI artifact, or at the URL of its JSON file,
// and keeps it under the name that it gives itself. It installs nothing.
func (c *Client) AddMarketplace(ctx context.Context, source string) (Marketplace, error) {
	m, err := c.fetchMarketplace(ctx, source)
	if err != nil {
		return Marketplace{}, err
	}
	// A lock knows a marketplace by its name alone, so another must not take it.
	if old, err := c.marketplaces().Stored(m.Name); err == nil && old.Source() != m.Source() {
		return Marketplace{}, fmt.Errorf("a marketplace %s is already there, from %s; to take it from %s, "+
			"run `kcode plugins marketplace remove %[1]s` first", m.Name, old.Source(), m.Source())
	}
	return describeMarketplace(m), c.marketplaces().Save(m)
}

func (c *Client) fetchMarketplace(ctx context.Context, source string) (*marketplace.Marketplace, error) {
	if source = strings.TrimSpace(source); marketplace.IsFileURL(source) {
		if err := marketplace.CheckFileURL(source); err != nil {
			return nil, err
		}
		m := &marketplace.Marketplace{URL: source}
		return m, c.marketplaces().Fetch(ctx, m)
	}
	o, err := c.parseSource(source)
	if err != nil {
		return nil, err
	}
	if o.source.Dir != "" && o.source.Path == "marketplace.json" {
		dir := strings.TrimSuffix(strings.TrimSuffix(filepath.ToSlash(o.source.Dir), "/.claude-plugin"), "/.agents/plugins")
		o.source.Dir, o.source.Path = filepath.FromSlash(dir), ""
	}
	m := &marketplace.Marketplace{Files: o.source, Pinned: o.source.Commit != ""}
	if o.source.IsZero() {
		m.Reference = o.ref.String()
	}
	return m, c.marketplaces().Fetch(ctx, m)
}

// Marketplaces lists those that the user has added, and contacts none.
func (c *Client) Marketplaces(ctx context.Context) []Marketplace {
	all := []Marketplace{}
	for _, m := range c.marketplaces().LoadAll(ctx) {
		all = append(all, describeMarketplace(m))
	}
	return all
}

// UpdateMarketplaces fetches the newest catalog of the named marketplace, or with no name of each. It changes
// no plugin. One failure does not stop the others.
func (c *Client) UpdateMarketplaces(ctx context.Context, name string) (updated []Marketplace, failed error) {
	names := []string{name}
	if name == "" {
		names = c.marketplaces().Names()
	}
	for _, name := range names {
		if m, err := c.refresh(ctx, name); err != nil {
			failed = errors.Join(failed, err)
		} else {
			updated = append(updated, describeMarketplace(m))
		}
	}
	return updated, failed
}

func (c *Client) refresh(ctx context.Context, name string) (*marketplace.Marketplace, error) {
	store := c.marketplaces()
	m, err := store.Stored(name)
	if err != nil {
		return nil, err
	}
	if err := store.Fetch(ctx, m); err != nil {
		return nil, fmt.Errorf("the marketplace %s: %w", m.Name, err)
	}
	return m, store.Save(m)
}

// RemoveMarketplace forgets a marketplace. What was installed from it stays, and sync still restores that.
func (c *Client) RemoveMarketplace(name string) error {
	if err := c.marketplaces().Remove(name); err != nil {
		return err
	}
	places, _ := c.lockedPlaces("") // they are only for the warning
	var left []string
	for _, p := range places {
		if strings.HasSuffix(p.entry.Marketplace, "@"+foreign.Name(name)) {
			left = append(left, p.name)
		}
	}
	if len(left) > 0 {
		c.warn("these plugins stay installed, but cannot be updated without it: " + strings.Join(left, ", "))
	}
	return nil
}

// Listing is a plugin that a marketplace offers. Its text is untrusted.
type Listing struct {
	// ID is NAME@MARKETPLACE, which [Client.Install] takes.
	ID          string `json:"id"`
	Name        string `json:"name"`
	Marketplace string `json:"marketplace"`
	Version     string `json:"version,omitempty"`
	Description string `json:"description,omitempty"`
	Category    string `json:"category,omitempty"`
	Homepage    string `json:"homepage,omitempty"`
	Installed   bool   `json:"installed"`
}

// ErrNoMarketplace is wrapped by the error of a search where there is nothing to search.
// It is for kcode's own modules, and may change in any release.
var ErrNoMarketplace = errors.New("no marketplace has been added")

// usualMarketplaces are those that kcode names to a user who has none. It contacts none of them unasked.
func usualMarketplaces() [][2]string {
	return [][2]string{
		{"anthropics/claude-plugins-official", "Anthropic's, for Claude Code"},
		{"openai/plugins", "OpenAI's, for Codex"},
	}
}

// Search returns the plugins that have every word of the query in their name, tags or description, the best
// first. An empty query finds all. It contacts nothing.
func (c *Client) Search(ctx context.Context, query string) ([]Listing, error) {
	if len(c.marketplaces().Names()) == 0 {
		advice := "; add one, such as:"
		for _, usual := range usualMarketplaces() {
			advice += fmt.Sprintf("\n  kcode plugins marketplace add %-36s # %s", usual[0], usual[1])
		}
		return nil, fmt.Errorf("%w%s", ErrNoMarketplace, strings.TrimSuffix(advice+"\n"+c.ImportOffer(), "\n"))
	}
	places, err := c.lockedPlaces("")
	if err != nil {
		c.warn(err.Error())
	}
	installed := map[string]bool{}
	for _, p := range places {
		installed[p.entry.Marketplace] = true
	}
	listings := []Listing{}
	for _, m := range marketplace.Search(c.marketplaces().LoadAll(ctx), query) {
		id := m.Name + "@" + m.In.Name
		listings = append(listings, Listing{id, m.Name, m.In.Name, m.Version, m.Description, m.Category, m.Homepage, installed[id]})
	}
	return listings, nil
}

// claudePlugins returns those that Claude Code has and kcode has not.
func (c *Client) claudePlugins() ([]marketplace.ClaudePlugin, error) {
	found, err := marketplace.ClaudePlugins(c.project.UserFolder(".claude", os.Getenv("CLAUDE_CONFIG_DIR")), c.project.Root)
	places, _ := c.everyPlugin("") // an install reports a lock that cannot be read
	return slices.DeleteFunc(found, func(theirs marketplace.ClaudePlugin) bool {
		return slices.ContainsFunc(places, func(p place) bool {
			return p.name == foreign.Name(theirs.Name) || p.entry.Marketplace == theirs.Name+"@"+theirs.Marketplace
		})
	}), err
}

// ImportOffer returns a sentence that offers [Client.Import], or "" if it would install nothing.
func (c *Client) ImportOffer() string {
	found, _ := c.claudePlugins() // Import reports it
	if len(found) == 0 {
		return ""
	}
	which := found[0].Name
	if len(found) > 1 {
		which += fmt.Sprintf(" and %d more", len(found)-1)
	}
	return fmt.Sprintf("`kcode plugins import` takes over the plugins that Claude Code has here: %s.", which)
}

// Import installs the plugins that Claude Code has enabled and kcode lacks, each with its review, and adds their
// marketplaces. Where one cannot be added, the plugin comes from Claude Code's copy. It changes none of Claude Code's files.
func (c *Client) Import(ctx context.Context) ([]Result, error) {
	found, err := c.claudePlugins()
	if err != nil {
		return nil, err
	}
	added := map[string]string{} // kcode's name for each of Claude Code's marketplaces, or ""
	var results []Result
	for _, theirs := range found {
		if _, tried := added[theirs.Marketplace]; !tried {
			added[theirs.Marketplace] = c.importMarketplace(ctx, theirs)
		}
		scope := User
		if theirs.InProject {
			scope = Project
		}
		o := origin{definition: fmt.Sprintf(`{"name":%q}`, foreign.Name(theirs.Name))}
		o.source.Dir, err = theirs.Dir, nil
		if name := added[theirs.Marketplace]; name != "" {
			o, err = c.locate(ctx, theirs.Name+"@"+name)
		} else if !filepath.IsAbs(theirs.Dir) || !disk.Exists(theirs.Dir) {
			err = fmt.Errorf("plugin %q: Claude Code's copy of it is gone", theirs.Name)
		}
		var result Result
		if err == nil {
			result, err = c.install(ctx, o, scope)
		}
		result.Name = cmp.Or(result.Name, theirs.Name)
		results = append(results, result.failedIf(err))
	}
	return results, failures(results)
}

// importMarketplace returns "" if it cannot be added.
func (c *Client) importMarketplace(ctx context.Context, theirs marketplace.ClaudePlugin) string {
	if m, err := c.marketplaces().Stored(theirs.Marketplace); err == nil {
		return m.Name
	}
	if theirs.MarketplaceSource == "" {
		return ""
	}
	m, err := c.AddMarketplace(ctx, theirs.MarketplaceSource)
	if err != nil {
		c.warn(fmt.Sprintf("the plugins of %s come from Claude Code's copies, as it cannot be added: %v", theirs.Marketplace, err))
	}
	return m.Name
}
