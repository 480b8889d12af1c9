package dialog

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/tui/internal/golden"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

var keys, _ = keymap.New(nil)

func press(d Dialog, script string) (result *Result) {
	for _, key := range golden.Keys(script) {
		result = d.Update(keys.Resolve(key))
	}
	return result
}

func dialogs() map[string]Dialog {
	frame := Frame{Keys: keys, From: "plugin:paint", Title: "Colour\x1b[2J", Message: "For the shed."}
	call := func(name, caller, args string) tool.Call {
		return tool.Call{Name: name, Caller: caller, Args: []byte(args), Session: "s"}
	}
	const command = "ls \x1b]0;; rm x\x07"
	run := call("bash", "model", `{"command":"ls \u001b]0;; rm x\u0007","background":true}`)
	run.Effects = []tool.Effect{{Kind: tool.Exec, Target: command}}
	write := call("fs_write", "codemode", `{}`)
	write.Effects = []tool.Effect{{Kind: tool.Write, Target: "/app/a.txt"}}
	question := core.Dialog{Kind: core.Select, Title: "Storage", Items: []core.Item{{Label: "A", Detail: "a"}, {Label: "B"}}, Other: true}
	several := question
	several.Multiple = true
	return map[string]Dialog{
		"picker":   NewPicker(frame, []core.Item{{Label: "red", Detail: "warm"}, {Label: "green"}, {Label: "grey", Detail: "like rain"}}, 1),
		"confirm":  NewConfirm(frame),
		"line":     NewPrompt(frame, core.Line, "", "a name"),
		"editor":   NewPrompt(frame, core.Editor, "one", ""),
		"command":  NewApproval(keys, core.Approval{Call: run, Subject: command, Rules: []string{"bash(ls *)"}}, "scout"),
		"question": New(keys, question),
		"several":  New(keys, several),
		"tool":     NewApproval(keys, core.Approval{Call: call("mail.send", "plugin:mail", `{"to":"a@example.com","body":"one\ntwo","n":12345678901234567890}`)}, ""),
		"edit": NewApproval(keys, core.Approval{Call: write, Subject: "a.txt",
			Diff: "--- a/a.txt\n+++ b/a.txt\n@@ -0,0 +1,20 @@\n" + strings.Repeat("+text\n", 19) + "+last\n"}, ""),
	}
}

func TestViews(t *testing.T) {
	for name, d := range dialogs() {
		lines, cursor := d.View(60, 12)
		golden.Check(t, name, append(lines, styled.Line{{Text: fmt.Sprint("cursor ", cursor)}}))
	}
}

func TestAnswers(t *testing.T) {
	for _, c := range []struct {
		dialog, keys string
		want         *Result
	}{
		{"picker", "<enter>", &Result{Index: 1}},
		{"picker", "<down><down><enter>", &Result{Index: 0}},
		{"picker", "gy<enter>", &Result{Index: 2}},
		{"picker", "WARM<enter>", &Result{Index: 0}},
		{"picker", "zz<enter>", nil},
		{"picker", "<esc>", &Result{Cancelled: true}},
		{"confirm", "<enter>", &Result{Answer: keymap.Yes}},
		{"confirm", "<ctrl+c>", &Result{Cancelled: true}},
		{"line", "yes<enter>", &Result{Text: "yes"}},
		{"editor", "<enter>two<ctrl+s>", &Result{Text: "one\ntwo"}},
		{"command", "a", nil},
		{"command", "ay", &Result{Answer: keymap.Always}},
		{"command", "s<enter>", &Result{Answer: keymap.ForSession}},
		{"command", "an", nil},
		{"command", "a<esc>n", &Result{Answer: keymap.No}},
		{"question", "<down><enter>", &Result{Index: 1, Indexes: []int{1}}},
		{"question", "neither one<enter>", &Result{Index: -1, Text: "neither one"}},
		{"question", "never mind<up><enter>", &Result{Index: 1, Indexes: []int{1}}},
		{"question", "<up><enter>", nil},
		{"several", "<enter>", &Result{Indexes: []int{0}}},
		{"several", " <down> and C<enter>", &Result{Indexes: []int{0, 1}, Text: "and C"}},
		{"command", "<enter>", nil},
		{"tool", "a", nil},
	} {
		if got := press(dialogs()[c.dialog], c.keys); fmt.Sprint(got) != fmt.Sprint(c.want) {
			t.Errorf("%s in the %s gave %v, want %v", c.keys, c.dialog, got, c.want)
		}
	}
}

func TestALongDiffScrollsToItsEnd(t *testing.T) {
	d := dialogs()["edit"]
	d.View(60, 12)
	press(d, "<pgdown><pgdown><pgdown>")
	if lines, _ := d.View(60, 12); !strings.Contains(golden.Text(lines), "20 + last") {
		t.Errorf("got:\n%s", golden.Text(lines))
	}
}

func TestDialogsKeepToTheirRoom(t *testing.T) {
	for name, d := range dialogs() {
		for width := 8; width < 40; width += 3 {
			for height := 4; height < 14; height++ {
				if lines, _ := d.View(width, height); len(lines) > height || slices.ContainsFunc(lines, func(l styled.Line) bool { return l.Width() != width }) {
					t.Fatalf("%s at %dx%d:\n%s", name, width, height, golden.Text(lines))
				}
			}
		}
	}
}

func TestALongQuestionCanBeReadToItsEnd(t *testing.T) {
	keys, _ := keymap.New(nil)
	message := strings.Repeat("background\n", 14) + "So which?"
	for _, kind := range []core.DialogKind{core.Line, core.Select} {
		d := New(keys, core.Dialog{Kind: kind, Message: message, Other: true})
		if lines, _ := d.View(50, 12); !strings.Contains(golden.Text(lines), "↓ ") {
			t.Errorf("nothing says that there is more:\n%s", golden.Text(lines))
		}
		d.Update(keymap.Key{Action: keymap.PageDown})
		if lines, _ := d.View(50, 12); !strings.Contains(golden.Text(lines), "So which?") {
			t.Errorf("a page further it shows:\n%s", golden.Text(lines))
		}
	}
}
