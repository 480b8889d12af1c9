package codemode

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"kcode.invalid/kcode.git/codemode/internal/catalog"
	"kcode.invalid/kcode.git/codemode/internal/sandbox"
	"kcode.invalid/kcode.git/core/support/rawjson"
)

// cancelGrace is how long a run that is over waits for its cancelled tools to return.
const cancelGrace = 500 * time.Millisecond

// bridge carries a run's calls to the tools, and their replies back.
//
// Calls are performed by callers: goroutines that last as long as the run, since growing a new stack
// for each call would take longer than many calls do. A caller whose tool ignores its time limit is left
// behind, and another takes its place.
type bridge struct {
	*run
	ctx     context.Context
	cancel  context.CancelFunc
	callers sync.WaitGroup
	// answered holds a token when there may be replies.
	answered chan struct{}
	// count is the calls that were admitted. Only the run's own goroutine uses it.
	count int
	large largeIntegers

	mu sync.Mutex
	// queued is signalled when the queue grows, and when the run is over.
	queued sync.Cond
	// open holds the calls that have not ended, queued or not, by their IDs.
	open                     map[int]*call
	queue                    []*call
	callerCount, idleCallers int
	bytes                    int
	replies                  [][]byte
	failures                 map[int]*Diagnostic
}

// call is a script's call that has been admitted.
type call struct {
	sandbox.Call
	tool   *catalog.Tool
	id     string
	queued time.Time

	// mu keeps its events in order.
	mu    sync.Mutex
	ended bool
}

func newBridge(ctx context.Context, r *run) *bridge {
	b := &bridge{run: r, answered: make(chan struct{}, 1), open: map[int]*call{}, failures: map[int]*Diagnostic{}}
	b.queued.L = &b.mu
	b.ctx, b.cancel = context.WithCancel(ctx)
	return b
}

// exchange starts calls, waits until any call has ended, and returns the replies that there are.
func (b *bridge) exchange(calls []sandbox.Call) ([]byte, error) {
	for _, c := range calls {
		if b.ctx.Err() == nil {
			b.submit(c)
		}
	}
	for {
		if batch := b.takeReplies(); batch != nil {
			return batch, nil
		}
		select {
		case <-b.answered:
		case <-b.worker.Done():
			return nil, b.worker.Err()
		case <-b.ctx.Done():
			return nil, b.ctx.Err()
		}
	}
}

func (b *bridge) takeReplies() []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.replies) == 0 {
		return nil
	}
	batch := []byte{'['}
	for ; len(b.replies) > 0 && len(batch) < maxMessageBytes; b.replies = b.replies[1:] {
		batch = append(append(batch, b.replies[0]...), ',')
	}
	batch[len(batch)-1] = ']'
	return batch
}

// submit checks a call and queues it. Calls start in the order in which the script made them.
func (b *bridge) submit(made sandbox.Call) {
	tool, failure := b.admit(&made)
	if failure != nil {
		b.reply(made, nil, failure)
		return
	}
	c := &call{Call: made, tool: tool, id: fmt.Sprintf("%s:tool:%d", b.id, b.count), queued: time.Now()}
	b.observeCall(c, Event{Type: callQueued, InputBytes: &c.Bytes})
	b.progress.step(tool.Callable() + " is queued")
	if failure := b.spend(c.Bytes, c.Input == nil); failure != nil {
		b.complete(c, nil, failure)
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.queue, b.open[c.ID] = append(b.queue, c), c
	b.queued.Signal()
	if len(b.queue) > b.idleCallers && b.callerCount < b.limits.MaxConcurrentToolCalls {
		b.callerCount++
		b.callers.Go(b.runQueue)
	}
}

// admit looks the tool up, validates the input and counts the call.
func (b *bridge) admit(c *sandbox.Call) (*catalog.Tool, *Diagnostic) {
	tool, failure := lookUp(b.catalog, c.Source, c.Tool)
	if failure == nil {
		c.Input, failure = b.checkInput(tool, *c)
	}
	if failure != nil {
		return nil, failure
	}
	if b.count >= b.limits.MaxToolCalls {
		return nil, callLimit.with("a run may make %d tool calls; return what you have, and go on in another run", b.limits.MaxToolCalls)
	}
	b.count++
	return tool, nil
}

// spend counts bytes against the run's total. withheld marks an input that the worker found too large.
func (b *bridge) spend(bytes int, withheld bool) *Diagnostic {
	b.mu.Lock()
	defer b.mu.Unlock()
	if withheld || b.bytes+bytes > b.limits.TotalBridgeBytes {
		return resultTooLarge.with("%d more bytes do not fit in the %d that a run's inputs and results may add up to; "+
			"ask for less, or go on in another run", bytes, b.limits.TotalBridgeBytes)
	}
	b.bytes += bytes
	return nil
}

func (b *bridge) runQueue() {
	for c := b.next(); c != nil; c = b.next() {
		if result, failure := b.perform(c); !b.complete(c, result, failure) {
			return // it was left behind
		}
	}
}

// next waits for a call. It returns nil once the run is over.
func (b *bridge) next() (c *call) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.ctx.Err() == nil {
		if len(b.queue) > 0 {
			c, b.queue = b.queue[0], b.queue[1:]
			return c
		}
		b.idleCallers++
		b.queued.Wait()
		b.idleCallers--
	}
	return nil
}

// abandon ends a call without waiting for its tool, and replaces its caller.
func (b *bridge) abandon(c *call, failure *Diagnostic) {
	if !b.complete(c, nil, failure) {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ctx.Err() == nil {
		b.callers.Go(b.runQueue)
	}
}

// begin reports that a call's tool is about to run, unless the call has ended.
func (b *bridge) begin(c *call) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended || b.ctx.Err() != nil {
		return false
	}
	b.observeCall(c, Event{Type: callStarted, QueuedDurationMs: msSince(c.queued)})
	b.progress.step(c.tool.Callable() + " started")
	return true
}

// complete ends a call, and reports whether it was the first to.
func (b *bridge) complete(c *call, result []byte, failure *Diagnostic) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended {
		return false
	}
	c.ended = true
	if failure == nil {
		failure = b.spend(len(result), false)
	}
	done := completion(callCompleted, c.queued, failure)
	if failure == nil {
		done.ResultBytes = new(len(result))
	}
	b.observeCall(c, done)
	b.progress.step(ended(c.tool.Callable(), failure))
	b.reply(c.Call, result, failure)
	return true
}

func (b *bridge) observeCall(c *call, e Event) {
	e.CallID, e.Source, e.Tool = c.id, c.Source, c.Tool
	b.observe(e)
}

func (b *bridge) reply(c sandbox.Call, value []byte, failure *Diagnostic) {
	if b.ctx.Err() != nil {
		return // a script must not see, and catch, the end of its run
	}
	if failure != nil {
		failure.Source, failure.Tool = c.Source, c.Tool
		value = rawjson.Of(failure)
	}
	reply := fmt.Appendf(nil, `{"id":%d,"ok":%t,"value":%s}`, c.ID, failure == nil, value)
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.open, c.ID)
	b.replies = append(b.replies, reply)
	if failure != nil {
		b.failures[c.ID] = failure
	}
	select {
	case b.answered <- struct{}{}:
	default:
	}
}

// failure returns what the host said about a call that failed, or nil.
func (b *bridge) failure(id int) *Diagnostic {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.failures[id]
}

// close cancels the calls that are left. It does not wait long for a tool that ignores that.
func (b *bridge) close() {
	b.cancel()
	if b.count == 0 {
		return
	}
	b.mu.Lock()
	b.queued.Broadcast()
	open := slices.SortedFunc(maps.Values(b.open), func(x, y *call) int { return x.ID - y.ID })
	b.mu.Unlock()
	for _, c := range open {
		b.complete(c, nil, runOver())
	}
	returned := make(chan struct{})
	go func() {
		b.callers.Wait()
		close(returned)
	}()
	select {
	case <-returned:
	case <-time.After(cancelGrace):
	}
}

func runOver() *Diagnostic { return cancelled.with("the run is over") }
