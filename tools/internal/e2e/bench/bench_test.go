//go:build unix

// Package bench_test times the built program from start to exit, against a scripted model on loopback.
package bench_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"kcode.invalid/kcode.git/core/model/scripted"
)

func BenchmarkProgram(b *testing.B) {
	home, project, model := b.TempDir(), b.TempDir(), scripted.New()
	binary := filepath.Join(home, "kcode")
	if out, err := exec.Command("go", "build", "-o", binary, "../../../cmd/kcode").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	var firstRequest atomic.Int64
	handler := model.Handler()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		firstRequest.CompareAndSwap(0, r.ContentLength)
		handler.ServeHTTP(w, r)
	}))
	defer server.Close()

	measure := func(name string, rounds int, want string, argv ...string) {
		b.Run(name, func(b *testing.B) {
			var peak int64
			for b.Loop() {
				for n := range rounds {
					model.Add(scripted.Call("bash", fmt.Sprintf(`{"command":"echo %d"}`, n)))
				}
				cmd := exec.Command(argv[0], argv[1:]...)
				cmd.Dir, cmd.Env = project, []string{
					"HOME=" + home, "PATH=" + os.Getenv("PATH"), "KCODE_PERMISSIONS__MODE=bypass",
					"KCODE_DEFAULT_MODEL=test/m1", "KCODE_PROVIDERS__TEST__API=anthropic", "KCODE_PROVIDERS__TEST__BASE_URL=" + server.URL,
				}
				if out, err := cmd.Output(); err != nil || !strings.Contains(string(out), want) {
					b.Fatalf("%v\n%s", err, out)
				}
				peak = max(peak, int64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)) //nolint:unconvert // it is narrower on some systems
			}
			b.ReportMetric(float64(peak), "maxrss")
			b.ReportMetric(float64(firstRequest.Load()), "first-request-B")
		})
	}
	measure("git-version", 0, "version", "git", "--version") // what starting any program costs here
	measure("version", 0, "version", binary, "--version")
	measure("prompt", 0, `"rounds":1,`, binary, "-p", "Say hello.", "--output-format", "json")
	measure("50-rounds", 50, `"rounds":51,`, binary, "-p", "Say hello.", "--output-format", "json")
}
