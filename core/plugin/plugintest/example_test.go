package plugintest_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"

	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/plugin/plugintest"
)

// A plugin with code also needs its runtime in the options, and a TestMain that starts with
// worker.Main(plugin.Worker(lua.Runtime{})).
func ExampleOpen() {
	t := &exampleT{} // a test has its own t
	defer t.end()
	dir := filepath.Join(t.TempDir(), "pr")
	if _, err := plugin.Scaffold(dir, plugin.Content); err != nil {
		t.Fatal(err)
	}

	p := plugintest.Open(t, dir, nil)
	fmt.Println(p.Command("/pr release").Prompt)
	// Output:
	// Draft the description of a pull request for this branch. Follow the pr skill.
	// Compare with this branch, or with the default one if none is named: release
}

// exampleT is as much of a test as the example needs.
type exampleT struct {
	testing.TB
	cleanups []func()
}

func (*exampleT) Helper()                  {}
func (*exampleT) Context() context.Context { return context.Background() }
func (*exampleT) Fatal(args ...any)        { log.Fatal(args...) }
func (t *exampleT) Cleanup(f func())       { t.cleanups = append(t.cleanups, f) }

func (t *exampleT) TempDir() string {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (t *exampleT) end() {
	for _, cleanup := range t.cleanups {
		cleanup()
	}
}
