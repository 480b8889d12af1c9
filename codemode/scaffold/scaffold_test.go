package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kcode.invalid/kcode.git/codemode"
	"kcode.invalid/kcode.git/codemode/internal/catalog"
	_ "kcode.invalid/kcode.git/core/support/seeded"
	"kcode.invalid/kcode.git/core/tool"
)

const refs = "skills/use-notes-codemode/references/"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func tree(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		files[path] = string(data)
		return err
	}))
	return files
}

func put(t *testing.T, dir, name, text string) {
	t.Helper()
	must(t, writeFiles(dir, map[string][]byte{name: []byte(text)}))
}

func newPackage(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "My [Notes]")
	must(t, New(dir, "notes", "notes-server --stdio", &Options{AgentPlugin: true, Policy: "rules", License: "MIT"}))
	return dir
}

func source(name string, tools ...string) codemode.Source {
	s := codemode.Source{Name: name}
	for _, name := range tools {
		s.Tools = append(s.Tools, tool.Tool{Name: name})
	}
	return s
}

func TestNewWritesAPackage(t *testing.T) {
	files := tree(t, newPackage(t))
	for name, want := range map[string]string{
		"plugin.json": `"name": "my-notes"`, "mcp.json": `"${PLUGIN_ROOT}/sources.json"`, SourcesFile: `"notes-server"`,
		"README.md": "cursor install", "skills/use-notes-codemode/SKILL.md": "name: use-notes-codemode\n",
		".agents/skills/maintain-codemode-server/SKILL.md": "--policy rules", refs + metadataFile: `"status": "pending"`,
		refs + catalogFile: "Pending", refs + "examples.md": "tools.notes.", refs + "runtime.md": "TOOL_TIMEOUT", refs + "result-contract.md": "dataOf",
	} {
		if !strings.Contains(files[name], want) || strings.Contains(files[name], "{{") {
			t.Errorf("%s lacks %q, or has a placeholder:\n%s", name, want, files[name])
		}
	}
}

func TestNewWritesTheLeastThatIsAskedFor(t *testing.T) {
	dir := t.TempDir()
	must(t, New(dir, "notes", "x", &Options{NoAuthoringSkill: true}))
	if got := slices.Sorted(maps.Keys(tree(t, dir))); !slices.Equal(got, []string{"README.md", SourcesFile}) {
		t.Errorf("got %v", got)
	}
	wantError(t, New(dir, "notes", "x", nil), "not empty")
	_, err := Sync(dir)
	wantError(t, err, "--agent-plugin")
}

func TestNewRefusesBeforeItWrites(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	wantError(t, New(dir, "../a", "x", nil), "source's name")
	wantError(t, New(dir, "a", "x", &Options{Policy: "ask"}), "deny-all")
	wantError(t, New(dir, "a", "x", &Options{License: "MIT"}), "--agent-plugin")
	wantError(t, New(dir, "a", "x", &Options{AgentPlugin: true, PluginName: "A..b"}), `"a-b"`)
	wantError(t, New(dir, "a", "x", &Options{AgentPlugin: true, SkillName: "../up"}), `"up"`)
	for _, command := range []string{"a | b", "a && b", "a;", "a &", "a > f", "a < f", "a $(b)", "a \"`b`\""} {
		wantError(t, New(dir, "a", command, nil), "without a shell")
	}
	wantError(t, New(dir, "a", "KEY=1 a", nil), "KEY")
	wantError(t, New(dir, "a", " ", nil), "empty")
	wantError(t, New(dir, "a", "a 'b", nil), "quote")
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder was made: %v", err)
	}
}

func TestCommandWords(t *testing.T) {
	here, err := filepath.Abs("testdata")
	must(t, err)
	s, err := parseCommand(`run -e TOKEN -e MODE=1 a\ b 'c | $(d)' "e\"\f" "" * $HOME/x ${A:-b} ./testdata ./absent`)
	must(t, err)
	want := []string{"-e", "TOKEN", "-e", "MODE=1", "a b", "c | $(d)", `e"\f`, "", "*", "${HOME}/x", "${A:-b}", here, "./absent"}
	if s.Command != "run" || !slices.Equal(s.Args, want) || !maps.Equal(s.Env, map[string]string{"TOKEN": "${TOKEN}"}) {
		t.Errorf("got %q", s)
	}
}

func TestOnlyQuotesAndBackslashesAreSyntax(t *testing.T) {
	for command, want := range map[string][]string{
		"paint --colour #fff (x) {a,b}":   {"paint", "--colour", "#fff", "(x)", "{a,b}"},
		"if ! $1 a$ '$A' \"$A/\\$B\" é\\": {"if", "!", "$1", "a$", "$A", "${A}/$B", `é\`},
		" run \\\n  a\\\nb\r\n c=d\n":     {"run", "ab", "c=d"},
	} {
		if got, err := splitCommand(command); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v", command, got, err)
		}
	}
	for command, want := range map[string]string{"'' a": "empty", `run "a`: "not closed", "run ${A:-$(b)}": "without a shell"} {
		_, err := splitCommand(command)
		wantError(t, err, want)
	}
}

func FuzzSplitCommand(f *testing.F) {
	f.Add(`a "b $c" ${d:-e} \f`)
	f.Fuzz(func(t *testing.T, command string) {
		if words, err := splitCommand(command); err == nil && len(words) == 0 {
			t.Error("no program")
		}
	})
}

func TestSyncReplacesOnlyWhatItWrote(t *testing.T) {
	dir := newPackage(t)
	sample := tree(t, "testdata")["catalog-metadata-2.json"]
	put(t, dir, refs+metadataFile, "\uFEFF"+strings.Replace(sample, `"generatedFiles": [`, `"generatedFiles": ["examples.md", "../SKILL.md",`, 1))
	put(t, dir, refs+"tools.old.d.ts", "stale")
	put(t, dir, refs+"tools.mine.d.ts", "mine")
	before := tree(t, dir)

	_, err := Sync(dir, source("notes", "add"), codemode.Source{Name: "down", Err: errors.New("refused")})
	wantError(t, err, `"down" is unavailable`)
	if !maps.Equal(before, tree(t, dir)) {
		t.Error("a refused sync changed files")
	}
	count, err := Sync(dir, source("notes", "add", "find"), source("Notes", "x"), source("../.."))
	must(t, err)
	after := tree(t, dir)
	for name, text := range before {
		if generated := slices.Contains([]string{metadataFile, catalogFile, "tools.old.d.ts"}, filepath.Base(name)); generated == (after[name] == text) {
			t.Errorf("%s is now %q", name, after[name])
		}
	}
	_, m, err := findReferences(dir)
	must(t, err)
	want := []string{metadataFile, catalogFile, "tools.notes-2.d.ts", "tools.notes.d.ts", "tools.other.d.ts"}
	if count != 3 || m.Status != "ready" || m.ServerName != "notes-code-mode" || !slices.Equal(m.GeneratedFiles, want) || len(after) != len(before)+2 {
		t.Errorf("got %d tools, %d files and %+v", count, len(after), m)
	}

	put(t, dir, refs+metadataFile, `{"schemaVersion": 3}`)
	_, err = Sync(dir)
	wantError(t, err, "upgrade kcode")
}

func shardsOf(s codemode.Source) (shards []declaration) {
	for _, d := range declare("s", catalog.New(1, []catalog.Input{catalog.Input(s)}, nil)).Declarations {
		if d.Scope == "prefix" {
			shards = append(shards, d)
		}
	}
	return shards
}

func TestShardsFollowLeadingWords(t *testing.T) {
	var names, got []string
	for i := range 30 {
		names = append(names, fmt.Sprint("issueRead_", i), fmt.Sprint("issue_write_", i), fmt.Sprint("repo-", i), fmt.Sprint("x.", i), fmt.Sprint("x.", i+30))
	}
	for _, d := range shardsOf(source("hub", names...)) {
		got = append(got, fmt.Sprint(d.Path, " ", d.ToolCount))
	}
	want := []string{"tools.hub.issue-read.d.ts 30", "tools.hub.issue-write.d.ts 30", "tools.hub.repo.d.ts 30", "tools.hub.x-part-1.d.ts 50", "tools.hub.x-part-2.d.ts 10"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	wordy := source("hub", names[:40]...)
	if got := shardsOf(wordy); got != nil {
		t.Errorf("a small source was split: %v", got)
	}
	for i := range wordy.Tools {
		wordy.Tools[i].Description = strings.Repeat("x", 2000)
	}
	if got := shardsOf(wordy); len(got) != 3 {
		t.Errorf("a long source gave %v", got)
	}
}

func TestShardsHoldEachToolOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfNDistinct(rapid.StringOfN(rapid.SampledFrom([]rune("aB_é")), 1, 8, -1), 51, 120, rapid.ID).Draw(t, "names")
		total := 0
		for _, d := range shardsOf(source("s", names...)) {
			total += d.ToolCount
			if d.ToolCount > maxShardTools {
				t.Fatalf("%+v is too large", d)
			}
		}
		if total != len(names) {
			t.Fatalf("%d tools became %d", len(names), total)
		}
	})
}

func TestCursor(t *testing.T) {
	dir, home := newPackage(t), t.TempDir()
	put(t, dir, ".env", "SECRET=1")
	put(t, dir, "gone.txt", "")
	c, err := InCursor(dir, home)
	must(t, err)
	must(t, c.Uninstall())
	must(t, c.Install("/opt/kcode"))
	must(t, os.Remove(filepath.Join(dir, "gone.txt")))
	put(t, c.Path, markerFile, tree(t, "testdata")["kcode-install-1.json"])
	must(t, c.Install("/opt/kcode"))

	want := []string{markerFile}
	for name := range tree(t, dir) {
		if !strings.HasPrefix(name, ".") {
			want = append(want, name)
		}
	}
	slices.Sort(want)
	if got := slices.Sorted(maps.Keys(tree(t, filepath.Join(home, ".cursor/plugins/local/my-notes")))); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	var config servers
	must(t, readJSON(filepath.Join(c.Path, "mcp.json"), &config))
	if s := config.Servers["notes-code-mode"]; s.Command != "/opt/kcode" || !slices.Contains(s.Args, c.Path+"/"+SourcesFile) {
		t.Errorf("got %+v", s)
	}

	itself, err := InCursor(c.Path, home)
	must(t, err)
	wantError(t, itself.Uninstall(), "copy itself")
	if os.Symlink(".env", filepath.Join(dir, "link")) == nil {
		wantError(t, c.Install("/opt/kcode"), "link is a link")
	}
	if installed, err := c.Installed(); !installed {
		t.Errorf("a failed install lost the copy: %v", err)
	}
	must(t, c.Uninstall())
	if left, _ := os.ReadDir(filepath.Dir(c.Path)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestCursorKeepsTheServersFolder(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, "plugin.json", `{"name": "notes"}`)
	c, err := InCursor(dir, t.TempDir())
	must(t, err)
	install := func(cwd string) error {
		put(t, dir, "mcp.json", `{"mcpServers": {"s": {"type": "stdio", "command": "kcode", "cwd": "`+cwd+`"}}}`)
		return c.Install("/opt/kcode")
	}
	for cwd, below := range map[string]string{"./": "", "./data": "data", "${PLUGIN_ROOT}/data": "data"} {
		must(t, install(cwd))
		var config servers
		must(t, readJSON(filepath.Join(c.Path, "mcp.json"), &config))
		if got := config.Servers["s"].Dir; got != filepath.Join(c.Path, below) {
			t.Errorf("%s became %q", cwd, got)
		}
	}
	wantError(t, install("${PLUGIN_DATA}"), "no ${PLUGIN_DATA}")
}

func TestCursorLeavesOthersAlone(t *testing.T) {
	dir := newPackage(t)
	c, err := InCursor(dir, t.TempDir())
	must(t, err)
	put(t, c.Path, "plugin.json", `{"name": "another"}`)
	wantError(t, c.Install("kcode"), "left alone")
	wantError(t, c.Uninstall(), "left alone")
	put(t, c.Path, "plugin.json", `{"name": "my-notes"}`)
	put(t, c.Path, markerFile, `{"version": 2}`)
	wantError(t, c.Uninstall(), "newer kcode")

	put(t, dir, "plugin.json", `{"name": ".."}`)
	_, err = InCursor(dir, t.TempDir())
	wantError(t, err, "plugin's name")
}
