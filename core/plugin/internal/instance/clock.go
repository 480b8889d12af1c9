package instance

import (
	"sync"
	"time"
)

// clock counts a call's compute time.
type clock struct {
	limit  time.Duration
	cpu    func() (time.Duration, bool)
	expire func()
	alarm  *alarm

	mu sync.Mutex
	// wall is the time for which it has run. work is the worker's processor time and the host's time
	// on its behalf.
	wall, work time.Duration
	since      time.Time
	cpuSince   time.Duration
	// measuring says that cpuSince is set. Asking the system takes as long as a short handler does, so a
	// run is first charged by the wall, for a hundredth of the limit at most.
	running, measuring bool
}

// wallFactor is how many times its limit a call may take on a machine too busy to run it.
const wallFactor = 10

// slice is how long a run is charged by the wall before its processor time is asked for.
func (k *clock) slice() time.Duration { return k.limit / 100 }

func (k *clock) start() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.running, k.measuring, k.since = true, false, time.Now()
	if k.left() > 0 {
		k.alarm.set(k, k.slice())
	} else {
		k.expire()
	}
}

func (k *clock) stop() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.lap()
	k.running = false
}

// charge adds the time since began, which the host spent.
func (k *clock) charge(began time.Time) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.work += time.Since(began)
}

// lap adds the time since the last lap to wall and work.
func (k *clock) lap() {
	now := time.Now()
	passed := now.Sub(k.since)
	k.wall, k.since = k.wall+passed, now
	if !k.measuring {
		k.work += min(passed, k.slice())
	} else if cpu, known := k.cpu(); known {
		k.work, k.cpuSince = k.work+cpu-k.cpuSince, cpu
	} else {
		k.work = k.wall
	}
}

// left judges by work and not by the wall, since a gate that timed out on a busy machine would fail open.
func (k *clock) left() time.Duration {
	return min(k.limit-min(k.work, k.wall), wallFactor*k.limit-k.wall)
}

// check expires the clock if its time is up, and otherwise sets the alarm again.
func (k *clock) check() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.running {
		return
	}
	k.lap()
	if !k.measuring {
		k.cpuSince, _ = k.cpu()
		k.measuring = true
	}
	if left := k.left(); left > 0 {
		k.alarm.set(k, max(left, time.Millisecond))
	} else {
		k.expire()
	}
}

// alarm is the timer of whichever of an instance's clocks is running. Setting a timer wakes other threads,
// so one that a call has left behind serves the next: a clock may be checked early, or once it has stopped.
type alarm struct {
	mu    sync.Mutex
	clock *clock
	timer *time.Timer
	// due is zero while the timer is not set.
	due time.Time
}

// set has k checked within that time.
func (a *alarm) set(k *clock, within time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	due := time.Now().Add(within)
	a.clock = k
	if !a.due.IsZero() && a.due.Before(due) {
		return
	}
	a.due = due
	if a.timer == nil {
		a.timer = time.AfterFunc(within, a.ring)
	} else {
		a.timer.Reset(within)
	}
}

func (a *alarm) ring() {
	a.mu.Lock()
	k := a.clock
	a.clock, a.due = nil, time.Time{}
	a.mu.Unlock()
	if k != nil {
		k.check()
	}
}
