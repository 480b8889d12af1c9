package mcp

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"pgregory.net/rapid"

	_ "kcode.invalid/kcode.git/core/support/seeded"
)

func TestConnectingResetsTheBackoffUnlessTheServerKeepsCrashing(t *testing.T) {
	var s failureCount
	// f fails to connect, c connects and crashes, p connects and proves sound.
	const attempts, want = "fffcfccpff", "0120112012"
	for i, attempt := range attempts {
		if got := s.add(attempt != 'f', attempt == 'p'); got != int(want[i]-'0') {
			t.Errorf("after %s: %d faults, want %c", attempts[:i+1], got, want[i])
		}
	}
}

func TestBackoffDoublesWithinBounds(t *testing.T) {
	settings := (*Options)(nil).withDefaults().Settings.Reconnect
	rapid.Check(t, func(t *rapid.T) {
		failures := rapid.IntRange(0, 1000).Draw(t, "failures")
		middle := min(250*time.Millisecond<<min(failures, 10), 30*time.Second)
		got := backoff(settings, failures)
		if got < middle*8/10 || got > middle*12/10 {
			t.Fatalf("%s is not near %s", got, middle)
		}
	})
	seen := map[time.Duration]bool{}
	for range 100 {
		seen[backoff(settings, 3)] = true
	}
	if len(seen) < 50 {
		t.Errorf("only %d different delays: there is no jitter", len(seen))
	}
}

func TestProgressAndQuestionsHoldOffTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var rs requests
		ctx, end := rs.begin(t.Context(), time.Minute, nil)
		defer end()
		for range 5 {
			time.Sleep(50 * time.Second)
			rs.progress(&sdk.ProgressNotificationParams{ProgressToken: 1.0})
		}
		_, answered := rs.question(t.Context())
		time.Sleep(time.Hour)
		answered()
		time.Sleep(50 * time.Second)
		if ctx.Err() != nil {
			t.Fatal("it timed out early")
		}
		<-ctx.Done()
		if cause := context.Cause(ctx); !strings.Contains(cause.Error(), "1m0s") {
			t.Error(cause)
		}
	})
}

func FuzzPromptArguments(f *testing.F) {
	f.Add(`a="x \" y" it's b= "open`)
	f.Fuzz(func(t *testing.T, typed string) {
		values, rest := prompt{Arguments: []argument{{Name: "a"}, {Name: "b"}}}.bind(typed)
		if len(values) > 2 || rest != "" && len(values) < 2 || len(values) == 0 && strings.TrimSpace(typed) != "" {
			t.Errorf("%q gave %q and %q", typed, values, rest)
		}
	})
}
