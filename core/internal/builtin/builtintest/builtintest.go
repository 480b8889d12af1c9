// Package builtintest runs the built-in tools without a host, for their tests.
package builtintest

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

	"kcode.invalid/kcode.git/core/internal/readhash"
	"kcode.invalid/kcode.git/core/tool"
)

// Args are the arguments of a call.
type Args = map[string]any

// Bench is a scratch project with some tools. Changing Call changes who makes the calls.
type Bench struct {
	testing.TB
	Call  tool.Call
	tools []tool.Tool
	// hashes is by session.
	hashes map[string]*readhash.Table
}

// New returns a bench with the tools that build makes for the project's folder.
func New(t testing.TB, build func(dir string) []tool.Tool) *Bench {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	call := tool.Call{Root: dir, Dir: dir, Session: "one", Caller: tool.ByModel}
	return &Bench{TB: t, Call: call, tools: build(dir), hashes: map[string]*readhash.Table{"one": {}, "two": {}}}
}

func (b *Bench) Path(name string) string { return filepath.Join(b.Call.Root, name) }

func (b *Bench) Put(name, content string) {
	b.Helper()
	b.Must(errors.Join(os.MkdirAll(filepath.Dir(b.Path(name)), 0o755), os.WriteFile(b.Path(name), []byte(content), 0o644)))
}

func (b *Bench) Must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *Bench) Holds(name, want string) {
	b.Helper()
	if got, err := os.ReadFile(b.Path(name)); string(got) != want || err != nil {
		b.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func (b *Bench) Prepare(name string, a Args) (tool.Tool, tool.Call) {
	tools, call := b.tools, b.Call
	call.ReadHashes = b.hashes[call.Session].For(call.Caller)
	call.Name = name
	call.Args, _ = json.Marshal(a)
	return tools[slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == name })], call
}

// Use calls a tool, and holds its arguments and its result to their schemas.
func (b *Bench) Use(name string, a Args) tool.Result {
	b.Helper()
	t, call := b.Prepare(name, a)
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

func (b *Bench) fits(schemaJSON, valueJSON []byte) {
	b.Helper()
	var schema jsonschema.Schema
	var value any
	b.Must(errors.Join(json.Unmarshal(schemaJSON, &schema), json.Unmarshal(valueJSON, &value)))
	resolved, err := schema.Resolve(nil)
	b.Must(err)
	b.Must(resolved.Validate(value))
}

func (b *Bench) expect(isError bool, name string, a Args, parts []string) tool.Result {
	b.Helper()
	res := b.Use(name, a)
	if res.IsError != isError || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(res.Text, part) }) {
		b.Errorf("%s %.200v: error %v, %.600q; want error %v, %q", name, a, res.IsError, res.Text, isError, parts)
	}
	return res
}

func (b *Bench) OK(name string, a Args, parts ...string) tool.Result {
	b.Helper()
	return b.expect(false, name, a, parts)
}

func (b *Bench) Fails(name string, a Args, parts ...string) tool.Result {
	b.Helper()
	return b.expect(true, name, a, parts)
}

func (b *Bench) Gives(name string, a Args, want string) {
	b.Helper()
	if res := b.Use(name, a); res.IsError || res.Text != want {
		b.Errorf("%s %v:\ngot  %.600q\nwant %.600q", name, a, res.Text, want)
	}
}

// Need skips a test whose program is missing, or fails it in CI.
func Need(t testing.TB, program string) {
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}
