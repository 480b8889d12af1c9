//go:build unix

package shell

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"kcode.invalid/kcode.git/core/internal/spill"
)

func outcomeOf(t testing.TB, structured []byte) (outcome bashResult) {
	if err := json.Unmarshal(structured, &outcome); err != nil {
		t.Fatal(err)
	}
	return outcome
}

// lifeline makes the named pipe "line". The result waits until every process that opened it is gone.
func (b *bench) lifeline() (awaitEnd func()) {
	b.Must(syscall.Mkfifo(b.Path("line"), 0o600))
	line, err := os.OpenFile(b.Path("line"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	b.Must(err)
	return func() {
		b.Helper()
		defer line.Close()
		_ = line.SetDeadline(time.Now().Add(30 * time.Second))
		_, err := io.ReadAll(line)
		b.Must(err)
	}
}

func TestBashResult(t *testing.T) {
	b := newBench(t)
	res := b.OK("bash", args{"command": `printf out; printf err >&2; cat; exit 3`}, "out", "err", "\n[exit code 3]")
	if got := outcomeOf(t, res.Structured); got != (bashResult{3, "out", "err", ""}) {
		t.Errorf("got %+v", got)
	}
	b.Gives("bash", args{"command": "pwd"}, b.Call.Dir+"\n")
	b.Gives("bash", args{"command": "true"}, "[no output]")
	b.Gives("bash", args{"command": `printf 'a\377b'`}, "a?b")
	b.Gives("bash", args{"command": `printf '\033[31mred\033[0m\r\n'`}, "red\n")
	b.OK("bash", args{"command": "-x"}, "not found")
	b.Fails("bash", args{"command": " "}, "empty")
	b.Fails("bash", args{"command": "true", "timeout_seconds": -1}, "timeout_seconds")
	b.Fails("bash", args{"command": strings.Repeat(" :", 4<<20)}, "fs_write")
	b.Call.Dir = b.Path("gone")
	b.Fails("bash", args{"command": "true"}, "working directory")
	if len(b.jobs.all) != 0 {
		t.Errorf("%d commands are still tracked", len(b.jobs.all))
	}
}

func TestAChildDoesNotHoldTheCallOpenOrOutliveTheHost(t *testing.T) {
	b := newBench(t)
	awaitEnd := b.lifeline()
	b.OK("bash", args{"command": "exec 3>line; sleep 600 & echo ok"}, "ok\n", "job1")
	b.OK("bash", args{"command": "exec 3>line; sleep 600 >/dev/null 2>&1 &"}, "job2")
	if jobs := b.Jobs(); len(jobs) != 2 || !jobs[0].Running || !jobs[1].Running {
		t.Errorf("got %+v", jobs)
	}
	b.Close()
	awaitEnd()
	b.Fails("bash", args{"command": "true"}, "shutting down")
}

func TestATimeoutEndsTheWholeGroup(t *testing.T) {
	b := newBench(t)
	awaitEnd := b.lifeline()
	b.Fails("bash", args{"command": "exec 3>line; sleep 600 | cat", "timeout_seconds": 1}, "timed out after 1s")
	awaitEnd()
}

func TestOutputStreamsAndCancellingKills(t *testing.T) {
	b := newBench(t)
	awaitEnd := b.lifeline()
	ctx, cancel := context.WithCancel(t.Context())
	var shown string
	b.Call.OnProgress = func(text string) {
		shown += text
		if !utf8.ValidString(text) {
			t.Errorf("a character was split: %q", text)
		}
		if strings.HasSuffix(shown, "é") {
			cancel()
		}
	}
	bash, call := b.Prepare("bash", args{"command": `exec 3>line; printf 'caf\303'; sleep 0.05; printf '\251'; sleep 600 | cat`})
	if res, err := bash.Run(ctx, call); err != nil || !res.IsError || !strings.HasPrefix(res.Text, "café\n[interrupted") {
		t.Errorf("got %+v, %v", res, err)
	}
	awaitEnd()
}

func TestNothingWaitsForAPerson(t *testing.T) {
	b := newBench(t)
	b.OK("bash", args{"command": "git init -q && git -c user.name=a -c user.email=a@a.test commit --allow-empty"}, "empty commit message", "exit code 1")
	b.OK("bash", args{"command": "read answer < /dev/tty"}, "/dev/tty", "exit code 1")
	b.OK("bash", args{"command": "$EDITOR file"}, "exit code 1")
}

func TestAFloodTakesLittleMemory(t *testing.T) {
	b := newBench(t)
	b.Call.OnProgress = func(string) {}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	res := b.OK("bash", args{"command": "echo first; yes | head -c 200000000; echo last"}, "first\ny\n", "of 200000011 bytes left out", "y\nlast\n")
	runtime.ReadMemStats(&after)
	if grown := int64(after.HeapSys) - int64(before.HeapSys); grown > 64<<20 {
		t.Errorf("the heap grew by %d MB", grown>>20)
	}
	files, _ := filepath.Glob(filepath.Join(b.options.OutputDir, "*"))
	info, err := os.Stat(files[0])
	if err != nil || info.Size() != spill.MaxFile || info.Mode().Perm() != 0o600 || !strings.Contains(res.Text, files[0]) {
		t.Errorf("saved %+v, %v", info, err)
	}
}

func TestJobs(t *testing.T) {
	b := newBench(t)
	b.Fails("job", args{"id": "job1", "action": "read"}, "none has been started")
	b.OK("bash", args{"command": "echo one; exit 2", "background": true}, "job1")
	b.Gives("job", args{"id": "job1", "action": "read", "wait_seconds": 60}, "one\n[job1 ended with exit code 2]")
	b.Gives("job", args{"id": "1", "action": "read"}, "[job1 ended with exit code 2; no new output]")

	b.OK("bash", args{"command": "sleep 600", "background": true}, "job2")
	b.OK("job", args{"id": "job2", "action": "read"}, "is running")
	b.OK("job", args{"id": "job2", "action": "stop"}, "ended")
	b.Fails("job", args{"id": "job9", "action": "stop"}, `job2 "sleep 600"`)

	b.OK("bash", args{"command": "sleep 600", "background": true, "timeout_seconds": 0.05}, "job3")
	b.OK("job", args{"id": "job3", "action": "read", "wait_seconds": 60}, "ended")
	if b.StopJob("job3") != nil || b.StopJob("job9") == nil {
		t.Error("StopJob must accept an ended job, and refuse an unknown one")
	}
}

// BenchmarkBash sets a trivial call beside the cost of starting the shell at all.
func BenchmarkBash(b *testing.B) {
	w := newBench(b)
	bash, call := w.Prepare("bash", args{"command": "echo ok"})
	b.Run("kcode", func(b *testing.B) {
		for b.Loop() {
			_, err := bash.Run(b.Context(), call)
			w.Must(err)
		}
	})
	b.Run("exec", func(b *testing.B) {
		for b.Loop() {
			cmd := exec.Command("bash", "-c", "echo ok")
			cmd.Env = unattended(w.options.Environ())
			_, err := cmd.Output()
			w.Must(err)
		}
	})
}

// BenchmarkFlood shows that memory does not grow with output: compare B/op and heap-MB.
func BenchmarkFlood(b *testing.B) {
	for _, size := range []string{"10000000", "1000000000"} {
		b.Run(size, func(b *testing.B) {
			w := newBench(b)
			w.Call.OnProgress = func(string) {}
			bash, call := w.Prepare("bash", args{"command": "yes | head -c " + size})
			b.ReportAllocs()
			for b.Loop() {
				_, err := bash.Run(b.Context(), call)
				w.Must(err)
			}
			var stats runtime.MemStats
			runtime.ReadMemStats(&stats)
			b.ReportMetric(float64(stats.HeapSys)/(1<<20), "heap-MB")
		})
	}
}

func TestOutputThatAHookWouldRedactIsNotSaved(t *testing.T) {
	b := newBench(t)
	b.options.Redacted = func() bool { return true }
	b.OK("bash", args{"command": "seq 50000"}, "bytes left out]")
	if files, _ := os.ReadDir(b.options.OutputDir); len(files) > 0 {
		t.Errorf("saved %v", files)
	}
}
