package worker_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core/worker"
)

func TestMain(m *testing.M) {
	worker.Main(worker.Kind{Name: "test", Prepare: prepare, New: func() worker.Handler { return guest }}, shouter)
	if os.Getenv("WORKER_TEST_PARENT") != "" {
		parent()
	}
	os.Exit(m.Run())
}

// parent starts a worker that spins, says which, and waits to be killed.
func parent() {
	w, err := worker.Start(context.Background(), "test", nil)
	if err == nil {
		_, err = w.Call(context.Background(), "spin", nil, func(context.Context, string, []byte) ([]byte, error) {
			_, err := fmt.Println(w.PID())
			return nil, err
		})
	}
	panic(err)
}

var (
	held     [][]byte
	prepared string
)

func prepare() {
	_, err := os.ReadDir(".")
	prepared = fmt.Sprint(os.Getenv("TZ"), " ", err)
}

func guest(ctx context.Context, method string, body []byte, host worker.Func) ([]byte, error) {
	switch text := string(body); method {
	case "ask":
		return host(ctx, "question", body)
	case "wait":
		_, _ = host(ctx, "started", nil)
		<-ctx.Done()
	case "spin":
		_, _ = host(ctx, "started", nil)
		for {
			runtime.Gosched()
		}
	case "hoard":
		for {
			held = append(held, bytes.Repeat([]byte{1}, 1<<20))
		}
	case "keep":
		held = append(held, bytes.Repeat([]byte{1}, 1<<20))
	case "churn":
		for range 300 {
			held = [][]byte{bytes.Repeat([]byte{1}, 1<<20)}
		}
	case "panic":
		panic(text)
	case "prepared":
		return []byte(prepared), nil
	case "environ":
		return []byte(strings.Join(os.Environ(), " ")), nil
	case "read":
		return os.ReadFile(text)
	case "write":
		return nil, cmpErr(os.WriteFile(text+".tmp", body, 0o600), func() error { return os.Rename(text+".tmp", text) })
	case "dial":
		_, err := net.Dial("tcp", text)
		return nil, err
	case "run":
		return nil, (&exec.Cmd{Path: text, Args: []string{text, "-test.run=^$"}, Stdin: os.Stderr, Stdout: os.Stderr, Stderr: os.Stderr}).Run()
	case "signal":
		var pid int
		_, _ = fmt.Sscan(text, &pid)
		process, err := os.FindProcess(pid)
		return nil, cmpErr(err, func() error { return process.Signal(syscall.Signal(0)) })
	}
	return body, nil
}

func cmpErr(err error, next func() error) error {
	if err != nil {
		return err
	}
	return next()
}

func start(t testing.TB, opts *worker.Options) *worker.Worker {
	t.Helper()
	w, err := worker.Start(t.Context(), "test", opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(w.Kill)
	return w
}

func TestCallbacksReachTheirOwnCall(t *testing.T) {
	w := start(t, nil)
	type key struct{}
	var calls sync.WaitGroup
	for n := range 50 {
		calls.Go(func() {
			ctx := context.WithValue(t.Context(), key{}, n)
			got, err := w.Call(ctx, "ask", []byte("\xff"), func(ctx context.Context, _ string, body []byte) ([]byte, error) {
				return w.Call(ctx, "echo", fmt.Append(body, ctx.Value(key{})), nil)
			})
			if want := fmt.Sprint("\xff", n); string(got) != want || err != nil {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		})
	}
	calls.Wait()
}

func TestCancellingKillsOnlyAHandlerThatGoesOn(t *testing.T) {
	for method, wantKilled := range map[string]bool{"wait": false, "spin": true} {
		w := start(t, nil)
		ctx, cancel := context.WithCancelCause(t.Context())
		cause := errors.New("enough")
		_, err := w.Call(ctx, method, nil, func(context.Context, string, []byte) ([]byte, error) {
			cancel(cause)
			return nil, nil
		})
		cancel(nil)
		if !errors.Is(err, cause) || errors.Is(w.Err(), worker.ErrKilled) != wantKilled {
			t.Errorf("%s: the call gave %v, and the worker %v", method, err, w.Err())
		}
	}
}

func TestMemoryIsBoundedButGarbageIsFree(t *testing.T) {
	w := start(t, &worker.Options{MemoryMB: 48})
	if _, err := w.Call(t.Context(), "churn", nil, nil); err != nil {
		t.Fatal(err)
	}
	if _, err := w.Call(t.Context(), "hoard", nil, nil); !errors.Is(err, worker.ErrMemory) {
		t.Errorf("got %v", err)
	}
}

// Each call here is over long before the watchdog's next look.
func TestTheCallThatPassesTheMemoryLimitIsTheOneThatFails(t *testing.T) {
	for range 5 {
		w := start(t, &worker.Options{MemoryMB: 16})
		var err error
		for kept := 0; err == nil; kept++ {
			if kept > 16 {
				t.Fatalf("the worker holds %d MB", kept)
			}
			_, err = w.Call(t.Context(), "keep", nil, nil)
		}
		if !errors.Is(err, worker.ErrMemory) {
			t.Fatalf("got %v", err)
		}
	}
}

func TestACrashIsExplained(t *testing.T) {
	w := start(t, nil)
	_, err := w.Call(t.Context(), "panic", []byte("lost the plot"), nil)
	if err == nil || !strings.Contains(err.Error(), "lost the plot") || w.Err() == nil {
		t.Errorf("got %v", err)
	}
}

func TestAnUnknownKindStartsNothing(t *testing.T) {
	if _, err := worker.Start(t.Context(), "other", nil); err == nil || !strings.Contains(err.Error(), "worker.Main") {
		t.Errorf("got %v", err)
	}
}

func TestAWorkerReachesNothing(t *testing.T) {
	t.Setenv("SECRET", "x")
	own, other := t.TempDir(), filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(other, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	self, _ := os.Executable()
	for _, dir := range []string{"", own} {
		w := start(t, &worker.Options{Dir: dir})
		t.Log(w.Guards())
		if got, _ := w.Call(t.Context(), "environ", nil, nil); len(got) > 0 {
			t.Errorf("the environment holds %s", got)
		}
		if !slices.Contains(w.Guards(), "seccomp") {
			t.Skip("this system has no seccomp")
		}
		attempts := map[string]string{"read": other, "write": other, "dial": listener.Addr().String(), "run": self, "signal": fmt.Sprint(os.Getpid())}
		for method, target := range attempts {
			if _, err := w.Call(t.Context(), method, []byte(target), nil); err == nil || !strings.Contains(err.Error(), "permi") {
				t.Errorf("%s %s: got %v", method, target, err)
			}
		}
		_, err := w.Call(t.Context(), "write", []byte(filepath.Join(own, "file")), nil)
		if want := dir != "" && slices.Contains(w.Guards(), "landlock"); (err == nil) != want {
			t.Errorf("writing with Dir %q: got %v", dir, err)
		}
	}
}

func TestPrepareComesBeforeConfinement(t *testing.T) {
	t.Setenv("TZ", "Asia/Tokyo")
	if got, err := start(t, nil).Call(t.Context(), "prepared", nil, nil); string(got) != "Asia/Tokyo <nil>" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestKillEndsACall(t *testing.T) {
	w := start(t, nil)
	_, err := w.Call(t.Context(), "spin", nil, func(ctx context.Context, _ string, _ []byte) ([]byte, error) {
		w.Kill()
		select {
		case <-ctx.Done():
		case <-time.After(time.Minute):
			t.Error("the callback outlived the worker")
		}
		return nil, nil
	})
	if !errors.Is(err, worker.ErrKilled) {
		t.Errorf("got %v", err)
	}
}

func TestAWorkerEndsWithItsParent(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it looks in /proc")
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = []string{"WORKER_TEST_PARENT=1"}
	stdout, err := cmd.StdoutPipe()
	var pid int
	if err = cmpErr(cmpErr(err, cmd.Start), func() error { _, err := fmt.Fscan(stdout, &pid); return err }); err != nil {
		t.Fatal(err)
	}
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); err != nil || bytes.Contains(stat, []byte(") Z ")) {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("the worker is still there: %s", stat)
		}
	}
}

func TestTheLimitCanBeLowered(t *testing.T) {
	w := start(t, &worker.Options{MemoryMB: 1024})
	if err := w.Limit(t.Context(), 32); err != nil {
		t.Fatal(err)
	}
	if _, err := w.Call(t.Context(), "hoard", nil, nil); !errors.Is(err, worker.ErrMemory) || !strings.Contains(err.Error(), "32 MB") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkCall(b *testing.B) {
	w := start(b, nil)
	for b.Loop() {
		if _, err := w.Call(b.Context(), "echo", []byte("{}"), nil); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkStart(b *testing.B) {
	for b.Loop() {
		start(b, nil).Kill()
	}
}
