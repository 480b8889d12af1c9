package codemode

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	_ "kcode.invalid/kcode.git/core/support/seeded"
	"kcode.invalid/kcode.git/core/tool"
)

func TestComputeLimitStopsAnyBuiltIn(t *testing.T) {
	e := open(t, AllowAll, Options{Limits: Limits{ComputeTimeMs: 400}})
	for _, slow := range []string{
		"try { for (;;) {} } catch { return 1 }",
		"for (;;) await 0",
		"/(a+)+$/.test('a'.repeat(60) + '!')",
		"'a'.repeat(2e6).includes('a'.repeat(1e6) + 'b')",
		"for (;;) { await tools.up.nope().catch(() => {}); for (let i = 0; i < 1e4; i++); }",
	} {
		if logs := wantFault(t, e, "console.log('kept');"+slow, computeLimit, "400 ms").Logs; len(logs) != 1 {
			t.Errorf("%s: logs are %v", slow, logs)
		}
	}
	wantValue(t, e, "return 1", "1")
}

func TestWaitingIsNotCompute(t *testing.T) {
	t.Parallel()
	e := open(t, AllowAll, Options{Limits: Limits{ComputeTimeMs: 500}}, fake("nap", func(context.Context, json.RawMessage) (tool.Result, error) {
		time.Sleep(700 * time.Millisecond)
		return tool.Result{}, nil
	}))
	wantValue(t, e, "return tools.up.nap()", `{"content":[]}`)
}

func TestTimeLimitsCancelTheCall(t *testing.T) {
	t.Parallel()
	hanging, _, cancelled := hang()
	deaf := fake("deaf", func(context.Context, json.RawMessage) (tool.Result, error) {
		<-t.Context().Done()
		return tool.Result{}, nil
	})
	e := open(t, AllowAll, Options{Limits: Limits{ToolCallTimeMs: 200}}, hanging, deaf)
	wantValue(t, e, "return Promise.all([tools.up.hang(), tools.up.deaf()].map(p => p.catch(e => e.code)))", `["TOOL_TIMEOUT","TOOL_TIMEOUT"]`)
	<-cancelled

	e = open(t, AllowAll, Options{Limits: Limits{WallTimeMs: 200}}, hanging)
	wantFault(t, e, "try { await tools.up.hang() } catch { return 'caught' }", wallLimit, "200 ms")
}

func TestAToolThatIgnoresItsLimitHoldsUpNoOtherCall(t *testing.T) {
	t.Parallel()
	var events strings.Builder
	release := make(chan struct{})
	e := open(t, AllowAll, Options{Limits: Limits{ToolCallTimeMs: 200, MaxConcurrentToolCalls: 1}, Observer: WriteEvents(&events)},
		fake("deaf", func(context.Context, json.RawMessage) (tool.Result, error) {
			<-release
			return tool.Result{}, nil
		}),
		fake("release", func(context.Context, json.RawMessage) (tool.Result, error) {
			close(release)
			return tool.Result{}, nil
		}))
	wantValue(t, e, "return (await Promise.allSettled([tools.up.deaf(), tools.up.release()]))[0].reason.code", `"TOOL_TIMEOUT"`)
	<-release
	if count := strings.Count(events.String(), callCompleted); count != 2 {
		t.Errorf("%d calls ended:\n%s", count, &events)
	}
}

func TestCancellingEndsEveryCallBeforeTheRun(t *testing.T) {
	hanging, started, _ := hang()
	var events []string
	var mu sync.Mutex
	e := open(t, AllowAll, Options{Limits: Limits{MaxConcurrentToolCalls: 1}, Observer: func(e Event) {
		mu.Lock()
		defer mu.Unlock()
		if e.Type != callQueued {
			events = append(events, strings.TrimSpace(e.Type+" "+e.ErrorCode))
		}
	}}, hanging)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-started
		cancel()
	}()
	e.Run(ctx, "await tools.up.hang()")
	want := []string{runStarted, callStarted, callCompleted + " EXECUTION_CANCELLED", runCompleted + " EXECUTION_CANCELLED"}
	if !slices.Equal(events, want) {
		t.Errorf("got %q", events)
	}
}

func TestOneRunEndingDoesNotDisturbAnother(t *testing.T) {
	hanging, started, ended := hang()
	release := make(chan struct{})
	e := open(t, AllowAll, Options{}, hanging, fake("hold", func(context.Context, json.RawMessage) (tool.Result, error) {
		started <- struct{}{}
		<-release
		return tool.Result{}, nil
	}))
	var runs sync.WaitGroup
	runs.Go(func() { wantValue(t, e, "const mine = 7; await tools.up.hold(); return mine", "7") })
	<-started

	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-started
		cancel()
	}()
	result := e.Run(ctx, "tools.up.hang().catch(() => {}); await tools.up.echo({count: 1}); for (;;);")
	if d := result.Diagnostic; d == nil || (fault{d.Code, d.Phase}) != cancelled {
		t.Errorf("got %+v", d)
	}
	<-ended
	close(release)
	runs.Wait()
}

func TestCloseEndsRunsAndWorkers(t *testing.T) {
	hanging, started, _ := hang()
	e := open(t, AllowAll, Options{}, hanging)
	wantValue(t, e, "return 1", "1")
	idle, err := e.workers.idle[0]()
	if err != nil {
		t.Fatal(err)
	}
	idle.Kill() // a spare worker that has died is replaced
	go func() {
		<-started
		e.Close()
	}()
	wantFault(t, e, "await tools.up.hang()", cancelled, "")
	e.Close()
	wantFault(t, e, "return 1", cancelled, "closed")
	if len(e.workers.idle) > 0 {
		t.Error("a worker is left")
	}
}

func TestAUsedWorkerIsReplacedWhenIdle(t *testing.T) {
	e := open(t, AllowAll, Options{})
	wantValue(t, e, "return 1", "1")
	used := must(e.workers.idle[0]())
	wantValue(t, e, "return 2", "2")
	if must(e.workers.idle[0]()) != used {
		t.Error("the warm worker was not reused")
	}
	e.workers.trim.Reset(0)
	<-used.Done()
	wantValue(t, e, "return 3", "3")
}

func TestSizeAndCountLimits(t *testing.T) {
	e := open(t, AllowAll, Options{Limits: Limits{SourceBytes: 300, FinalResultBytes: 100, ToolResultBytes: 1000, TotalBridgeBytes: 3000, MaxToolCalls: 4}})
	wantValue(t, e, "//"+strings.Repeat("x", 298), "")
	wantFault(t, e, "//"+strings.Repeat("x", 299), sourceTooLarge, "301 bytes")
	wantValue(t, e, "return 'é'.repeat(49)", `"`+strings.Repeat("é", 49)+`"`)
	wantFault(t, e, "return 'é'.repeat(50)", valueTooLarge, "102 bytes")
	const padded = "await tools.up.echo({count: 1, pad: 'x'.repeat(%d)})"
	wantFault(t, e, fmt.Sprintf(padded, 1000), resultTooLarge, "limit is 1000")
	wantFault(t, e, fmt.Sprintf(padded, 5000), resultTooLarge, "3000")
	wantFault(t, e, "for (;;) "+fmt.Sprintf(padded, 800), resultTooLarge, "3000")
	// A call that is refused before it is counted costs nothing.
	wantValue(t, e, "await tools.up.echo().catch(() => {}); let count = 0; try { for (;; count++) await tools.up.echo({count}) } catch (e) { return [count, e.code] }", `[4,"TOOL_CALL_LIMIT"]`)
}

func TestLimitSettings(t *testing.T) {
	var l Limits
	for _, setting := range []string{"computeTimeMs=7", "max_tool_calls = 9"} {
		if err := l.Set(setting); err != nil {
			t.Error(err)
		}
	}
	if l != (Limits{ComputeTimeMs: 7, MaxToolCalls: 9}) {
		t.Errorf("got %+v", l)
	}
	for setting, want := range map[string]string{"cpu=1": "computeTimeMs", "logBytes": "whole number", "logBytes=0": `"0"`, "wallTimeMs=1s": `"1s"`, "sourceBytes=999999999": "33554432"} {
		if err := l.Set(setting); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", setting, err, want)
		}
	}
	if _, err := New(AllowAll, &Options{Limits: Limits{LogBytes: -1}}); err == nil {
		t.Error("a negative limit was taken")
	}
}

func TestLogBookStaysWithinItsLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		book := logBuffer{maxEntries: rapid.IntRange(2, 12).Draw(t, "entries"), maxBytes: rapid.IntRange(64, 200).Draw(t, "bytes")}
		var all []Log
		total := 0
		for i, size := range rapid.SliceOfN(rapid.IntRange(0, book.maxBytes/4), 1, 40).Draw(t, "sizes") {
			all, total = append(all, Log{fmt.Sprint(i), strings.Repeat("x", size)}), total+size
			book.add(all[i])
		}
		kept, bytes := book.all(), 0
		for _, entry := range kept {
			bytes += len(entry.Message)
		}
		fits := len(all) <= book.maxEntries && total <= book.maxBytes
		if len(kept) > book.maxEntries || bytes > book.maxBytes || kept[len(kept)-1] != all[len(all)-1] || fits != slices.Equal(kept, all) {
			t.Fatalf("kept %v of %v", kept, all)
		}
	})
}

func TestClockCountsOnlyWhileItRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, fired := time.Now(), make(chan time.Duration)
		extra := []time.Duration{time.Second, 0}
		c := startClock(3000, func() (more time.Duration) {
			more, extra = extra[0], extra[1:]
			fired <- time.Since(began)
			return more
		})
		time.Sleep(time.Second)
		first, second := c.pause(), c.pause()
		time.Sleep(time.Minute)
		first()
		time.Sleep(time.Minute)
		second()
		if a, b := <-fired, <-fired; a != 123*time.Second || b != 124*time.Second {
			t.Errorf("it fired at %v and %v", a, b)
		}
	})
}

func TestProgressIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var times []time.Time
		var last string
		p := progress{send: func(text string) { times, last = append(times, time.Now()), text }}
		for range 3000 {
			p.step("step")
			time.Sleep(10 * time.Millisecond)
		}
		p.last("end")
		if len(times) != progressPerRun || last != "end" {
			t.Errorf("%d were sent, the last %q", len(times), last)
		}
		for i := progressPerSecond; i < len(times); i++ {
			if times[i].Sub(times[i-progressPerSecond]) < time.Second {
				t.Fatalf("report %d is the eleventh in a second", i)
			}
		}
	})
}
