package schedule

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	_ "kcode.invalid/kcode.git/core/support/seeded"
)

// clock is a wall clock that can be moved while the bubble's timers stand still, as in a sleep.
type clock struct {
	Timers
	mu     sync.Mutex
	shift  time.Duration
	firing []string
}

func newClock(t *testing.T, zone, start, line string) *clock {
	place, err := time.LoadLocation(zone)
	if err != nil {
		t.Fatal(err)
	}
	at, _ := time.ParseInLocation(time.DateTime, start, place)
	c := &clock{shift: time.Until(at)}
	c.now = func() time.Time {
		c.mu.Lock()
		defer c.mu.Unlock()
		return time.Now().Add(c.shift).In(place)
	}
	c.set(t, line)
	t.Cleanup(func() { c.Set(nil) })
	return c
}

func (c *clock) set(t *testing.T, line string) {
	when, err := Parse(line)
	if err != nil {
		t.Fatal(err)
	}
	c.Set(map[string]Timer{line: {when, func() {
		now := c.now()
		c.mu.Lock()
		defer c.mu.Unlock()
		c.firing = append(c.firing, now.Format("02 15:04 MST"))
	}}})
}

func (c *clock) jump(by time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.shift += by
}

// expect lets time pass, and checks the firings in it.
func (c *clock) expect(t *testing.T, during time.Duration, want ...string) {
	t.Helper()
	time.Sleep(during)
	synctest.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.Equal(c.firing, want) {
		t.Errorf("fired at %q, want %q", c.firing, want)
	}
	c.firing = nil
}

func TestDaylightSaving(t *testing.T) {
	const york, berlin = "America/New_York", "Europe/Berlin"
	for name, c := range map[string]struct {
		zone, start, line string
		hours             time.Duration
		want              []string
	}{
		"skipped, west":  {york, "2027-03-14 00:00:00", "30 2 * * *", 27, []string{"14 03:00 EDT", "15 02:30 EDT"}},
		"skipped, east":  {berlin, "2027-03-28 00:00:00", "30 2 * * *", 27, []string{"28 03:00 CEST", "29 02:30 CEST"}},
		"many skipped":   {york, "2027-03-14 00:00:00", "*/10 2 * * *", 6, []string{"14 03:00 EDT"}},
		"repeated, west": {york, "2027-11-07 00:00:00", "30 1 * * *", 27, []string{"07 01:30 EDT", "08 01:30 EST"}},
		"repeated, east": {berlin, "2027-10-31 00:00:00", "30 2 * * *", 28, []string{"31 02:30 CET", "01 02:30 CET"}},
		"hourly":         {york, "2027-11-07 00:30:00", "0 * * * *", 3, []string{"07 01:00 EDT", "07 01:00 EST", "07 02:00 EST"}},
		"period":         {york, "2027-03-14 00:30:00", "1h", 2, []string{"14 01:30 EST", "14 03:30 EDT"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { newClock(t, c.zone, c.start, c.line).expect(t, c.hours*time.Hour, c.want...) })
		})
	}
}

func TestASleepGivesOneFiring(t *testing.T) {
	for line, next := range map[string]string{"0 */10 * * * *": "04 17:10 UTC", "10m": "04 17:11 UTC"} {
		synctest.Test(t, func(t *testing.T) {
			c := newClock(t, "UTC", "2027-01-04 09:00:00", line)
			c.jump(8 * time.Hour)
			c.expect(t, 12*time.Minute, "04 17:01 UTC", next)
		})
	}
}

func TestAClockSetBackRepeatsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		daily := newClock(t, "UTC", "2027-01-04 08:59:00", "0 9 * * *")
		daily.expect(t, 5*time.Minute, "04 09:00 UTC")
		daily.jump(-time.Hour)
		daily.expect(t, 25*time.Hour, "05 09:00 UTC")

		period := newClock(t, "UTC", "2027-01-04 09:00:00", "10m")
		period.jump(-time.Hour)
		period.expect(t, 12*time.Minute, "04 08:11 UTC")
	})
}

func TestSettingATimerAgainKeepsItsTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newClock(t, "UTC", "2027-01-04 09:00:00", "10m")
		c.expect(t, 7*time.Minute)
		c.set(t, "10m")
		c.expect(t, 4*time.Minute, "04 09:10 UTC")
		c.Set(nil)
		c.expect(t, time.Hour)
	})
}

func TestADailyLineFiresOnceEachDay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		place, _ := time.LoadLocation(rapid.SampledFrom([]string{"America/New_York", "Europe/London", "Australia/Lord_Howe", "America/Santiago"}).Draw(t, "zone"))
		daily, _ := Parse(rapid.StringMatching(`(0|15|30|59) [0-3] \* \* \*`).Draw(t, "line"))
		at := time.Date(2026, 12, 31, 12, 0, 0, 0, place)
		for day := 1; day <= 365; day++ {
			if at = daily.Next(at); at.YearDay() != day {
				t.Fatalf("firing %d is at %v", day, at)
			}
		}
	})
}
