//go:build amd64 || arm64

package sandbox

import (
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core/proc"
)

// compare runs a script outside and confined by turns, and reports the ratio of the median times.
func compare(b *testing.B, w *world, script string) {
	var outside, confined []time.Duration
	timed := func(times *[]time.Duration, launch proc.Launcher) {
		cmd := w.command(script)
		cmd.Stdout = io.Discard
		began := time.Now()
		if code, err := launch.Run(b.Context(), cmd); code != 0 || err != nil {
			b.Fatal(code, err)
		}
		*times = append(*times, time.Since(began))
	}
	for b.Loop() {
		timed(&outside, proc.Start)
		timed(&confined, w.box.Launcher(w.profile(), nil))
	}
	median := func(times []time.Duration) float64 {
		slices.Sort(times)
		return times[len(times)/2].Seconds() * 1000
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(outside), "outside-ms")
	b.ReportMetric(median(confined), "confined-ms")
	b.ReportMetric(median(confined)/median(outside), "times")
}

func BenchmarkStart(b *testing.B) { compare(b, newWorld(b), "true") }

func BenchmarkGrep(b *testing.B) {
	w := newWorld(b)
	w.need("go")
	source := strings.TrimSpace(w.outside("go env GOROOT")) + "/src"
	w.env = append(w.env, "GOROOT="+source+"/..")
	compare(b, w, "grep -rl ErrUnexpectedEOF "+source+" || true")
}

func BenchmarkWarmGoBuild(b *testing.B) {
	w := newWorld(b)
	w.need("go")
	w.useWarmGoCache()
	w.write("go.mod", "module app\n\ngo 1.22\n")
	w.write("main.go", "package main\n\nimport \"net/http\"\n\nfunc main() { http.Get(\"\") }\n")
	w.outside("go build")
	compare(b, w, "go build")
}

func BenchmarkCopyAndRemove(b *testing.B) {
	w := newWorld(b).repository()
	w.need("go")
	compare(b, w, `cp -r "$(go env GOROOT)/src/crypto" build; rm -r build`)
}
