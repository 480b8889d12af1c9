package app

import (
	"fmt"
	"image/color"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/tui/internal/dialog"
	"kcode.invalid/kcode.git/tui/internal/golden"
	"kcode.invalid/kcode.git/tui/internal/message"
	"kcode.invalid/kcode.git/tui/internal/styled"
	"kcode.invalid/kcode.git/tui/internal/transcript"
)

const explanation = "The total is wrong because the discount is taken off after the tax is added, in `cart.go`. " +
	"I will swap the two steps, which changes what customers pay by a few cents."

var cartDiff = "--- a/cart.go\n+++ b/cart.go\n@@ -10,1 +10,21 @@\n-\treturn withTax(sum) - discount\n+\treturn withTax(sum - discount)\n" +
	strings.Repeat("+\t// more\n", 20)

// fixedJobs is one job that runs and one that failed.
type fixedJobs struct{ core.Jobs }

func (fixedJobs) List() []core.Job {
	return []core.Job{
		{ID: "job1", Command: "make test", ExitCode: 2},
		{ID: "job2", Command: "npm run dev", Running: true, Started: time.Now().Add(-5 * time.Minute)},
	}
}

func (fixedJobs) Output(string) string { return "ready in 120 ms\n  Local: http://localhost:5173/\n" }

// views sets each view up, without a turn, so that no clock shows.
func views() map[string]func(*screen) {
	explain := func(s *screen) {
		s.tabs.Active.Feed.Add(&transcript.Block{Kind: transcript.Assistant, Text: explanation})
	}
	ask := func(s *screen, question message.Ask) {
		explain(s)
		question.Session, question.Reply = s.tabs.Active.ID(), make(chan dialog.Result, 1)
		s.deliver(question)
		s.armed()
	}
	approve := func(s *screen, a core.Approval, effect tool.Effect) {
		a.Call = tool.Call{Caller: tool.ByModel, Session: "s", Args: []byte("{}"), Effects: []tool.Effect{effect}}
		ask(s, message.Ask{Dialog: dialog.NewApproval(s.keys, a, ""), Stops: true})
	}
	edit := func(s *screen) {
		approve(s, core.Approval{Subject: "cart.go", Diff: cartDiff, Rules: []string{"fs_edit(cart.go)"}}, tool.Effect{Kind: tool.Write})
	}
	apply := func(s *screen, events ...event.Data) {
		for _, data := range events {
			s.tabs.Active.Feed.Apply(event.Event{Data: data})
		}
	}
	options := []core.Item{
		{Label: "Postgres", Detail: "A server, which the other services already use and somebody else backs up"},
		{Label: "SQLite", Detail: "A file"},
	}
	return map[string]func(*screen){
		"approval": edit,
		"approval-rule": func(s *screen) {
			edit(s)
			s.answer("a")
		},
		"approval-instead": func(s *screen) {
			edit(s)
			s.press("<tab>round first")
		},
		"approval-waiting": func(s *screen) {
			waiting := core.Approval{Waiting: "connect to registry.npmjs.org:443", Rules: []string{"net(registry.npmjs.org)"}}
			approve(s, waiting, tool.Effect{Kind: tool.Exec, Target: "npm install && npm test"})
		},
		"question": func(s *screen) {
			d := core.Dialog{Kind: core.Select, Title: "The model asks", Message: "Which databases?", Items: options, Other: true, Multiple: true}
			ask(s, message.Ask{Dialog: dialog.New(s.keys, d)})
			s.press(" <down>")
		},
		"plan": func(s *screen) {
			s.press("/plan the work<enter>")
			s.see("Go ahead with this plan?")
			s.until("the status", s.tabs.Active.Current)
			s.tabs.Active.Status.Context = 1000 // it depends on the length of the folder's name
		},
		"preview": func(s *screen) {
			d := core.Dialog{Kind: core.Select, Title: "Resume a session", Preview: func(int) string { return "> Fix the total\n\n" + explanation }}
			d.Items = []core.Item{{Label: "Fix the total", Detail: "Mar 3 09:15 · 4 prompts"}, {Label: "Add coupons", Detail: "Mar 2 17:40 · 1 prompt"}}
			ask(s, message.Ask{Dialog: dialog.New(s.keys, d), Preview: d.Preview})
			s.see("▎ Fix the total")
		},
		"jobs": func(s *screen) {
			s.host.Mount(&core.Extension{Name: "a", Display: core.Display{Jobs: fixedJobs{}}})
			s.press("<alt+j>")
		},
		"diff": func(s *screen) {
			patch := "diff --git a/a.go b/b.go\nrename from a.go\nrename to b.go\n" +
				"diff --git a/logo.png b/logo.png\nnew file mode 100644\nBinary files /dev/null and b/logo.png differ\n" + cartDiff
			s.tabs.Active.ShowOutput("/diff", core.Output{Text: "### This session\n\n```diff\n" + patch + "```"})
		},
		"working": func(s *screen) {
			s.host.Mount(&core.Extension{Name: "a", Display: core.Display{Jobs: fixedJobs{}}})
			s.deliver(message.Event{Event: event.Event{Kind: event.JobStarted, Data: event.JobStartedData{}}})
			for _, call := range []event.Call{
				{ID: "1", Tool: "fs_read", Args: []byte(`{"path":"cart.go"}`)}, {ID: "2", Tool: "grep", Args: []byte(`{"pattern":"discount"}`)},
			} {
				apply(s, event.ToolStartedData{Call: call}, event.ToolFinishedData{Call: call, Text: "a\nb"})
			}
			apply(s, event.MessageDeltaData{Text: explanation}, event.MessageCallData{Tool: "fs_write"},
				event.MessageArgumentsData{Text: `{"path":"tax.go","content":"package shop\n\n` + strings.Repeat(`// more\n`, 20) + "func"})
		},
	}
}

// TestScreens draws each view at three sizes, and lists the colours that its styles get in both looks.
func TestScreens(t *testing.T) {
	t.Parallel()
	for name, setUp := range views() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startWithFeatures(t, scripted.Say("1. Swap the two steps.\n2. Add a test."))
			setUp(s)
			var got strings.Builder
			var styles []styled.Style
			for _, size := range []tea.WindowSizeMsg{{Width: 50, Height: 14}, {Width: 80, Height: 24}, {Width: 200, Height: 50}} {
				s.deliver(size)
				lines, _ := s.frame()
				fmt.Fprintf(&got, "=== %dx%d\n%s\n", size.Width, size.Height, golden.Describe(lines))
				styles = appendStyles(styles, lines)
			}
			for _, look := range []color.Gray{{Y: 0}, {Y: 255}} {
				s.deliver(tea.BackgroundColorMsg{Color: look})
				fmt.Fprintf(&got, "=== on a terminal of brightness %d\n%s\n", look.Y, s.colours(styles))
			}
			golden.CheckText(t, "screens/"+name, got.String())
		})
	}
}

func appendStyles(styles []styled.Style, lines []styled.Line) []styled.Style {
	for _, span := range slices.Concat(lines...) {
		style := styled.Style{FG: span.FG, BG: span.BG}
		if strings.Trim(span.Text, " ─│╭╮╰╯▎") != "" && !slices.Contains(styles, style) {
			styles = append(styles, style)
		}
	}
	return styles
}

// colours lists how each style is painted, and fails the test for one that would be hard to read.
func (s *screen) colours(styles []styled.Style) (list string) {
	pattern := regexp.MustCompile(`38;2;(\d+;\d+;\d+);48;2;(\d+;\d+;\d+)`)
	for _, style := range styles {
		painted := pattern.FindStringSubmatch(s.appearance.Painter.Paint([]styled.Line{{style.Span("x")}}, 1))
		fg, bg := luminance(painted[1])+0.05, luminance(painted[2])+0.05
		list += fmt.Sprintf("%s: %s on %s\n", golden.StyleName(style), painted[1], painted[2])
		if contrast := max(fg, bg) / min(fg, bg); contrast < 3 {
			s.t.Errorf("%s has a contrast of %.1f, want at least 3", golden.StyleName(style), contrast)
		}
	}
	return list
}

// luminance is WCAG's relative luminance of "R;G;B".
func luminance(rgb string) (sum float64) {
	for i, text := range strings.Split(rgb, ";") {
		value, _ := strconv.ParseFloat(text, 64)
		sum += []float64{0.2126, 0.7152, 0.0722}[i] * math.Pow((value/255+0.055)/1.055, 2.4)
	}
	return sum
}

func TestTheExplanationCanBeReadAboveALongApproval(t *testing.T) {
	t.Parallel()
	s := startWithFeatures(t)
	views()["approval"](s)
	if text := strings.Join(strings.Fields(s.text()), " "); !strings.Contains(text, strings.ReplaceAll(explanation, "`", "")) {
		t.Errorf("got:\n%s", s.text())
	}
}
