package process

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core/plugin/abi"
)

// ErrStale says that a recording does not fit what the plugin would do now.
var ErrStale = errors.New("its top level no longer does what was recorded")

// lazy is a [Process] that replays a recorded load, and starts its worker only when it is woken.
type lazy struct {
	job   Job
	calls []recordedCall
	// replies are what this host answered to the recorded calls.
	replies []json.RawMessage
	// start starts the worker in the background, once. cancel makes that fail.
	start  func()
	cancel context.CancelFunc
	// started is closed once worker or failure is set.
	started chan struct{}
	worker  Process
	failure error
}

// Replay returns a process that stands in for the code, if there is a recording of its load. Its Load
// fails with [ErrStale] if the host now answers otherwise. ctx is the life of the process.
func Replay(ctx context.Context, opts *Options, job Job) (Process, bool) {
	data, err := os.ReadFile(recordingPath(opts, job))
	var r recording
	if err != nil || json.Unmarshal(data, &r) != nil || r.Version != recordingVersion || r.Code != job.digest() {
		return nil, false
	}
	p := &lazy{job: job, calls: r.Calls, started: make(chan struct{})}
	ctx, p.cancel = context.WithCancel(ctx)
	p.start = sync.OnceFunc(func() {
		go func() {
			defer close(p.started)
			p.failure = p.startWorker(ctx, opts)
		}()
	})
	return p, true
}

// Load makes the recorded calls.
func (p *lazy) Load(ctx context.Context, host abi.HostFunc) error {
	everyTurn := false
	for _, call := range p.calls {
		f, _ := p.job.Code.API.Find(call.Name)
		if !f.Replayable {
			return ErrStale
		}
		reply, err := host(ctx, call.Name, json.RawMessage(call.Args))
		if err != nil || digest(reply) != call.Reply {
			return ErrStale
		}
		p.replies = append(p.replies, reply)
		everyTurn = everyTurn || f.EveryTurn
	}
	if everyTurn { // otherwise the first turn would wait for such plugins one after another
		p.start()
	}
	return nil
}

// startWorker runs the top level, which must make the calls that the host has already answered.
func (p *lazy) startWorker(ctx context.Context, opts *Options) (err error) {
	ctx, cancel := context.WithTimeout(ctx, p.job.LoadTime)
	defer cancel()
	if err := ctx.Err(); err != nil {
		return err
	}
	if p.worker, err = start(ctx, opts, p.job); err != nil {
		return err
	}
	var mu sync.Mutex // guards the next two, since a late call may outlive Load
	next := 0
	differs := false
	err = p.worker.Load(ctx, func(_ context.Context, name string, args json.RawMessage) (json.RawMessage, error) {
		mu.Lock()
		defer mu.Unlock()
		differs = differs || next == len(p.calls) || name != p.calls[next].Name || string(args) != p.calls[next].Args
		if differs {
			return nil, ErrStale
		}
		next++
		return p.replies[next-1], nil
	})
	mu.Lock()
	defer mu.Unlock()
	if differs || err == nil && next < len(p.calls) {
		return ErrStale
	}
	return err
}

func (p *lazy) Wake(ctx context.Context) error {
	p.start()
	select {
	case <-p.started:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (p *lazy) awake() bool {
	select {
	case <-p.started:
		return true
	default:
		return false
	}
}

func (p *lazy) Invoke(ctx context.Context, call abi.Invocation, host abi.HostFunc) (json.RawMessage, error) {
	return p.worker.Invoke(ctx, call, host)
}

func (p *lazy) Err() error {
	switch {
	case !p.awake():
		return nil
	case p.failure != nil:
		return p.failure
	}
	return p.worker.Err()
}

func (p *lazy) CPU() (time.Duration, bool) {
	if !p.awake() || p.failure != nil {
		return 0, true
	}
	return p.worker.CPU()
}

func (p *lazy) Close() error {
	p.cancel()
	p.start() // it now fails at once, unless it has begun
	<-p.started
	if p.worker == nil {
		return nil
	}
	return p.worker.Close()
}
