// Package schedule reads cron lines and periods, and keeps to them.
package schedule

import (
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Schedule says when something is due.
type Schedule interface {
	// Next returns the first time after t. A cron line is read in t's location.
	Next(t time.Time) time.Time
}

// Period is a [Schedule] that repeats after a fixed time.
type Period time.Duration

// Next implements [Schedule].
func (p Period) Next(t time.Time) time.Time { return t.Add(time.Duration(p)) }

// Parse reads a period such as "5m", a name such as "@daily", or a cron line of five fields, or of
// six with the seconds first. It refuses a line that is never due.
func Parse(text string) (Schedule, error) {
	fields := strings.Fields(strings.ToLower(text))
	switch n := len(fields); {
	case n == 5 || n == 6:
		fields[n-1] = sundayAsZero(fields[n-1])
	case n == 2 && fields[0] == "@every":
		return ParsePeriod(fields[1])
	case n == 1 && !strings.HasPrefix(fields[0], "@"):
		return ParsePeriod(fields[0])
	case n != 1:
		return nil, fmt.Errorf(`the schedule %q has %d fields; write five ("0 9 * * 1-5"), six with the seconds first, or a period ("5m")`,
			text, n)
	}
	parser := cron.NewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)
	parsed, err := parser.Parse(strings.Join(fields, " "))
	if err != nil {
		return nil, fmt.Errorf("the schedule %q: %w; its fields are [second] minute hour day month weekday", text, err)
	}
	// The search covers five years, so from here it meets a leap day.
	if parsed.Next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil, fmt.Errorf("the schedule %q is never due; check its day and month", text)
	}
	const everyHour = 1<<24 - 1
	if spec, ok := parsed.(*cron.SpecSchedule); ok && spec.Hour&everyHour != everyHour {
		return byTheClock{spec}, nil
	}
	return parsed, nil
}

// byTheClock is a line that names hours. When the clocks change, a time that comes twice is due once,
// and the times that are skipped are due once, as the clocks jump. Other lines go on through both.
type byTheClock struct{ line Schedule }

func (c byTheClock) Next(t time.Time) time.Time {
	for face := c.line.Next(reading(t, time.UTC)); !face.IsZero(); face = c.line.Next(face) {
		due := reading(face, t.Location())
		switch start, end := due.ZoneBounds(); reading(due, time.UTC).Compare(face) {
		case -1:
			due = end
		case +1:
			due = start
		}
		if due.After(t) {
			return due
		}
	}
	return time.Time{}
}

// reading returns a time at which a clock in another place shows what t's does.
func reading(t time.Time, in *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, in)
}

// ParsePeriod reads a period of at least a second.
func ParsePeriod(text string) (Schedule, error) {
	period, err := time.ParseDuration(strings.ToLower(strings.TrimSpace(text)))
	if err != nil || period < time.Second {
		return nil, fmt.Errorf(`%q is not a period of a second or more; write it as "30s", "5m" or "2h"`, text)
	}
	return Period(period), nil
}

// sundayAsZero respells the weekday 7, which crontab allows and the parser does not.
func sundayAsZero(weekdays string) string {
	parts := strings.Split(weekdays, ",")
	for i, part := range parts {
		if part == "7" || part == "7-7" {
			parts[i] = "0"
		} else if from, ok := strings.CutSuffix(part, "-7"); ok {
			parts[i] = from + "-6,0"
		}
	}
	return strings.Join(parts, ",")
}
