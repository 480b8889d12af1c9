//go:build linux

package bench_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"kcode.invalid/kcode.git/core/model/scripted"
)

func BenchmarkProgram(b *testing.B) {
	model := scripted.New()
	var firstRequest atomic.Int64
	handler := model.Handler()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		firstRequest.CompareAndSwap(0, r.ContentLength)
		handler.ServeHTTP(w, r)
	}))
	defer server.Close()
	p := build(b, server.URL)

	measure := func(name string, rounds int, want string, argv ...string) {
		b.Run(name, func(b *testing.B) {
			var peak int64
			for b.Loop() {
				for n := range rounds {
					model.Add(scripted.Call("bash", fmt.Sprintf(`{"command":"echo %d"}`, n)))
				}
				cmd := p.command(argv...)
				if out, err := cmd.Output(); err != nil || !strings.Contains(string(out), want) {
					b.Fatalf("%v\n%s", err, out)
				}
				peak = max(peak, peakKB(cmd.ProcessState.SysUsage().(*syscall.Rusage)))
			}
			b.ReportMetric(float64(peak)/1024, "peak-MB")
			b.ReportMetric(float64(firstRequest.Load()), "first-request-B")
		})
	}
	measure("git-version", 0, "version", "git", "--version") // what starting any program costs here
	measure("version", 0, "version", p.binary, "--version")
	measure("prompt", 0, `"rounds":1,`, p.binary, "-p", "Say hello.", "--output-format", "json")
	measure("50-rounds", 50, `"rounds":51,`, p.binary, "-p", "Say hello.", "--output-format", "json")
}

// BenchmarkFirstFrame times the terminal interface until the model's name is on the screen.
func BenchmarkFirstFrame(b *testing.B) {
	server := httptest.NewServer(scripted.New().Handler())
	defer server.Close()
	p := build(b, server.URL)
	var idle float64
	for b.Loop() {
		cmd := p.command(p.binary)
		terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 110, Rows: 40})
		if err != nil {
			b.Fatal(err)
		}
		readUntil(b, terminal, "m1")
		b.StopTimer()
		if idle == 0 {
			time.Sleep(3 * time.Second)
			idle = residentMB(fmt.Sprint(cmd.Process.Pid))
		}
		_, _, _ = cmd.Process.Kill(), cmd.Wait(), terminal.Close()
		b.StartTimer()
	}
	b.ReportMetric(idle, "idle-MB")
}
