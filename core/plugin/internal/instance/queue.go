package instance

import (
	"context"
	"sync"
)

// maxQueued is how many events may wait for one plugin.
const maxQueued = 1024

// queue holds a plugin's waiting work. It has a goroutine only while it is not empty.
type queue struct {
	mu   sync.Mutex
	jobs []func()
	// idle is closed when the queue next runs empty. It is nil while it is.
	idle    chan struct{}
	dropped int
	// named holds the names given to enqueueOnce since the queue was last empty.
	named map[string]bool
}

// enqueue runs job after those before it, and holds the host meanwhile. It never blocks: past
// maxQueued, the job is dropped and the user is told.
func (p *Plugin) enqueue(job func()) { p.enqueueWithin(maxQueued, job) }

func (p *Plugin) enqueueWithin(limit int, job func()) {
	q := &p.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.jobs) >= limit {
		q.dropped++
		return
	}
	q.jobs = append(q.jobs, job)
	if q.idle == nil {
		q.idle = make(chan struct{})
		go p.runQueue(p.Group.Host.Hold())
	}
}

// enqueueOnce is enqueue, unless a job of that name has been queued since the queue was last empty.
func (p *Plugin) enqueueOnce(name string, job func()) {
	q := &p.queue
	q.mu.Lock()
	seen := q.named[name]
	if q.named == nil {
		q.named = map[string]bool{}
	}
	q.named[name] = true
	q.mu.Unlock()
	if !seen {
		p.enqueue(job)
	}
}

func (p *Plugin) runQueue(release func()) {
	defer release()
	for job := p.nextJob(); job != nil; job = p.nextJob() {
		if p.Group.life.Err() == nil {
			job()
		}
	}
}

// nextJob returns nil once the queue is empty. Before that, it reports the jobs that were dropped.
func (p *Plugin) nextJob() func() {
	q := &p.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.jobs) > 0 {
		job := q.jobs[0]
		q.jobs[0] = nil
		q.jobs = q.jobs[1:]
		return job
	}
	if dropped := q.dropped; dropped > 0 {
		q.dropped = 0
		return func() { p.reportDropped(dropped) }
	}
	close(q.idle)
	q.idle, q.jobs, q.named = nil, nil, nil
	return nil
}

func (p *Plugin) reportDropped(n int) {
	defer p.beginHostCall(maxChain - 1)() // the warning is an event too, and must not start the storm anew
	p.Group.Host.Warn(p.Context(),
		"plugin %q missed %d events, as %d were waiting for it; make its handlers faster, or have it listen for less", p.Name, n, maxQueued)
}

// Drain waits until the plugin's queue is empty. It must not be called from a handler of an event.
func (p *Plugin) Drain(ctx context.Context) error {
	p.queue.mu.Lock()
	idle := p.queue.idle
	p.queue.mu.Unlock()
	if idle == nil {
		return nil
	}
	select {
	case <-idle:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
