package memory

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/tool"
)

func fixture(t *testing.T, notes ...string) (*hosttest.Fixture, file) {
	r := hosttest.New(t)
	Attach(r.Host)
	for _, text := range notes {
		r.Say("/memory save " + text)
	}
	return r, file(filepath.Join(r.Project().StateDir(), "memory.json"))
}

func TestRecall(t *testing.T) {
	r, _ := fixture(t, "Releases are tagged from the stable branch", "The user prefers tabs", "数据库在另一台机器")
	r.Say("What is the plan for this?")
	system := r.Last().System
	r.Has(system, "# Memory", "Saved notes that match")
	r.Has(r.Sent(), "!Saved notes")
	r.Say("How do I tag a release?")
	r.Say("And release it")
	r.Say("连接数据库")
	r.Has(r.Sent(), "tag a release", "stable branch", "另一台", "!tabs")
	if strings.Count(r.Sent(), "stable branch") != 1 || r.Last().System != system {
		t.Errorf("a note came twice, or the prefix changed:\n%s", r.Sent())
	}
	r.Settings.Memory.AutoRecall = false
	r.Say("tabs or spaces?")
	r.Has(r.Sent(), "!prefers")
}

func TestOnlySearchingNeedsNoApproval(t *testing.T) {
	r, _ := fixture(t, "one fact", "another thing", "a third fact")
	r.Must(r.Session.SetMode(permission.Plan))
	call := func(args string) string {
		return r.Call(t.Context(), tool.Call{Name: "memory", Args: []byte(args)}).Text
	}
	r.Has(call(`{"action":"search","text":"facts"}`), "1. one fact", "!another")
	r.Has(call(`{"action":"save","text":"x"}`)+call(`{"action":"forget","text":"1"}`), "denied", "denied")
	r.Has(call(`{"action":"search","query":"facts"}`), "1. one fact", "!another")
	r.Must(r.Session.SetMode(permission.Bypass))
	r.Has(call(`{"action":"forget","id":1}`), "Forgotten")
	r.Say("/memory forget 3")
	r.Has(r.Say("/memory").Output.Text, "**2** another", "!fact")
	_, err := r.Try("/memory save " + strings.Repeat("x", 5000))
	r.Has(fmt.Sprint(err), "4000 bytes")
}

func TestWritersLoseNothing(t *testing.T) {
	r, f := fixture(t)
	var writers sync.WaitGroup
	for i := range 20 {
		writers.Go(func() { _, _ = f.save(fmt.Sprint("note ", i%10)) })
	}
	writers.Wait()
	notes, err := f.live()
	r.Must(err)
	if len(notes) != 10 {
		t.Error(notes)
	}
}

func TestAnIdleHostMergesDuplicatesAndKeepsThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, f := fixture(t, "Deploys need the VPN.", "Prefer tabs over spaces", "Prefer spaces over tabs", "deploying needs a VPN connection")
		r.Settings.MemoryConsolidator.Enabled = true
		time.Sleep(idleAfter / 2)
		r.Say("a turn puts it off")
		time.Sleep(idleAfter - time.Second)
		r.Has(r.Say("/memory").Output.Text, "**1**")
		time.Sleep(2 * time.Second)
		r.Has(r.Say("/memory").Output.Text, "**2**", "**3**", "**4**", "!**1**")
		stored, _ := os.ReadFile(string(f))
		r.Has(string(stored), "Deploys need the VPN.", `"merged_into": 4`)
	})
}

func TestStoredNotesOpen(t *testing.T) {
	r, f := fixture(t)
	sample, err := os.ReadFile("testdata/memory-v1.json")
	r.Must(err)
	r.Write(string(f), string(sample))
	r.Has(r.Say("/memory save more").Output.Text+r.Say("/memory").Output.Text, "note 4", "Redis running", "!**1**")
}

func TestWhatFailsIsNotCalledDone(t *testing.T) {
	r := hosttest.New(t)
	Attach(r.Host)
	for _, line := range []string{"/memory save " + strings.Repeat("x", 5000), "/memory forget 7"} {
		if result, err := r.Try(line); err == nil || result.Output.Text != "" {
			t.Errorf("%.20s said %q, with the error %v", line, result.Output.Text, err)
		}
	}
}
