//go:build unix

// Package soak_test measures what a daemon keeps after long use.
package soak_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/automation"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/stock"
	"kcode.invalid/kcode.git/core/worker"
	lua "kcode.invalid/kcode.git/runtime-lua"
)

func TestMain(m *testing.M) {
	worker.Main(plugin.Worker(lua.Runtime{}))
	os.Exit(m.Run())
}

const (
	settings = `hooks = [
  {on = "webhook:work", prompt = "Go.", session = "new", concurrency = "parallel", max_per_hour = 1000000},
  {on = "timer:cron", schedule = "24h", prompt = "Go."},
  {on = "fs:file-changed", prompt = "Go."},
]`
	manifest = "name = 'p'\nversion = '1.0.0'\ndescription = 'd'\nkind = 'Lua'\n[capabilities]\nhooks = true\n"
	script   = "-- %d\nkcode.on_cron('1h', function() end)\nkcode.on_event('core.fs.change', function() end)\n"
)

// forgetful keeps no requests, which would be counted as the daemon's memory.
type forgetful struct{}

func (forgetful) Stream(ctx context.Context, req *model.Request, emit func(model.Delta)) (*model.Reply, error) {
	return scripted.New().Stream(ctx, req, emit)
}

type daemon struct {
	testing.TB
	host    *core.Host
	plugins *plugin.Loader
}

func (d *daemon) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *daemon) write(dir, name, text string) {
	d.must(os.MkdirAll(dir, 0o700))
	d.must(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
}

func start(t testing.TB) *daemon {
	d := &daemon{TB: t}
	p, err := project.Find(t.TempDir(), t.TempDir())
	d.must(err)
	d.write(p.Home, "config.toml", settings)
	d.write(filepath.Join(p.Home, "plugins", "p"), "plugin.toml", manifest)
	d.write(filepath.Join(p.Home, "plugins", "p"), "main.lua", "")
	d.host, err = core.Open(t.Context(), &core.Options{Project: p, Provider: forgetful{}, Environ: []string{}})
	d.must(err)
	t.Cleanup(func() { d.host.Close() })
	d.host.Listen(func(e event.Event) {
		if e.Kind == event.Warning {
			t.Error(e.Fields()["message"])
		}
	})
	service := automation.Attach(d.host)
	stock.Attach(d.host)
	d.plugins = plugin.Attach(d.host, &plugin.Options{Runtimes: []plugin.Runtime{lua.Runtime{}}, Watch: true})
	ready := make(chan error, 2)
	go func() { ready <- service.Serve(t.Context(), func(automation.Status) { ready <- nil }) }()
	d.must(<-ready)
	d.work(20, 2)
	return d
}

// work returns once the daemon is idle again. Each trigger is a whole turn in a new session.
func (d *daemon) work(triggers, reloads int) {
	for n := range triggers {
		_, err := automation.Send(d.Context(), d.host.Project(), automation.Trigger{Name: "work", Text: "text"})
		d.must(err)
		if n%50 == 0 {
			d.must(d.host.Wait(d.Context()))
		}
	}
	for n := range reloads {
		d.write(filepath.Join(d.host.Project().Home, "plugins", "p"), "main.lua", fmt.Sprintf(script, n))
		d.must(d.plugins.Reload(d.Context()))
	}
	d.must(d.host.Wait(d.Context()))
	for len(d.host.Live()) > 0 {
		time.Sleep(50 * time.Millisecond)
	}
}

// held returns the live heap in KiB, the goroutines and the open files.
func (d *daemon) held() [3]float64 {
	time.Sleep(time.Second)
	runtime.GC()
	runtime.GC() // the first only moves what pools hold
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	files, err := os.ReadDir("/dev/fd")
	d.must(err)
	return [3]float64{float64(memory.HeapAlloc >> 10), float64(runtime.NumGoroutine()), float64(len(files))}
}

func BenchmarkDaemonAfterLongUse(b *testing.B) {
	d := start(b)
	before := d.held()
	for b.Loop() {
		d.work(10_000, 1_000)
	}
	after := d.held()
	for i, unit := range []string{"heap-KiB", "goroutines", "files"} {
		b.ReportMetric(before[i], unit+"-before")
		b.ReportMetric(after[i], unit+"-after")
	}
}

func BenchmarkDaemonIdle(b *testing.B) {
	d := start(b)
	d.held()
	used := func() time.Duration {
		var usage syscall.Rusage
		d.must(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := used()
	for b.Loop() {
		time.Sleep(10 * time.Second)
	}
	b.ReportMetric(100*(used()-before).Seconds()/b.Elapsed().Seconds(), "%CPU")
}

func TestADaemonLeaksNoGoroutinesOrFiles(t *testing.T) {
	d := start(t)
	before := d.held()
	d.work(60, 10)
	const slack = 3
	for deadline := time.Now().Add(time.Minute); ; {
		after := d.held()
		if after[1] <= before[1]+slack && after[2] <= before[2]+slack {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("heap, goroutines and files went from %v to %v", before, after)
		}
	}
}
