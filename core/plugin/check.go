package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/internal/feature/content"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/suggest"
	"kcode.invalid/kcode.git/core/tool"
)

// Locate returns the plugin that a user means: a folder or a file that exists, or else the installed
// plugin of that name.
func Locate(p *project.Project, pathOrName string) (string, error) {
	_, missing := os.Stat(pathOrName)
	if _, err := os.Stat(filepath.Join(pathOrName, manifest.File)); err != nil && filepath.Base(pathOrName) == pathOrName && !strings.HasPrefix(pathOrName, ".") {
		for _, folder := range slices.Backward(pluginFolders(p)) {
			for _, name := range []string{pathOrName, pathOrName + ".lua"} {
				if _, err := os.Stat(filepath.Join(folder.path, name)); err == nil && (missing != nil || path.Ext(pathOrName) != ".lua") {
					return filepath.Join(folder.path, name), nil
				}
			}
		}
	}
	if missing != nil {
		return "", fmt.Errorf("%s is neither a folder, a file nor an installed plugin; see `kcode plugins list`", pathOrName)
	}
	if filepath.Base(pathOrName) == manifest.File {
		return filepath.Dir(pathOrName), nil
	}
	return pathOrName, nil
}

// Validate makes the checks of a load, less trust and policy, by loading the plugin at path in a [Rig].
// settings are the user's, by plugin, and may be nil. A part that a session would
// skip with a warning, such as a broken agent file, is an error here.
func Validate(ctx context.Context, path string, settings map[string]map[string]any, opts *RigOptions) (*Info, error) {
	r, err := OpenRig(ctx, path, opts)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	info := &Info{Name: r.bundle.Manifest.Name, Path: path, State: Loaded}
	info.describe(r.bundle.Manifest)
	plugins := r.host.Config().Plugins
	plugins[info.Name] = settings[info.Name]
	if r.bundle.dialect == Kage {
		// It is loaded with every grant, so that all of it is checked, and described with the user's.
		if info.Grants, err = SingleFileGrants(&config.Config{Plugins: settings}, info.Name); err != nil {
			return nil, err
		}
		var all []any
		for _, capability := range kageGrantable() {
			all = append(all, capability)
		}
		plugins["capabilities"] = map[string]any{info.Name: all}
	}
	g, err := r.load(ctx)
	if err != nil {
		return nil, fmt.Errorf("plugin %q: %w", info.Name, err)
	}
	info.Provides, info.Grants = g.provides(), g.withOverrides(info.Grants)
	problems := g.leftOut()
	if opts != nil && opts.CheckThemes != nil {
		problems = append(problems, opts.CheckThemes(g.extension().Themes))
	}
	if err := errors.Join(problems...); err != nil {
		return nil, fmt.Errorf("plugin %q: %w", info.Name, err)
	}
	for _, warning := range r.recorded("warnings") {
		info.Warnings = append(info.Warnings, fmt.Sprint(warning))
	}
	return info, nil
}

// leftOut names the parts of an installed guest that a session would go on without.
func (g *guest) leftOut() (problems []error) {
	if g.content != nil {
		_, all := g.content()
		problems = slices.DeleteFunc(slices.Clone(all), func(err error) bool {
			_, loaded := errors.AsType[content.Remark](err)
			return loaded
		})
	}
	ext, offered := g.extension(), g.host.Tools()
	for _, own := range ext.Tools {
		if !slices.ContainsFunc(offered, func(t tool.Tool) bool { return t.Name == own.Name && t.Source == ext.Name }) {
			problems = append(problems, fmt.Errorf(`the tool %s is built in; rename it, or ask to replace it with shadows = [%q] and "replace-builtin" = true`, own.Name, own.Name))
		}
	}
	for _, name := range g.Manifest.Shadows {
		if !slices.Contains(ext.Shadows, name) {
			problems = append(problems, fmt.Errorf("shadows names %q, but the plugin registers no such tool", name))
		}
	}
	for _, own := range ext.Commands {
		if command, _ := g.host.Command("/" + own.Name); command.Source != ext.Name && !own.Replaceable {
			problems = append(problems, fmt.Errorf("the command /%s, or an alias of it, is built in; rename it", own.Name))
		}
	}
	return problems
}

// CheckConfig holds the [plugins] tables against the manifests of the installed plugins, and runs no
// code. Each problem would keep a plugin from loading.
func CheckConfig(p *project.Project, cfg *config.Config) (warnings []string, problems []error) {
	installed := map[string]*candidate{}
	for _, c := range discover(p, func(err error) { warnings = append(warnings, err.Error()) }) {
		if c.Scope == "user" || p.Trusted() {
			installed[c.Name] = c
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Plugins["capabilities"])) {
		if _, err := SingleFileGrants(cfg, name); err != nil {
			problems = append(problems, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Plugins)) {
		c := installed[name]
		if c == nil {
			// One config.toml serves projects with different plugins, so only a near miss is reported.
			if hint := suggest.Hint(name, slices.Sorted(maps.Keys(installed))); hint != "" && name != "capabilities" {
				warnings = append(warnings, fmt.Sprintf("config.toml: [plugins.%s] names no installed plugin%s", name, hint))
			}
		} else if c.read(false); c.err == nil && c.bundle.dialect != Kage {
			_, unknown, err := c.bundle.Manifest.Resolve(cfg.Plugins[name])
			warnings = append(warnings, unknown...)
			if err != nil {
				problems = append(problems, err)
			}
		}
	}
	return warnings, problems
}

// TestResult is the outcome of one of a plugin's own tests. Its text is untrusted.
type TestResult struct {
	// File is the test's file, relative to the plugin's folder.
	File string `json:"file"`
	// Name is empty for a file that could not be loaded.
	Name string `json:"name"`
	// Failure is empty for a test that passed.
	Failure string `json:"failure,omitempty"`
	// Output is what the plugin and a failed test logged.
	Output []string `json:"output,omitempty"`
}

// ErrNoTests is the error of [RunTests] for a plugin that has none.
var ErrNoTests = errors.New("it has no tests")

// test is what a test file registered.
type test struct {
	name string
	body handler
}

type rigKey struct{}

// testTime bounds one test, waits included.
const testTime = 5 * time.Minute

// RunTests runs the plugin's own tests, each in a [Rig] of its own: tests/*_test.lua in its folder, or
// NAME_test.lua beside a single file. They are Lua whatever the plugin is made of, so opts needs that
// runtime. report, which may be nil, gets each result as it comes. The error is nil only if all passed.
func RunTests(ctx context.Context, path string, opts *RigOptions, report func(TestResult)) error {
	b, err := readBundle(path)
	if err != nil {
		return err
	}
	files, entries, err := readTests(b)
	if err != nil {
		return fmt.Errorf("plugin %q: %w", b.Manifest.Name, err)
	}
	// The test files run in a rig too, which has no plugin. Its cache serves all the others.
	options := *cmp.Or(opts, &RigOptions{})
	runner, err := openRig(ctx, b, options)
	if err != nil {
		return err
	}
	defer runner.Close()
	options.Home = cmp.Or(options.Home, runner.host.Project().Home)
	var failed []TestResult
	total := 0
	for _, entry := range entries {
		suite := &Bundle{Path: b.Path, Manifest: &manifest.Manifest{Name: b.Manifest.Name, Kind: string(Lua)}, Files: files, dialect: Test, entry: entry}
		runner.runSuite(ctx, suite, options, func(result TestResult) {
			total++
			if result.Failure != "" {
				failed = append(failed, result)
			}
			if report != nil {
				report(result)
			}
		})
	}
	if len(failed) > 0 && ctx.Err() == nil {
		return fmt.Errorf("plugin %q: %d of %d tests failed, the first with: %s", b.Manifest.Name, len(failed), total, failed[0].Failure)
	}
	return context.Cause(ctx)
}

// readTests returns the Lua that tests may require, and the names of the test files among it.
func readTests(b *Bundle) (files map[string][]byte, entries []string, err error) {
	files = maps.Clone(b.Files)
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return path.Ext(name) != ".lua" })
	limit, expected := maxLuaSource, testsFolder+"/main_test.lua"
	add := func(dir, name string) (err error) {
		files[name], err = readLimited(filepath.Join(dir, name), limit)
		limit -= len(files[name])
		if err == nil && strings.HasSuffix(name, "_test.lua") {
			entries = append(entries, name)
		}
		return err
	}
	if b.dialect == Kage {
		expected = b.Manifest.Name + "_test.lua"
		if err = add(filepath.Dir(b.Path), expected); errors.Is(err, os.ErrNotExist) {
			err = nil
		}
	} else {
		err = walkBundle(b.Path, func(name string, _ fs.FileInfo) error {
			if !strings.HasPrefix(name, testsFolder+"/") || path.Ext(name) != ".lua" {
				return nil
			}
			return add(b.Path, name)
		})
	}
	if err == nil && len(entries) == 0 {
		err = fmt.Errorf(`%w; write %s, with t.test("what it does", function() ... end)`, ErrNoTests, expected)
	}
	return files, entries, err
}

func (r *Rig) runSuite(ctx context.Context, suite *Bundle, opts RigOptions, report func(TestResult)) {
	g, err := r.loader.start(ctx, r.slot(), &spec{Bundle: suite, limits: r.host.Config().PluginLimits})
	if err != nil {
		report(TestResult{File: suite.entry, Failure: err.Error()})
		return
	}
	r.slot().install(g)
	if len(g.tests) == 0 {
		report(TestResult{File: suite.entry, Failure: suite.entry + " never calls t.test"})
	}
	for _, t := range g.tests {
		if ctx.Err() == nil {
			result := TestResult{File: suite.entry, Name: t.name}
			result.Output, result.Failure = t.run(ctx, r.bundle, opts)
			report(result)
		}
	}
}

func (t test) run(ctx context.Context, b *Bundle, opts RigOptions) (output []string, failure string) {
	r, err := openRig(ctx, b, opts)
	if err != nil {
		return nil, err.Error()
	}
	defer r.Close()
	ctx, cancel := context.WithTimeoutCause(context.WithValue(ctx, rigKey{}, r), testTime, fmt.Errorf("the test ran for %v", testTime))
	defer cancel()
	if _, err = t.body.invoke(ctx); err == nil {
		err = r.settle(ctx)
	}
	if err == nil {
		return nil, ""
	}
	for _, line := range r.recorded("output") {
		output = append(output, fmt.Sprint(line))
	}
	return output, cmp.Or(err.Error(), "it raised an empty error")
}

func (c *call) addTest(name string, body funcRef) error {
	if c.role != roleLoad {
		return errors.New("a test cannot hold another")
	}
	h, err := c.handle(roleTest, name, body)
	if err == nil {
		c.tests = append(c.tests, test{name, h})
	}
	return err
}
