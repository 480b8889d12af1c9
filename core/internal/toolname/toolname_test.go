package toolname

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestNames(t *testing.T) {
	for name, want := range map[string]string{
		"MultiEdit": "fs_edit", "read": "fs_read", "run_shell_command": "bash", "Task": "subagent", "GREP": "grep",
		"mcp__github": "github.*", "mcp__github__merge": "github.merge", "WebSearch": "WebSearch",
	} {
		if got := Own(name); got != want {
			t.Errorf("Own(%q) = %q, want %q", name, got, want)
		}
	}
	for name, want := range map[string]string{"fs_edit": "Edit", "github.merge": "mcp__github__merge", "memory": "memory"} {
		if got := Claude(name)[0]; got != want {
			t.Errorf("Claude(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestEveryNameLeadsToOneTool(t *testing.T) {
	for _, b := range table() {
		for _, name := range slices.Concat([]string{b.name}, b.claude, b.others) {
			if got := Own(name); got != b.name {
				t.Errorf("%s is listed for %s, and leads to %s", name, b.name, got)
			}
		}
	}
}

func TestArgumentsInBothDirections(t *testing.T) {
	dir := t.TempDir()
	file := strconv.Quote(filepath.Join(dir, "a"))
	for _, c := range []struct{ name, own, claude string }{
		{"bash", `{"background":true,"command":"a && b","timeout_seconds":90}`, `{"command":"a && b","run_in_background":true,"timeout":90000}`},
		{"fs_read", `{"limit":12345678901234567890,"path":` + file + `}`, `{"file_path":` + file + `,"limit":12345678901234567890}`},
		{"grep", `{"files_only":true,"ignore_case":true}`, `{"-i":true,"output_mode":"files_with_matches"}`},
		{"todo", `{"items":[{"status":"done","text":"a"}]}`, `{"todos":[{"activeForm":"a","content":"a","status":"completed"}]}`},
		{"github.merge", `{"path": 1}`, `{"path": 1}`},
	} {
		if got := string(OwnArguments(c.name, []byte(c.claude))); got != c.own {
			t.Errorf("%s: got %s, want %s", c.name, got, c.own)
		}
		if got := string(ClaudeArguments(c.name, []byte(c.own), dir, "")); got != c.claude {
			t.Errorf("%s: got %s, want %s", c.name, got, c.claude)
		}
	}
	for _, args := range []string{`{"path":"a"}`, `{"path":"~/a"}`, `{"path":` + strconv.Quote(dir+"/src/../a") + `}`} {
		if got := string(ClaudeArguments("fs_write", []byte(args), dir, dir)); !strings.Contains(got, file) {
			t.Errorf("%s gives %s, want an absolute path", args, got)
		}
	}
}

func TestWhatCouldMeanTwoThingsStaysAsItIs(t *testing.T) {
	for name, args := range map[string]string{
		"fs_read": `{"path":"a","file_path":"b"}`, "grep": `{"output_mode":"count"}`, "bash": `{"timeout":"soon"}`, "glob": `[]`,
	} {
		if got := string(OwnArguments(name, []byte(args))); got != args {
			t.Errorf("%s: got %s, want %s", name, got, args)
		}
	}
}

func FuzzArguments(f *testing.F) {
	f.Add(`{"todos":["a",{"step":1},null],"timeout":1e400,"file_path":7}`)
	f.Fuzz(func(t *testing.T, args string) {
		for _, b := range table() {
			own := OwnArguments(b.name, []byte(args))
			if json.Valid(own) != json.Valid([]byte(args)) || json.Valid(ClaudeArguments(b.name, own, "/", "/")) != json.Valid(own) {
				t.Fatalf("%s: %q gives %q", b.name, args, own)
			}
		}
	})
}
