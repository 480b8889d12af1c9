package tools_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const prefix = "kcode.invalid/kcode.git/"

// engines gives each library the heavy dependencies that it alone may reach.
var engines = map[string][]string{
	"core":         nil,
	"runtime-lua":  {"github.com/yuin/gopher-lua"},
	"runtime-wasm": {"github.com/tetratelabs/wazero"},
	"mcp":          {"github.com/modelcontextprotocol/"},
	"codemode":     {"github.com/evanw/esbuild", "modernc.org/"},
	"registry":     {"github.com/google/go-containerregistry"},
	"tui":          {"charm.land/", "github.com/charmbracelet/", "github.com/yuin/goldmark"},
}

// In a workspace a stray import of a sibling compiles, so only this test would notice it.
func TestALibraryReachesNoSiblingButCore(t *testing.T) {
	modules, _ := filepath.Glob("../*/go.mod")
	if len(modules) < 2 {
		t.Skip("the sibling modules are not here")
	}
	for _, file := range modules {
		module := filepath.Base(filepath.Dir(file))
		if _, library := engines[module]; !library && !slices.Contains([]string{"tools", "examples", "scripts"}, module) {
			t.Errorf("the module %s is not in this test's list", module)
		} else if library {
			if chain := forbidden(module, imports(t, module)); chain != nil {
				t.Errorf("%s may not reach that:\n\t%s", module, strings.Join(chain, "\n\t→ "))
			}
		}
	}
}

func TestTheCheckShowsTheChain(t *testing.T) {
	graph := map[string][]string{prefix + "tui": {prefix + "core", "lib"}, "lib": {prefix + "mcp"}}
	if chain := forbidden("tui", graph); !slices.Equal(chain, []string{prefix + "tui", "lib", prefix + "mcp"}) {
		t.Error(chain)
	}
}

func TestEveryPropertyTestIsSeeded(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .TestImports " "}} {{join .XTestImports " "}}`, "work").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		names := strings.Fields(line)
		seeded := prefix + "core/support/seeded"
		if slices.Contains(names, "pgregory.net/rapid") && !slices.Contains(names, seeded) {
			t.Errorf("the tests of %s use rapid, and must import %s", names[0], seeded)
		}
	}
}

// imports returns what each package that the module or its tests reach imports.
func imports(t *testing.T, module string) map[string][]string {
	cmd := exec.Command("go", "list", "-deps", "-test", "-f", `{{.ImportPath}}|{{join .Imports "|"}}`, "./...")
	cmd.Dir, cmd.Stderr = filepath.Join("..", module), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	graph := map[string][]string{}
	for line := range strings.SplitSeq(string(out), "\n") {
		names := strings.Split(line, "|")
		graph[names[0]] = names[1:]
	}
	return graph
}

// forbidden returns a shortest chain of imports from the module to what belongs to another, or nil.
func forbidden(module string, graph map[string][]string) []string {
	var chains [][]string
	for name := range graph {
		if owner(name) == module {
			chains = append(chains, []string{name})
		}
	}
	for seen := map[string]bool{}; len(chains) > 0; chains = chains[1:] {
		last := chains[0][len(chains[0])-1]
		if other := owner(last); other != "" && other != module && other != "core" {
			return chains[0]
		}
		for _, next := range graph[last] {
			if !seen[next] {
				seen[next], chains = true, append(chains, append(slices.Clone(chains[0]), next))
			}
		}
	}
	return nil
}

func owner(name string) string {
	if rest, ours := strings.CutPrefix(name, prefix); ours {
		return rest[:strings.IndexAny(rest+"/", "/._ ")]
	}
	for module, paths := range engines {
		if slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(name, path) }) {
			return module
		}
	}
	return ""
}
