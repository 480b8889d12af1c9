package builtin

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"kcode.invalid/kcode.git/core/tool"
)

type args = map[string]any

// bench is a project with the tools. Changing call changes who makes the calls.
type bench struct {
	testing.TB
	*Set
	call tool.Call
}

func newBench(t testing.TB) *bench {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	environ := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "EDITOR=vi", "GIT_EDITOR=vi"}
	set := New(Options{Environ: func() []string { return environ }, OutputDir: t.TempDir(), UserHome: dir})
	t.Cleanup(set.Close)
	return &bench{t, set, tool.Call{Root: dir, Dir: dir, Session: "one", Caller: tool.ByModel}}
}

func (b *bench) path(name string) string { return filepath.Join(b.call.Root, name) }

func (b *bench) put(name, content string) {
	b.Helper()
	b.must(errors.Join(os.MkdirAll(filepath.Dir(b.path(name)), 0o755), os.WriteFile(b.path(name), []byte(content), 0o644)))
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) holds(name, want string) {
	b.Helper()
	if got, err := os.ReadFile(b.path(name)); string(got) != want || err != nil {
		b.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func (b *bench) prepare(name string, a args) (tool.Tool, tool.Call) {
	tools, call := b.Tools(), b.call
	call.Name = name
	call.Args, _ = json.Marshal(a)
	return tools[slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == name })], call
}

// run calls a tool, and holds its arguments and its result to their schemas.
func (b *bench) run(name string, a args) tool.Result {
	b.Helper()
	t, call := b.prepare(name, a)
	b.fits(t.Schema, call.Args)
	res, err := t.Run(b.Context(), call)
	if err != nil {
		return tool.Errorf("%v", err)
	}
	if len(res.Text) > tool.MaxText {
		b.Errorf("%s gave %d bytes", name, len(res.Text))
	}
	if t.OutputSchema != nil {
		b.fits(t.OutputSchema, res.Structured)
	}
	return res
}

func (b *bench) fits(schemaJSON, valueJSON []byte) {
	b.Helper()
	var schema jsonschema.Schema
	var value any
	b.must(errors.Join(json.Unmarshal(schemaJSON, &schema), json.Unmarshal(valueJSON, &value)))
	resolved, err := schema.Resolve(nil)
	b.must(err)
	b.must(resolved.Validate(value))
}

func (b *bench) expect(isError bool, name string, a args, parts []string) tool.Result {
	b.Helper()
	res := b.run(name, a)
	if res.IsError != isError || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(res.Text, part) }) {
		b.Errorf("%s %.200v: error %v, %.600q; want error %v, %q", name, a, res.IsError, res.Text, isError, parts)
	}
	return res
}

func (b *bench) ok(name string, a args, parts ...string) tool.Result {
	b.Helper()
	return b.expect(false, name, a, parts)
}

func (b *bench) fails(name string, a args, parts ...string) tool.Result {
	b.Helper()
	return b.expect(true, name, a, parts)
}

func (b *bench) gives(name string, a args, want string) {
	b.Helper()
	if res := b.run(name, a); res.IsError || res.Text != want {
		b.Errorf("%s %v:\ngot  %.600q\nwant %.600q", name, a, res.Text, want)
	}
}

func need(t testing.TB, program string) {
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

func TestTheToolsFitTheirShareOfARequest(t *testing.T) {
	var offered []args
	for _, tool := range New(Options{}).Tools() {
		offered = append(offered, args{"name": tool.Name, "description": tool.Description, "input_schema": tool.Schema})
	}
	data, err := json.Marshal(offered)
	t.Logf("%d bytes", len(data))
	if err != nil || len(offered) != 10 || len(data) > 4300 {
		t.Errorf("%d tools take %d bytes (%v)", len(offered), len(data), err)
	}
}

func TestTodo(t *testing.T) {
	b := newBench(t)
	res := b.ok("todo", args{"items": []args{{"text": "a", "status": "done"}, {"text": "b", "status": "in_progress"}, {"text": "c"}}},
		"[x] a\n[>] b\n[ ] c\n1 of 3 done.")
	if want := `{"items":[{"text":"a","status":"done"},{"text":"b","status":"in_progress"},{"text":"c","status":"pending"}]}`; string(res.Structured) != want {
		t.Errorf("got %s", res.Structured)
	}
	b.ok("todo", args{"items": []args{}}, "0 of 0")
	b.fails("todo", args{"items": []args{{"text": " "}}}, "item 1")
}
