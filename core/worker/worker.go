// Package worker runs untrusted code in a confined copy of the current program.
//
// No interpreter can bound a guest's time and memory from inside the process, but a process can be
// capped and killed. A program calls [Main] first thing, and [Start] whenever it needs a worker.
//
// A worker has an empty environment and ends with its parent. On Linux it can also open no file or
// socket, and start or signal no process.
package worker

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"kcode.invalid/kcode.git/core/support/capped"
)

// Func makes or answers a call. Only the text of an error crosses the pipe.
type Func func(ctx context.Context, method string, body []byte) ([]byte, error)

// Handler answers the host's calls inside a worker, each on a goroutine of its own. ctx ends when the
// caller's does. Until it returns, it may reach the caller's callback through host, also from several
// goroutines at once.
type Handler func(ctx context.Context, method string, body []byte, host Func) ([]byte, error)

// Options bound a worker. It is for kcode's own modules, and may change in any release.
type Options struct {
	// MemoryMB is the memory of its own that the worker may hold. Zero means 128.
	MemoryMB int
	// Dir is an existing folder that the worker may read and write. Empty means none.
	Dir string
	// Cores is how many processors it may use at once. Zero means two. With one, a short call wakes no
	// second thread, and so is answered sooner.
	Cores int
}

// The reasons for which a worker ends. Test for them with [errors.Is].
// They are for kcode's own modules, and may change in any release.
var (
	ErrMemory = errors.New("out of memory")
	ErrKilled = errors.New("the worker was stopped")
)

// grace is how long a cancelled handler has to return.
const grace = 500 * time.Millisecond

// Worker is a running worker. Its methods are safe for concurrent use.
// It is for kcode's own modules, and may change in any release.
type Worker struct {
	conn     *conn
	process  *os.Process
	stop     context.CancelCauseFunc
	guards   []string
	memoryMB atomic.Int64
}

// Start starts a worker of a kind that was given to [Main]. ctx bounds the start only: the worker
// runs until [Worker.Kill], or until it fails. It is for kcode's own modules, and may change in any release.
func Start(ctx context.Context, kind string, opts *Options) (*Worker, error) {
	if _, ok := findKind(kind); !ok {
		// Without this check the copy would run the whole program again, and start copies of its own.
		return nil, fmt.Errorf("this program has no %q worker; call worker.Main with that kind at the top of main", kind)
	}
	setup := hello{Version: version(), Options: *cmp.Or(opts, &Options{})}
	setup.MemoryMB = cmp.Or(setup.MemoryMB, 128)
	if zone, ok := os.LookupEnv("TZ"); ok {
		setup.Zone = &zone
	}
	life, stop := context.WithCancelCause(context.Background())
	w := &Worker{stop: stop}
	started := make(chan error)
	w.memoryMB.Store(int64(setup.MemoryMB))
	go w.run(life, kind, min(cmp.Or(setup.Cores, 2), runtime.NumCPU()), started)
	err := <-started
	if err == nil {
		if err = w.greet(ctx, setup); err != nil {
			w.Kill()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("starting a worker: %w", err)
	}
	return w, nil
}

func (w *Worker) greet(ctx context.Context, setup hello) error {
	body, err := json.Marshal(setup)
	if err == nil {
		body, err = w.Call(ctx, methodHello, body, nil)
	}
	w.guards = strings.Fields(string(body))
	return err
}

// run owns the process from its start to its end.
func (w *Worker) run(life context.Context, kind string, cores int, started chan<- error) {
	defer w.stop(nil)
	path, err := executable()
	cmd := exec.CommandContext(life, path, flagPrefix+kind)
	stderr := capped.Buffer{Limit: 1024} // a crash names its cause first
	cmd.Args[0], cmd.Stderr, cmd.SysProcAttr = os.Args[0], &stderr, processAttributes()
	cmd.Env = []string{"GOMAXPROCS=" + strconv.Itoa(cores)} // for Go's runtime, which reads it before main
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	// Linux kills the child when the thread that started it ends, so that thread is kept until then.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err = errors.Join(err, inErr, outErr)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		started <- err
		return
	}
	w.conn, w.process = newConn(stdin, nil), cmd.Process
	started <- nil

	// Reading on this locked thread would cost each reply a switch of threads.
	ended := make(chan error)
	go func() { ended <- w.conn.read(bufio.NewReader(stdout)) }()
	if err := <-ended; !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		w.stop(fmt.Errorf("%w: %w", ErrKilled, err))
	}
	defer time.AfterFunc(grace, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Wait() // ProcessState says the same
	w.conn.err = context.Cause(life)
	if w.conn.err == nil {
		w.conn.err = exitCause(cmd.ProcessState, stderr.Bytes(), w.memoryMB.Load())
	}
	close(w.conn.done)
}

func exitCause(state *os.ProcessState, stderr []byte, memoryMB int64) error {
	if state.ExitCode() == exitMemory || bytes.Contains(stderr, []byte("out of memory")) || bytes.Contains(stderr, []byte("cannot allocate")) {
		return fmt.Errorf("%w: the limit is %d MB", ErrMemory, memoryMB)
	}
	line, _, _ := bytes.Cut(stderr, []byte("\n"))
	return fmt.Errorf("the worker died: %s", cmp.Or(string(line), state.String()))
}

// Call calls the worker's [Handler]. The calls that the handler makes go to callback, which may be
// nil, each on its own goroutine and with a context derived from ctx.
//
// When ctx ends so does the handler's, and Call returns [context.Cause]. A handler that has not
// returned half a second later is killed with its worker. So once Call returns, neither the handler
// nor a callback is running. If the worker ends, every call returns [Worker.Err].
func (w *Worker) Call(ctx context.Context, method string, body []byte, callback Func) ([]byte, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	returned := make(chan struct{})
	defer close(returned)
	defer context.AfterFunc(ctx, func() {
		select {
		case <-returned:
		case <-time.After(grace):
			w.stop(fmt.Errorf("%w: a call did not end when told to", ErrKilled))
		}
	})()
	reply, err := w.conn.call(ctx, 0, method, body, callback)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return reply, err
}

// Limit changes the memory limit to memoryMB on top of what the worker holds now. It is for a worker
// that needs more to set itself up than its guest should get.
func (w *Worker) Limit(ctx context.Context, memoryMB int) error {
	w.memoryMB.Store(int64(memoryMB))
	_, err := w.Call(ctx, methodLimit, strconv.AppendInt(nil, int64(memoryMB), 10), nil)
	return err
}

// Kill ends the worker, whatever it is doing, and waits until it has gone. It may be called twice.
func (w *Worker) Kill() {
	w.stop(ErrKilled)
	<-w.conn.done
}

// Done is closed when the worker has ended.
func (w *Worker) Done() <-chan struct{} { return w.conn.done }

// Err says why the worker ended. It is nil while the worker runs.
func (w *Worker) Err() error {
	select {
	case <-w.conn.done:
		return w.conn.err
	default:
		return nil
	}
}

// CPU is the processor time that the worker has used. It reports false where the system does not tell.
func (w *Worker) CPU() (time.Duration, bool) { return cpuTime(w.process.Pid) }

// Guards names what the system enforces on this worker: any of "address-space", "landlock" and "seccomp".
func (w *Worker) Guards() []string { return w.guards }
