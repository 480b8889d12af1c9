package codemode

import (
	"context"
	"errors"
	"sync"
	"time"

	"kcode.invalid/kcode.git/codemode/internal/sandbox"
	"kcode.invalid/kcode.git/core/worker"
)

// Worker is the kind of worker that runs scripts. Give it to [worker.Main] at the top of main.
func Worker() worker.Kind {
	return worker.Kind{Name: "codemode", Prepare: sandbox.Prepare, New: sandbox.NewHandler}
}

const (
	// maxRuns bounds the worker processes. Further runs wait their turn.
	maxRuns = 32
	// spareLife is how long after the last run the used workers give way to one fresh one. The
	// engine's allocator keeps the most that it ever held.
	spareLife = 10 * time.Second
)

var errClosed = errors.New("the engine was closed")

// pool lends each run a worker to itself, so that killing one run cannot disturb another.
type pool struct {
	options worker.Options
	slots   chan struct{}
	// background counts the goroutines that start and end workers.
	background sync.WaitGroup

	mu sync.Mutex
	// idle holds a function for each spare worker, which returns it once it has started.
	idle   []func() (*worker.Worker, error)
	trim   *time.Timer
	closed bool
}

func newPool(limits Limits) *pool {
	// The engine holds the script to its limit. This is the backstop, with room for the compiler, the
	// engine's stack and the copies that are made of a string on its way out.
	memoryMB := 3*(limits.MemoryBytes>>20) + 128
	p := &pool{options: worker.Options{MemoryMB: memoryMB, Cores: 1}, slots: make(chan struct{}, maxRuns)}
	p.trim = time.AfterFunc(spareLife, func() {
		p.keep(0)
		p.warm()
	})
	p.trim.Stop()
	return p
}

// warm starts a worker in the background, unless one is spare.
func (p *pool) warm() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 && !p.closed {
		started := sync.OnceValues(func() (*worker.Worker, error) { return p.start(context.Background()) })
		p.background.Go(func() { _, _ = started() }) // whoever takes it gets the error
		p.idle = append(p.idle, started)
	}
}

func (p *pool) start(ctx context.Context) (*worker.Worker, error) {
	return worker.Start(ctx, Worker().Name, &p.options)
}

// take returns a worker, which must be given back.
func (p *pool) take(ctx context.Context) (*worker.Worker, error) {
	select {
	case p.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	for spare := p.pop(); spare != nil; spare = p.pop() {
		if w, err := spare(); err == nil && w.Err() == nil {
			return w, nil
		}
	}
	w, err := p.start(ctx)
	if err != nil {
		<-p.slots
	}
	return w, err
}

func (p *pool) pop() (spare func() (*worker.Worker, error)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		spare, p.idle = p.idle[last], p.idle[:last]
	}
	return spare
}

// give takes a worker back. One that is not fit for another run is replaced.
func (p *pool) give(w *worker.Worker, fit bool) {
	defer func() { <-p.slots }()
	if !fit {
		w.Kill()
		p.warm()
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, func() (*worker.Worker, error) { return w, nil })
	p.trim.Reset(spareLife)
}

// keep ends all spare workers but count.
func (p *pool) keep(count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for ; len(p.idle) > count; p.idle = p.idle[1:] {
		spare := p.idle[0]
		p.background.Go(func() {
			if w, err := spare(); err == nil {
				w.Kill()
			}
		})
	}
}

// retire ends the spare workers and keeps none warm from now on. Runs in progress go on.
func (p *pool) retire() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.keep(0)
}

// close ends every worker. All must have been given back.
func (p *pool) close() {
	p.trim.Stop()
	p.retire()
	p.background.Wait()
}
