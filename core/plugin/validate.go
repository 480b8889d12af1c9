package plugin

import (
	"context"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/plugin/internal/testhost"
)

// RigOptions set up the fake host in which a plugin is validated or tested. It has an empty project and a
// scripted model, and its tools, programs, web requests and dialogs are scripted too. Nothing that the
// plugin does reaches the real ones, so a stranger's plugin may be tried in it.
type RigOptions struct {
	// Runtimes and InProcess are as in [Options].
	Runtimes  []Runtime
	InProcess bool
	// Home is the user's kcode folder, whose cache spares compiling Wasm again. Empty means none.
	Home string
	// Limits are the defaults where they are zero.
	Limits config.PluginLimits
	// Commands names the slash commands that the program has beside those of package stock, which no
	// plugin can take.
	Commands []string
	// CheckThemes, if set, is what [Validate] asks about the plugin's themes, which only a front end can read.
	CheckThemes func([]core.Theme) error
}

func (o *RigOptions) forTestHost() testhost.Options {
	if o == nil {
		return testhost.Options{}
	}
	return testhost.Options(*o)
}

// Validate makes the checks of a load, less trust and policy, by loading the plugin at path in a fake host.
// settings are the user's, by plugin, and may be nil. A part that a session would skip with a warning,
// such as a broken agent file, is an error here.
func Validate(ctx context.Context, path string, settings map[string]map[string]any, opts *RigOptions) (*Info, error) {
	report, err := testhost.Validate(ctx, path, settings, opts.forTestHost())
	if err != nil {
		return nil, err
	}
	info := &Info{Name: report.Manifest.Name, Path: path, State: Loaded, Provides: report.Provides, Warnings: report.Warnings}
	info.describe(report.Manifest)
	info.Grants = report.Grants
	return info, nil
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

// RunTests runs the plugin's own tests, each in a fake host of its own: tests/*_test.lua in its folder, or
// NAME_test.lua beside a single file. They are Lua whatever the plugin is made of, so opts needs that
// runtime. report, which may be nil, gets each result as it comes. The error is nil only if there are
// tests and all passed.
func RunTests(ctx context.Context, path string, opts *RigOptions, report func(TestResult)) error {
	return testhost.RunTests(ctx, path, opts.forTestHost(), func(result testhost.Result) {
		if report != nil {
			report(TestResult(result))
		}
	})
}
