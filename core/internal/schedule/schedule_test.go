package schedule

import (
	"strings"
	"testing"
	"time"
)

var friday = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

func TestNext(t *testing.T) {
	for text, want := range map[string]string{
		"90s":              "Fri 2027-01-01 12:01:30",
		"@every 2h":        "Fri 2027-01-01 14:00:00",
		"@daily":           "Sat 2027-01-02 00:00:00",
		"30 9 * * 1-5":     "Mon 2027-01-04 09:30:00",
		" 15 30 9 * * MON": "Mon 2027-01-04 09:30:15",
		"0 9 * * 7":        "Sun 2027-01-03 09:00:00",
		"0 9 * * 6-7":      "Sat 2027-01-02 09:00:00",
		"0 0 29 2 *":       "Tue 2028-02-29 00:00:00",
	} {
		s, err := Parse(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := s.Next(friday).Format("Mon " + time.DateTime); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{"": "0 fields", "* * *": "3 fields", "5": `"5m"`, "10ms": "a second", "0 25 * * *": "25", "0 0 30 2 *": "never"} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"5m", "*/3 * * * * *", "TZ=x", "@every", "0 9 1,15 jan 5-7"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := Parse(text); err == nil && !s.Next(friday).After(friday) {
			t.Errorf("%q is not due after now", text)
		}
	})
}
