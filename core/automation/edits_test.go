package automation

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/watch"
	"kcode.invalid/kcode.git/core/model/scripted"
)

func TestWhoseAChangeIs(t *testing.T) {
	start := time.Now()
	at := func(seconds float64) time.Time { return start.Add(time.Duration(seconds * float64(time.Second))) }
	e := &edits{spans: []span{
		{cause: cause{[]string{"h"}, 0}, from: at(0), to: at(10)},
		{cause: cause{[]string{"h"}, 0}, from: at(20), to: at(30), path: "named"},
		{cause: cause{[]string{"h"}, maxDoubts}, from: at(40), to: at(50)},
	}}
	for _, c := range []struct {
		hook, path string
		seconds    float64
		cause
		verdict
	}{
		{"h", "a", 0.5, cause{}, own},
		{"h", "a", 9.5, cause{}, own},
		{"h", "a", 5, cause{[]string{"h"}, 1}, foreign},
		{"other", "a", 0.5, cause{[]string{"h"}, 0}, foreign},
		{"other", "a", 45, cause{[]string{"h"}, maxDoubts}, foreign},
		{"h", "named", 25, cause{}, own},
		{"h", "a", 25, cause{}, foreign},
		{"h", "a", 45, cause{}, presumedOwn},
		{"h", "a", 5, cause{}, own}, // it is known by now
		{"h", "a", 15, cause{}, foreign},
		{"h", "a", 5, cause{[]string{"h"}, 1}, foreign}, // a person has saved it since
	} {
		why, whose := e.judge(c.hook, watch.Change{Path: c.path, From: at(c.seconds), To: at(c.seconds)})
		if fmt.Sprint(why) != fmt.Sprint(c.cause) || whose != c.verdict {
			t.Errorf("%+v: got %v, %v", c, why, whose)
		}
	}
}

func TestASaveDuringALongCommandFiresItsHookButNotForEver(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `on = "fs:file-changed"; prompt = "Test."; concurrency = "replace"`)
	w.Model.Add(slices.Repeat([]scripted.Step{scripted.Call("bash", `{"command":"sleep 600"}`)}, maxDoubts+1)...)
	p := w.daemon()
	w.Write("a", "x")
	for run := range maxDoubts + 1 {
		w.until("the command", func() bool {
			p.edits.mu.Lock()
			defer p.edits.mu.Unlock()
			return len(p.edits.spans) > run
		})
		time.Sleep(edge + edge/5)
		w.Write("b", fmt.Sprint(run))
	}
	w.until("the loop to be cut", func() bool { return p.status(true).Hooks[0].Error != "" })
	w.Has(p.overview(t.Context()), "running", `"b" keeps changing`)
	w.Has(fmt.Sprint(p.seen(event.HookFinished, "outcome")), "[replaced replaced replaced]")
}

func TestOutputThatIsWrittenAgainFiresNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `on = "fs:file-changed"; prompt = "Build."`)
	st := newStation(w.run().Service, false)
	h, now := st.listening(onFiles)[0], time.Now()
	st.edits.spans = []span{{cause: cause{chain: []string{h.Name}}, from: now.Add(-time.Minute)}}
	for _, content := range []string{"one", "one", "two", "two"} {
		w.Write("generated", content)
		st.fireFor(h, []watch.Change{{Path: "generated", From: now, To: now}})
		w.Must(st.host.Wait(t.Context()))
	}
	if prompts := w.prompts(); len(prompts) != 2 {
		t.Errorf("%q", prompts)
	}
}
