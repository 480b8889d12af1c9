package testhost

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/internal/layout"
	"kcode.invalid/kcode.git/core/plugin/internal/source"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/plugin/manifest"
)

// testTime bounds one test, waits included.
const testTime = 5 * time.Minute

// Result has the fields of plugin.TestResult, which documents them.
type Result struct {
	File    string
	Name    string
	Failure string
	Output  []string
}

// RunTests runs the tests of the plugin at path, each in a host of its own, and reports each result as it
// comes. The error is nil only if all passed.
func RunTests(ctx context.Context, path string, opts Options, report func(Result)) error {
	l, tree, err := layout.Read(path)
	if err != nil {
		return err
	}
	name := tree.Manifest.Name
	files, entries, err := readTests(l, tree)
	if err != nil {
		return fmt.Errorf("plugin %q: %w", name, err)
	}
	// The files of tests are confined like plugins, in a host in which the plugin itself never loads.
	runner, err := open(ctx, l, tree, opts)
	if err != nil {
		return err
	}
	defer runner.Close()
	opts.Home = cmp.Or(opts.Home, runner.host.Project().Home) // so that Wasm is compiled once
	var failed []Result
	total := 0
	for _, entry := range entries {
		file := &source.Tree{Path: tree.Path, Manifest: &manifest.Manifest{Name: name, Kind: string(abi.Lua)}, Files: files, Entry: entry}
		runner.runFile(ctx, file, opts, func(result Result) {
			total++
			if result.Failure != "" {
				failed = append(failed, result)
			}
			report(result)
		})
	}
	if len(failed) > 0 && ctx.Err() == nil {
		return fmt.Errorf("plugin %q: %d of %d tests failed, the first with: %s", name, len(failed), total, failed[0].Failure)
	}
	return context.Cause(ctx)
}

// readTests returns the Lua that tests may require, and the names of the test files among it.
func readTests(l layout.Layout, tree *source.Tree) (files map[string][]byte, entries []string, err error) {
	dir, names, example, err := l.Tests(tree)
	if err != nil {
		return nil, nil, err
	}
	files = maps.Clone(tree.Files)
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return path.Ext(name) != ".lua" })
	room := source.MaxLua
	for _, name := range names {
		if files[name], err = source.ReadFile(filepath.Join(dir, name), room); err != nil {
			return nil, nil, err
		}
		room -= len(files[name])
		if strings.HasSuffix(name, "_test.lua") {
			entries = append(entries, name)
		}
	}
	if len(entries) == 0 {
		return nil, nil, fmt.Errorf(`it has no tests; write %s, with t.test("what it does", function() ... end)`, example)
	}
	return files, entries, nil
}

func (h *Host) runFile(ctx context.Context, file *source.Tree, opts Options, report func(Result)) {
	dialect := instance.Dialect{Name: abi.Test, Bind: func(in *instance.Instance) instance.API { return &suite{in: in} }}
	in, err := h.plugin.Start(ctx, &instance.Config{Tree: file, Dialect: dialect, Limits: h.host.Config().PluginLimits})
	if err != nil {
		report(Result{File: file.Entry, Failure: err.Error()})
		return
	}
	h.plugin.Install(in)
	tests := in.API.(*suite).tests
	if len(tests) == 0 {
		report(Result{File: file.Entry, Failure: file.Entry + " never calls t.test"})
	}
	for _, t := range tests {
		if ctx.Err() != nil {
			return
		}
		result := Result{File: file.Entry, Name: t.name}
		if result.Output, err = h.runTest(ctx, t, opts); err != nil {
			result.Failure = cmp.Or(err.Error(), "it raised an empty error")
		}
		report(result)
	}
}

// runTest returns what was logged only if the test fails.
func (h *Host) runTest(ctx context.Context, t test, opts Options) (output []string, err error) {
	subject, err := open(ctx, h.layout, h.tree, opts)
	if err != nil {
		return nil, err
	}
	defer subject.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, testTime, fmt.Errorf("the test ran for %v", testTime))
	defer cancel()
	_, err = t.body.Invoke(context.WithValue(ctx, subjectKey{}, subject))
	if err == nil {
		err = subject.wait(ctx)
	}
	if err != nil {
		return subject.recordedLines("output"), err
	}
	return nil, nil
}

// subjectKey holds, in the context of a test's body, the [Host] that the body acts on.
type subjectKey struct{}

// suite is the test dialect, bound to one file of tests.
type suite struct {
	in    *instance.Instance
	tests []test
}

type test struct {
	name string
	body instance.Handler
}

// Table implements [instance.API]. It has the functions of a [Host], each passed on to that of the running test.
func (s *suite) Table() bind.Table {
	table := bind.Table{bind.Proc2(abi.Function{
		Name: "test",
		Doc:  "Adds a test. Each one gets an empty project, an empty store and a fresh copy of the plugin, which loads when it is first needed.",
	}, bind.String("name"), bind.Fun("body", "fun()"), s.addTest)}
	for i, entry := range new(Host).newTable() {
		if !entry.Local {
			entry.Run = func(c bind.Call, args []json.RawMessage) (any, error) { return forward(c, i, args) }
		}
		table = append(table, entry)
	}
	return table
}

// forward calls the function with that index in the table of the running test's host.
func forward(c bind.Call, index int, args []json.RawMessage) (any, error) {
	subject, ok := c.Value(subjectKey{}).(*Host)
	if !ok {
		return nil, errors.New("it works only inside a test's body")
	}
	for _, arg := range args {
		if subject.argumentBytes.Add(int64(len(arg))) > maxArguments {
			return nil, fmt.Errorf("one test may hand the host %d MB at most", maxArguments>>20)
		}
	}
	return subject.table[index].Run(c, args)
}

// Holds implements [instance.API]. No function of the dialect needs a capability.
func (*suite) Holds(string) bool { return false }

// Refuse implements [instance.API].
func (*suite) Refuse(_ bind.Call, f abi.Function) (any, error) {
	return nil, fmt.Errorf("a test cannot call %s", f.Name)
}

func (s *suite) addTest(c bind.Call, name string, body wire.Func) error {
	if c.Role != abi.RoleLoad {
		return errors.New("a test cannot hold another")
	}
	h, err := s.in.Register(abi.RoleTest, name, body)
	if err != nil {
		return err
	}
	s.tests = append(s.tests, test{name, h})
	return nil
}
