package worker

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

// watchdog ends the worker when it holds too much memory. An idle worker is never woken for it.
type watchdog struct {
	limit atomic.Uint64
	used  func() uint64
	// enforcing keeps a reply from leaving while the worker is about to be ended.
	enforcing sync.Mutex

	mu sync.Mutex
	// handlers counts the calls being answered, and waiting their calls to the host.
	handlers, waiting int
	timer             *time.Timer
	armed             bool
}

const (
	busyPeriod = 10 * time.Millisecond
	// A handler may compute while it waits for the host, but mostly it waits, perhaps for minutes.
	waitingPeriod = 50 * time.Millisecond
)

func newWatchdog(limit uint64) *watchdog {
	d := &watchdog{used: memoryGauge()}
	d.setLimit(limit)
	d.timer = time.AfterFunc(time.Hour, d.check)
	d.timer.Stop()
	return d
}

func (d *watchdog) setLimit(limit uint64) {
	d.limit.Store(limit)
	debug.SetMemoryLimit(int64(limit))
}

// watch keeps the watchdog awake until the function that it returns is called.
func (d *watchdog) watch() func() { return d.count(&d.handlers) }

// rest notes a wait for the host, until the function that it returns is called.
func (d *watchdog) rest() func() { return d.count(&d.waiting) }

func (d *watchdog) count(n *int) func() {
	d.mu.Lock()
	defer d.mu.Unlock()
	*n++
	if !d.armed {
		d.armed = true
		d.timer.Reset(busyPeriod)
	}
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		*n--
	}
}

// enforce returns only if the worker is within its limit.
func (d *watchdog) enforce() {
	d.enforcing.Lock()
	defer d.enforcing.Unlock()
	used, limit := d.used(), d.limit.Load()
	if used <= limit {
		return
	}
	if used < 2*limit {
		debug.FreeOSMemory() // garbage is not the guest's fault
	}
	if d.used() > limit {
		os.Exit(exitMemory)
	}
}

// check is the timer's look at the memory, which sets the next one.
func (d *watchdog) check() {
	d.enforce()
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.handlers == 0:
		d.armed = false
	case d.waiting >= d.handlers:
		d.timer.Reset(waitingPeriod)
	default:
		d.timer.Reset(busyPeriod)
	}
}

// goMemory is what Go's heap and stacks hold.
func goMemory() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() + samples[1].Value.Uint64()
}
