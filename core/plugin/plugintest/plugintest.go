// Package plugintest tests a plugin from Go, against the fake host that `kcode plugins test` uses.
package plugintest

import (
	"encoding/json"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/testhost"
	"kcode.invalid/kcode.git/core/tool"
)

// Run runs the plugin's own Lua tests, and reports each as a subtest. opts needs the Lua runtime.
func Run(t *testing.T, path string, opts *plugin.RigOptions) {
	t.Helper()
	reported := false
	err := plugin.RunTests(t.Context(), path, opts, func(result plugin.TestResult) {
		reported = reported || result.Failure != ""
		t.Run(result.Name, func(t *testing.T) {
			if result.Failure != "" {
				t.Error(strings.Join(append([]string{result.Failure}, result.Output...), "\n"))
			}
		})
	})
	if err != nil && !reported {
		t.Error(err)
	}
}

// Plugin is a plugin in a fake host. A method that cannot do its work ends the test.
type Plugin struct {
	t    testing.TB
	host *testhost.Host
}

// Open returns the plugin at path, in an empty project that ends with the test. It loads when it is first needed.
func Open(t testing.TB, path string, opts *plugin.RigOptions) *Plugin {
	t.Helper()
	if opts == nil {
		opts = &plugin.RigOptions{}
	}
	host, err := testhost.Open(t.Context(), path, testhost.Options(*opts))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := host.Close(); err != nil {
			t.Error(err)
		}
	})
	return &Plugin{t, host}
}

// Do calls any function that docs/plugin-api.md lists for tests, and decodes its result into result,
// which may be nil. The other methods are short for it.
func (p *Plugin) Do(result any, name string, args ...any) {
	p.t.Helper()
	data, err := json.Marshal(append([]any{}, args...))
	if err == nil {
		data, err = p.host.Call(p.t.Context(), name, data)
	}
	if err == nil && result != nil {
		err = json.Unmarshal(data, result)
	}
	if err != nil {
		p.t.Fatal(err)
	}
}

// Call calls a tool as the model would.
func (p *Plugin) Call(name string, args any) (result tool.Result) {
	p.t.Helper()
	p.Do(&result, "call", name, args)
	return result
}

// Output is what a command gave. Error is empty unless it failed.
type Output struct{ Text, Prompt, Draft, Error string }

// Command runs a slash command.
func (p *Plugin) Command(line string) (output Output) {
	p.t.Helper()
	p.Do(&output, "command", line)
	return output
}

// Emit raises an event, and waits for its handlers.
func (p *Plugin) Emit(kind string, data map[string]any) {
	p.t.Helper()
	p.Do(nil, "emit", kind, data)
}

// StubTool scripts a tool's next reply. The last one repeats.
func (p *Plugin) StubTool(name string, reply tool.Result) {
	p.t.Helper()
	p.Do(nil, "stub_tool", name, reply)
}

// StubFetch scripts the next reply to requests whose URL starts with url. The last one repeats.
func (p *Plugin) StubFetch(url string, status int, body string) {
	p.t.Helper()
	p.Do(nil, "stub_fetch", url, map[string]any{"status": status, "body": abi.Bytes(body)})
}

// Answer queues the answer to the next dialog: an item's label or number, true, or text. nil cancels it.
func (p *Plugin) Answer(value any) {
	p.t.Helper()
	p.Do(nil, "answer", value)
}

// Logs returns what the plugin has logged.
func (p *Plugin) Logs() (lines []string) {
	p.t.Helper()
	p.Do(&lines, "logs")
	return lines
}

// API describes the functions of a dialect, for the tests of a runtime.
// It is for kcode's own modules, and may change in any release.
func API(dialect abi.Dialect) abi.API {
	for _, api := range testhost.APIs() {
		if api.Dialect == dialect {
			return api
		}
	}
	return abi.API{Dialect: dialect}
}
