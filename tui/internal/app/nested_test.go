package app

import (
	"bytes"
	"image"
	"image/png"
	"regexp"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/stock"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/tui/internal/golden"
)

// startStock has the stock features, and a script for each session, by its first prompt.
func startStock(t *testing.T, scripts map[string][]scripted.Step) *screen {
	script := scripted.New()
	for range 30 {
		script.Add(scripted.Func(func(r *model.Request) scripted.Step {
			replies := len(slices.DeleteFunc(slices.Clone(r.Messages), func(m model.Message) bool { return m.Role != model.Assistant }))
			for _, b := range r.Messages[0].Blocks {
				if steps := scripts[b.Text]; replies < len(steps) {
					return steps[replies]
				}
			}
			return scripted.Say("Heard.")
		}))
	}
	host := openHost(t, script, func(c *config.Config) { c.Permissions.Allow = []string{"bash(exit *)"} })
	stock.Attach(host)
	return attach(t, host, script)
}

// sameID gives a call the ID that every other has, as models that count their calls do.
func sameID(step scripted.Step) scripted.Step {
	step.Blocks[0].ID = "call_0"
	return step
}

// outline is the transcript without what a busy machine or the log changes: durations, and what inner calls returned.
func (s *screen) outline() string {
	return regexp.MustCompile(`(?m)(  | · )([\d.]+s|\d+ lines?)$`).ReplaceAllString(golden.Text(s.tabs.Active.Feed.Tail(78, 60)), "")
}

func TestSubagentsNestLiveAndResumed(t *testing.T) {
	t.Parallel()
	s := startStock(t, map[string][]scripted.Step{
		"go":    {scripted.Parts(sameID(scripted.Call("subagent", `{"prompt":"outer"}`)), scripted.Call("subagent", `{"prompt":"beside","kind":"explore"}`))},
		"outer": {sameID(scripted.Call("subagent", `{"prompt":"inner","name":"digger"}`)), scripted.Say("It is **found**.")},
		"inner": {sameID(scripted.Call("bash", `{"command":"exit 3"}`)), scripted.Call("fs_write", `{"path":"b","content":""}`)},
	})
	s.press("!echo typed; exit 4<enter>")
	s.see("exit 4\n")
	s.idle()
	s.press("<alt+n>go<enter>")
	s.armed()
	s.see("Subagent digger wants to change a file")
	s.answer("n")
	s.idle()
	for _, want := range []string{`❯ go

● Subagent outer  1 call
  ● Subagent digger · inner  2 calls
    ✗ Run exit 3  exit 3
    ⊘ Write b
  │ It is found.

● Subagent explore · beside
  │ Heard.

  Heard.
`, "✗ Run echo typed; exit 4  exit 4\n  │ typed\n"} {
		live := s.outline()
		s.tabs.Active.Feed.Load(s.tabs.Active.Session.Entries())
		if resumed := s.outline(); live != want || resumed != want {
			t.Errorf("live:\n%s\nresumed:\n%s\nwant:\n%s", live, resumed, want)
		}
		s.press("<alt+1>")
	}
}

func TestABackgroundSubagentIsFollowed(t *testing.T) {
	t.Parallel()
	s := startStock(t, map[string][]scripted.Step{
		"go":   {scripted.Call("subagent", `{"prompt":"look","name":"scout","background":true}`), scripted.Say("Sent.")},
		"look": {scripted.Call("fs_write", `{"path":"b","content":""}`), scripted.Say("The cause is a shift.")},
		"wait": {scripted.Call("glob", `{"pattern":"*.none"}`), scripted.Stall()},
	})
	s.press("go<enter>")
	s.see("Sent.")
	s.armed()
	s.see("○ Subagent scout · look  1 call\n   ○ Write b")
	s.see("○ scout · Write b")
	s.answer("n")
	s.see("▸ Report of subagent scout  The cause is a shift.")
	s.see("● Subagent scout · look")
	if strings.Contains(s.text(), "in the background") {
		t.Errorf("it is still listed:\n%s", s.text())
	}

	// A plugin's belongs to no call of the session, and outlives a change of the conversation.
	s.idle()
	s.host.Call(t.Context(), tool.Call{Name: "subagent", Caller: "plugin:night", Args: []byte(`{"prompt":"wait","name":"owl","background":true}`)})
	s.see("○ owl · Find *.none")
	must(t, s.tabs.Active.Session.Branch(s.tabs.Active.ID()))
	s.until("the branch", func() bool { return !strings.Contains(s.text(), "Sent.") })
	s.press("/agents stop owl<enter>")
	s.see("✗ Subagent owl · wait")
}

func TestADroppedImageReachesTheModel(t *testing.T) {
	t.Parallel()
	s := start(t)
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	path := s.write("my shot.PNG", picture.String())
	other := s.write("it's\u202fAM.png", picture.String())
	for paste, want := range map[string]string{
		"'" + path + "' '" + strings.ReplaceAll(other, "'", `'\''`) + "' ": `@"` + path + `" @"` + other + `" `,
		"'" + path + "' is broken": "'" + path + "' is broken",
	} {
		s.press("<ctrl+u>")
		s.deliver(tea.PasteMsg{Content: paste})
		s.wantDraft(want)
	}
	for _, paste := range []string{"'" + path + "' ", strings.ReplaceAll(path, " ", `\ `), "file://" + strings.ReplaceAll(path, " ", "%20"), path} {
		s.press("<ctrl+u>see ")
		s.deliver(tea.PasteMsg{Content: paste})
		s.wantDraft(`see @"` + path + `" `)
	}
	s.press("<enter>")
	s.said(0)
	if !slices.ContainsFunc(s.script.Requests()[0].Messages[0].Blocks, func(b model.Block) bool { return b.Type == model.ImageBlock }) {
		t.Error("the model got no image")
	}
	s.press("!rm ")
	s.deliver(tea.PasteMsg{Content: path})
	s.wantDraft("!rm " + path)
}

func TestALongReportIsShownFromItsStartAndALongPromptFolded(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("a line of a long text\n", 60)
	s := startStock(t, map[string][]scripted.Step{"write\n" + long + "end": {scripted.Call("fs_edit", `{"path":"a.txt","old_string":"old","new_string":"`+strings.Repeat(`new\n`, 60)+`"}`)}})
	s.write("a.txt", "old\n")
	s.deliver(tea.PasteMsg{Content: "write\n" + long + "end"})
	s.press("<enter>")
	s.armed()
	s.see("more below")
	s.answer("y")
	s.see("Heard.")
	s.idle()
	if !strings.Contains(s.outline(), "… 54 more lines") {
		t.Errorf("the prompt is not folded:\n%s", s.outline())
	}
	s.press("/diff<enter>")
	s.see("M a.txt  +")
}

func TestAShellCommandDuringATurnIsShownOnce(t *testing.T) {
	t.Parallel()
	s := start(t, edit())
	s.write("a.txt", "old\n")
	s.press("go<enter>")
	s.armed()
	s.press("!echo $((6*7))<enter>")
	s.until("the queue", func() bool { return len(s.tabs.Active.Status.Queued) == 1 })
	s.armed()
	s.answer("y")
	s.idle()
	for range 2 {
		if text := s.outline(); strings.Count(text, "6*7") != 1 || !strings.Contains(text, "│ 42") {
			t.Errorf("got:\n%s", text)
		}
		s.tabs.Active.Feed.Load(s.tabs.Active.Session.Entries())
	}
}
