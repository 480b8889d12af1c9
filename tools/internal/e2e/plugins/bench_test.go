package plugins_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/tool"
	lua "kcode.invalid/kcode.git/runtime-lua"
)

const gate = `kcode.on_tool(function(call)
  if call.tool == "bash" and call.args.command:find("forbidden%s*$") then return { veto = "not that" } end
end)`

// install returns a project whose user has that many plugins, each with a gate.
func install(b *testing.B, plugins int) *project.Project {
	home := b.TempDir()
	p, err := project.Find(home, home)
	must(b, err)
	for n := range plugins {
		name := fmt.Sprint("gate", n)
		dir := filepath.Join(p.Home, "plugins", name)
		must(b, os.MkdirAll(dir, 0o700))
		must(b, os.WriteFile(filepath.Join(dir, "main.lua"), []byte(gate), 0o600))
		manifest := fmt.Appendf(nil, "name = %q\nversion = '1.0.0'\nkind = 'Lua'\ncapabilities.tool-gate = true", name)
		must(b, os.WriteFile(filepath.Join(dir, "plugin.toml"), manifest, 0o600))
	}
	return p
}

func open(b *testing.B, p *project.Project) *core.Host {
	cfg := *config.Defaults()
	cfg.Permissions.Mode = "bypass"
	host, err := core.Open(b.Context(), &core.Options{Project: p, Config: &cfg, Environ: []string{"PATH=" + os.Getenv("PATH")}})
	must(b, err)
	for _, info := range plugin.Attach(host, &plugin.Options{Runtimes: []plugin.Runtime{lua.Runtime{}}}).Plugins() {
		if info.State != plugin.Loaded {
			b.Fatal(info.Problem)
		}
	}
	return host
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// BenchmarkGate alternates a gate with an ungated `true`, which leaves the gate's caches as cold as they
// are in use, and compares their medians.
func BenchmarkGate(b *testing.B) {
	bare, gated := open(b, install(b, 0)), open(b, install(b, 1))
	defer bare.Close()
	defer gated.Close()
	extensions := gated.Extensions()
	check := extensions[slices.IndexFunc(extensions, func(e *core.Extension) bool { return e.Hooks.Gate != nil })].Hooks.Gate
	if check(b.Context(), &tool.Call{Name: "bash", Args: []byte(`{"command": "echo forbidden"}`)}) == nil {
		b.Fatal("the gate refuses nothing")
	}
	var gate, bash []time.Duration
	for b.Loop() {
		call, began := tool.Call{Name: "bash", Args: []byte(`{"command": "true"}`)}, time.Now()
		must(b, check(b.Context(), &call))
		passed := time.Now()
		if result := bare.Call(b.Context(), call); result.IsError {
			b.Fatal(result.Text)
		}
		gate, bash = append(gate, passed.Sub(began)), append(bash, time.Since(passed))
	}
	median := func(times []time.Duration) float64 { return float64(slices.Sorted(slices.Values(times))[len(times)/2]) }
	b.ReportMetric(median(gate)/1e3, "gate-µs")
	b.ReportMetric(median(bash)/1e3, "bash-µs")
	b.ReportMetric(100*median(gate)/median(bash), "%added")
}

// BenchmarkStart opens and closes a host.
func BenchmarkStart(b *testing.B) {
	for _, plugins := range []int{0, 1, 16} {
		b.Run(fmt.Sprint(plugins, "-plugins"), func(b *testing.B) {
			for p := install(b, plugins); b.Loop(); {
				must(b, open(b, p).Close())
			}
		})
	}
}

// BenchmarkIdleWorker reports the memory that is a worker's own, after its load and after its calls.
func BenchmarkIdleWorker(b *testing.B) {
	host := open(b, install(b, 1))
	defer host.Close()
	loaded := childrenMB(b)
	for b.Loop() {
		host.Call(b.Context(), tool.Call{Name: "fs_list"})
	}
	b.ReportMetric(loaded, "loaded-MB")
	b.ReportMetric(childrenMB(b), "used-MB")
}

func childrenMB(b *testing.B) (total float64) {
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		pids, _ := os.ReadFile(list)
		for pid := range strings.FieldsSeq(string(pids)) {
			status, err := os.ReadFile("/proc/" + pid + "/status")
			must(b, err)
			_, rest, _ := strings.Cut(string(status), "RssAnon:")
			var kilobytes float64
			_, err = fmt.Sscan(rest, &kilobytes)
			must(b, err)
			total += kilobytes / 1024
		}
	}
	if total == 0 {
		b.Skip("this system does not list a process's children")
	}
	return total
}
