//go:build amd64 || arm64

package sandbox

import (
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core/internal/proc"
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
		timed(&confined, func(cmd *exec.Cmd) (*proc.Group, error) {
			run, err := w.box.Prepare(w.profile(), w.env)
			if err != nil {
				return nil, err
			}
			run.AskEarly(b.Context(), script, w.root)
			return run.Start(cmd)
		})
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
	const grep = "grep -rl ErrUnexpectedEOF "
	w := newWorld(b)
	w.need("go")
	w.env = append(w.env, "PATH=/usr/bin:/bin:"+strings.TrimSpace(w.outside("go env GOROOT"))+"/bin")
	source := strings.TrimSpace(w.outside("go env GOROOT")) + "/src"
	w.outside("cp -r " + source + " .; chmod -R u+w src; git init -q; git add -A; git -c gc.auto=0 commit -qm first")
	b.Run("toolchain", func(b *testing.B) { compare(b, w, grep+source) })
	b.Run("project", func(b *testing.B) { compare(b, w, grep+"src") })
	b.Run("file-by-file", func(b *testing.B) { compare(b, w, "sh -c '"+grep+"src'") })
	w.write("src/.env", madeUp)
	b.Run("secret", func(b *testing.B) { compare(b, w, grep+"src || true") })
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
