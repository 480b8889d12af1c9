// Package scaffold writes a folder that serves one MCP server or API through Code Mode, optionally as an
// Agent Plugins 1.0 package, keeps its declarations fresh, and installs it in Cursor.
//
// It is for kcode's own modules, and may change in any release.
package scaffold

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/codemode/internal/catalog"
	"kcode.invalid/kcode.git/core/config"
)

// SourcesFile is the scaffold's MCP configuration. It is not ".mcp.json", which an agent opened in the
// folder would connect to directly, around the policy.
const SourcesFile = "sources.json"

const (
	schemaBase = "https://agent-plugins.org/schemas/1.0.0/"
	maxName    = 64
)

//go:embed templates
var templates embed.FS

// Options are the optional settings of [New].
type Options struct {
	// API, if set, is the source, in place of a command.
	API *config.OpenAPI
	// Policy is "allow-all", the default, "deny-all" or "rules".
	Policy string
	// NoAuthoringSkill leaves out the skill that teaches an agent to maintain the folder.
	NoAuthoringSkill bool
	// AgentPlugin also makes the folder a package. The fields below need it.
	AgentPlugin bool
	// PluginName defaults to the folder's name, and SkillName to "use-SOURCE-codemode".
	PluginName, SkillName string
	Description, License  string
}

// New writes a scaffold for the server that command starts, as the source with that name. dir must be
// absent or empty. A package's declarations are pending until [Sync].
func New(dir, source, command string, opts *Options) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	p := project{Options: *cmp.Or(opts, &Options{}), dir: dir, source: source}
	if err := p.applyDefaults(); err != nil {
		return err
	}
	upstream := servers{Servers: map[string]server{}}
	if p.API != nil {
		upstream.APIs = map[string]*config.OpenAPI{source: p.API}
	} else if upstream.Servers[source], err = parseCommand(command); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if len(entries) > 0 {
		return fmt.Errorf("%s is not empty; choose a new folder", dir)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return writeFiles(dir, p.files(upstream))
}

type project struct {
	Options
	dir, source string
}

// applyDefaults fills in the defaults and checks the result.
func (p *project) applyDefaults() error {
	if !p.AgentPlugin && p.PluginName+p.SkillName+p.Description+p.License != "" {
		return errors.New("a plugin's name, skill, description and license need --agent-plugin")
	}
	if !regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,47}$`).MatchString(p.source) {
		return fmt.Errorf("the source's name %q must be 1 to 48 letters, digits, _ and -, and start with a letter or digit", p.source)
	}
	p.Policy = cmp.Or(p.Policy, "allow-all")
	if !slices.Contains([]string{"allow-all", "deny-all", "rules"}, p.Policy) {
		return fmt.Errorf("the policy must be allow-all, deny-all or rules, not %q", p.Policy)
	}
	p.PluginName = cmp.Or(p.PluginName, slug(filepath.Base(p.dir)), slug(p.server()))
	p.SkillName = cmp.Or(p.SkillName, "use-"+slug(p.source)+"-codemode")
	p.Description = cmp.Or(p.Description, "Drive the tools of "+p.source+" by writing TypeScript")
	if p.SkillName != slug(p.SkillName) {
		return fmt.Errorf("the skill's name %q must be up to %d of a-z, 0-9 and single hyphens, such as %q", p.SkillName, maxName,
			slug(p.SkillName))
	}
	return checkPluginName(p.PluginName)
}

func checkPluginName(name string) error {
	if !regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]{0,62}[a-z0-9])?$`).MatchString(name) || strings.Contains(name, "--") ||
		strings.Contains(name, "..") {
		return fmt.Errorf("the plugin's name %q must be up to %d of a-z, 0-9 and single dots or hyphens, such as %q", name, maxName, slug(name))
	}
	return nil
}

func (p *project) server() string { return p.source + "-code-mode" }

func (p *project) serveArgs(root string) []string {
	return []string{"codemode", "serve", "--mcp-config", root + "/" + SourcesFile, "--policy", p.Policy}
}

func (p *project) files(upstream servers) map[string][]byte {
	client := servers{Servers: map[string]server{p.server(): {Command: "kcode", Args: p.serveArgs("/path/to/this/folder")}}}
	fill := strings.NewReplacer(
		"{{source}}", p.source, "{{namespace}}", catalog.Callable(p.source), "{{server}}", p.server(), "{{policy}}", p.Policy,
		"{{skill}}", p.SkillName, "{{client}}", strings.TrimSpace(string(pretty(client))))
	template := func(names ...string) (text []byte) {
		for _, name := range names {
			data, _ := templates.ReadFile("templates/" + name) // embedded
			text = append(text, fill.Replace(string(data))...)
		}
		return text
	}
	files := map[string][]byte{
		SourcesFile: pretty(upstream),
		"README.md": template("readme.md"),
	}
	if !p.NoAuthoringSkill {
		files[".agents/skills/maintain-codemode-server/SKILL.md"] = template("authoring-skill.md")
	}
	if !p.AgentPlugin {
		return files
	}
	files["README.md"] = template("readme.md", "readme-plugin.md")
	files["plugin.json"] = pretty(manifest{
		Schema: schemaBase + "plugin.schema.json", Name: p.PluginName, Version: "0.1.0", Description: p.Description,
		License: p.License, Keywords: []string{"code-mode", "mcp", p.source},
	})
	files["mcp.json"] = pretty(servers{
		Schema:  schemaBase + "mcp.schema.json",
		Servers: map[string]server{p.server(): {Type: "stdio", Command: "kcode", Args: p.serveArgs("${PLUGIN_ROOT}")}},
	})
	skill := "skills/" + p.SkillName + "/"
	files[skill+"SKILL.md"] = template("skill.md")
	for _, name := range []string{"runtime.md", "result-contract.md", "examples.md"} {
		files[skill+"references/"+name] = template(name)
	}
	for name, data := range pendingReferences(p.server()) {
		files[skill+"references/"+name] = data
	}
	return files
}

type manifest struct {
	Schema      string   `json:"$schema"`
	Name        string   `json:"name"`
	Version     string   `json:"version"`
	Description string   `json:"description"`
	License     string   `json:"license,omitempty"`
	Keywords    []string `json:"keywords"`
}

type servers struct {
	Schema  string                     `json:"$schema,omitempty"`
	Servers map[string]server          `json:"mcpServers"`
	APIs    map[string]*config.OpenAPI `json:"openapi,omitempty"`
}

type server struct {
	Type    string            `json:"type,omitempty"`
	Command string            `json:"command"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Dir     string            `json:"cwd,omitempty"`
}

// slug reduces a name to lower-case words joined by hyphens. It may be empty.
func slug(name string) string {
	joined := strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}), "-")
	return strings.TrimSuffix(joined[:min(len(joined), maxName)], "-")
}
