package schedule

import (
	"sync"
	"time"
)

// doze is the longest wait between two looks at the clock. Go's timers stand still while the machine sleeps.
const doze = time.Minute

// Timer calls Fire, which must not block, on a schedule.
type Timer struct {
	Schedule Schedule
	Fire     func()
}

// Timers keeps a set of timers by the wall clock. However many of its times a timer has missed, it
// fires once for them. The zero value is ready, and safe for concurrent use.
type Timers struct {
	// now stands in for the wall clock in tests.
	now func() time.Time

	mu     sync.Mutex
	timers map[string]Timer
	due    map[string]time.Time
	alarm  *time.Timer
}

// Set replaces the timers; nil stops them all. One whose key was there before keeps its next time, so
// a key must change with its schedule.
func (ts *Timers) Set(timers map[string]Timer) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	now, due := ts.wall(), map[string]time.Time{}
	for key, t := range timers {
		at, known := ts.due[key]
		if !known {
			at = t.Schedule.Next(now)
		}
		due[key] = at
	}
	ts.timers, ts.due = timers, due
	ts.arm(now)
}

// Next returns when a timer fires next, or zero if there is none with that key.
func (ts *Timers) Next(key string) time.Time {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return ts.due[key]
}

func (ts *Timers) wall() time.Time {
	if ts.now != nil {
		return ts.now()
	}
	return time.Now().Round(0)
}

func (ts *Timers) arm(now time.Time) {
	if ts.alarm != nil {
		ts.alarm.Stop()
	}
	wait := doze
	for _, at := range ts.due {
		if !at.IsZero() {
			wait = min(wait, at.Sub(now))
		}
	}
	if len(ts.due) > 0 {
		ts.alarm = time.AfterFunc(wait, ts.ring)
	}
}

func (ts *Timers) ring() {
	var fires []func()
	ts.mu.Lock()
	now := ts.wall()
	for key, t := range ts.timers {
		at := ts.due[key]
		period, isPeriod := t.Schedule.(Period)
		switch late := now.Sub(at); {
		case isPeriod && -late > time.Duration(period): // the clock was set back
			ts.due[key] = period.Next(now)
		case late < 0 || at.IsZero():
		case isPeriod && late < time.Duration(period)/2:
			fires, ts.due[key] = append(fires, t.Fire), period.Next(at) // so that it does not drift
		default:
			fires, ts.due[key] = append(fires, t.Fire), t.Schedule.Next(now)
		}
	}
	ts.arm(now)
	ts.mu.Unlock()
	for _, fire := range fires {
		fire()
	}
}
