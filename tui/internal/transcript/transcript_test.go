package transcript

import (
	"cmp"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	_ "kcode.invalid/kcode.git/core/support/seeded"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/tui/internal/golden"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

func tools() *Tools {
	effect := func(kind tool.EffectKind) func(tool.Call) ([]tool.Effect, error) {
		return tool.EffectsOf(func(_ tool.Call, args struct{ Path, Command string }) ([]tool.Effect, error) {
			return []tool.Effect{{Kind: kind, Target: cmp.Or(args.Command, filepath.Join("/app", args.Path))}}, nil
		})
	}
	return &Tools{Dir: filepath.Clean("/app"), ByName: map[string]tool.Tool{
		"grep":     {View: tool.View{Title: "Search", Format: tool.Search}, Effects: effect(tool.Read)},
		"fs_read":  {View: tool.View{Title: "Read", Format: tool.Lookup}, Effects: effect(tool.Read)},
		"fs_edit":  {View: tool.View{Title: "Edit"}, Effects: effect(tool.Write)},
		"bash":     {View: tool.View{Title: "Run"}, Effects: effect(tool.Exec)},
		"todo":     {View: tool.View{Title: "Tasks", Format: tool.Checklist}},
		"subagent": {View: tool.View{Title: "Subagent", Format: tool.Markdown}},
	}}
}

func sample() *Model {
	m := &Model{}
	call := func(c Call) {
		c.Tools = tools()
		m.Add(&Block{Kind: Tool, Call: &c})
	}
	m.Add(&Block{Kind: User, Text: "Please fix the build, which has been failing since this morning."})
	m.Add(&Block{Kind: Thinking, Text: "**Reading the log**\nThe needle is in here."})
	m.Add(&Block{Kind: Assistant})
	call(Call{Name: "fs_read", Args: []byte(`{"path":"first.go"}`), State: Done, Output: "x"})
	call(Call{Name: "fs_read", Args: []byte(`{"path":"second.go"}`), State: Done, Output: "x"})
	call(Call{Name: "grep", Args: []byte(`{"pattern":"TODO","path":"src"}`), State: Done, Output: "a\nb\n"})
	call(Call{Name: "bash", Args: []byte(`{"command":"make"}`), State: Done, Duration: 2 * time.Second, ExitCode: 2,
		Output: "1\n2\n3\n10%\r90%\n\x1b[?1049h\x1b[31merror\n"})
	call(Call{Name: "fs_edit", Args: []byte(`{"path":"a.go"}`), State: Done, Diff: "--- a/a.go\n+++ b/a.go\n@@ -1 +1 @@\n-var a = 1\n+var a = 2\n"})
	call(Call{Name: "todo", Args: []byte(`{"items":[{"text":"Fix","status":"done"},{"text":"Test","status":"in_progress"}]}`), State: Done})
	call(Call{Name: "subagent", Args: []byte(`{"prompt":"Look around"}`), Children: []*Call{
		{Tools: tools(), Name: "fs_read", Args: []byte(`{"path":"b.go"}`), State: Done, Output: "x"}, {Name: "docs.find", Args: []byte(`{"id":7}`)}}})
	call(Call{Name: "bash", Caller: "plugin:tidy", Args: []byte(`{"command":"rm x"}`), State: Denied, Output: "bash was denied: guard: not here"})
	m.Add(&Block{Kind: Note, Color: styled.Info, From: "notes", Text: "Saved"})
	m.Add(&Block{Kind: Output, From: "/cost", Text: "**$0.02**"})
	m.Add(&Block{Kind: Assistant, Text: "The needle is fixed."})
	return m
}

func TestView(t *testing.T) {
	m := sample()
	golden.Check(t, "folded", m.View(50, 100))
	m.Update(keymap.ToggleDetails)
	golden.Check(t, "expanded", m.View(50, 100))
}

func TestTheWindowIsASliceOfTheWhole(t *testing.T) {
	all := strings.SplitAfter(golden.Text(sample().View(30, 1000)), "\n")
	rapid.Check(t, func(t *rapid.T) {
		m, height := sample(), rapid.IntRange(1, 20).Draw(t, "height")
		last := len(all) - 1 - height
		top := last
		m.View(30, height)
		for _, n := range rapid.SliceOf(rapid.IntRange(-25, 25)).Draw(t, "scrolls") {
			m.Scroll(n)
			top = min(max(top+n, 0), last)
			if got, want := golden.Text(m.View(30, height)), strings.Join(all[top:top+height], ""); got != want || m.Scrolled() != (top < last) {
				t.Fatalf("at row %d:\n%s\nwant:\n%s", top, got, want)
			}
		}
	})
}

func TestNewTextMovesOnlyAWindowAtTheEnd(t *testing.T) {
	m := sample()
	m.View(50, 5)
	m.Update(keymap.PreviousPrompt)
	before := golden.Text(m.View(50, 5))
	m.Add(&Block{Kind: Assistant}).Append("news")
	if got := golden.Text(m.View(50, 5)); got != before || !strings.HasPrefix(got, "❯ Please") {
		t.Errorf("the window moved to:\n%s", got)
	}
	m.Update(keymap.ScrollBottom)
	if got := golden.Text(m.View(50, 5)); !strings.HasSuffix(got, "news\n") {
		t.Errorf("the end is:\n%s", got)
	}
}

func TestSearchUnfolds(t *testing.T) {
	m := sample()
	m.View(50, 4)
	m.Search("NEEDLE")
	m.NextMatch(1)
	if current, total := m.Matches(); current != 2 || total != 2 {
		t.Errorf("match %d of %d", current, total)
	}
	golden.Check(t, "search", m.View(50, 4))
	m.Search("fixed")
	m.Search("")
	if golden.Text(m.View(50, 100)) != golden.Text(sample().View(50, 100)) {
		t.Error("a block that the search has left stays unfolded")
	}
}

func TestSearchTakesMemoryInProportionToAScriptsCalls(t *testing.T) {
	allocated := func(calls int) uint64 {
		m := &Model{}
		children := slices.Repeat([]*Call{{Name: "docs.find", Args: []byte(`{"id":7}`)}}, calls)
		m.Add(&Block{Kind: Tool, Call: &Call{Name: "script", Children: children}})
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		m.Search("docs.find")
		runtime.ReadMemStats(&after)
		if _, total := m.Matches(); total != calls {
			t.Errorf("found %d of %d calls", total, calls)
		}
		return after.TotalAlloc - before.TotalAlloc
	}
	if few, many := allocated(200), allocated(2000); many > 20*few {
		t.Errorf("ten times the calls took %d bytes, against %d", many, few)
	}
}

func TestSelectionCopiesTheTextAsWritten(t *testing.T) {
	m := &Model{}
	m.Add(&Block{Kind: Assistant, Text: "Run this long command now:\n\n```\nif a {\n    abcdefghijklmnopqrstuvwxyz\n}\n```"})
	rows := len(m.View(20, 20))
	m.Press(19, rows-1)
	m.Drag(6, 0)
	if got, want := m.Release(), "this long command now:\n\nif a {\n    abcdefghijklmnopqrstuvwxyz\n}"; got != want {
		t.Errorf("copied %q, want %q", got, want)
	}
}

func TestAClickUnfoldsOneBlock(t *testing.T) {
	m := sample()
	m.View(50, 100)
	m.Press(4, 3)
	copied := m.Release()
	if got := golden.Text(m.View(50, 100)); copied != "" || !strings.Contains(got, "needle is in here") || strings.Contains(got, "pattern:") {
		t.Errorf("copied %q, and shows:\n%s", copied, got)
	}
}

func TestOnlyVisibleBlocksAreLaidOut(t *testing.T) {
	m := &Model{}
	for i := range 10_000 {
		m.Add(&Block{Kind: Assistant, Text: fmt.Sprint("reply ", i)})
	}
	m.View(80, 20)
	m.Update(keymap.ScrollTop)
	m.View(80, 20)
	drawn := 0
	for _, b := range m.blocks {
		drawn += len(b.drawn.lines)
	}
	if drawn < 20 || drawn > 25 {
		t.Errorf("%d blocks were laid out for two screens of ten", drawn)
	}
}

func TestARunOfLookupsOpensByAClickOrASearch(t *testing.T) {
	m := sample()
	const row = "● Explored 2 reads, 1 search  first.go, second.go, TODO · src"
	rows := strings.Split(golden.Text(m.View(70, 100)), "\n")
	if !slices.Contains(rows, row) {
		t.Fatalf("got %q, want the row %q", rows, row)
	}
	m.Press(3, slices.Index(rows, row))
	m.Release()
	if got := golden.Text(m.View(70, 100)); !strings.Contains(got, "● Read first.go  1 line\n● Read second.go  1 line\n● Search TODO") {
		t.Errorf("after a click:\n%s", got)
	}
	m = sample()
	m.View(70, 100)
	m.Search("first.go")
	if got := golden.Text(m.View(70, 100)); !strings.Contains(got, "● Read first.go") {
		t.Errorf("after a search:\n%s", got)
	}
}

func TestThinkingDoesNotSplitARun(t *testing.T) {
	m := &Model{}
	for _, name := range []string{"a", "b", "c"} {
		m.Add(&Block{Kind: Thinking, Text: "About " + name})
		m.Add(&Block{Kind: Assistant, Text: "\n"})
		m.Add(&Block{Kind: Aside, From: "Note to the model", Text: "Go on"})
		m.Add(&Block{Kind: Tool, Call: &Call{Tools: tools(), Name: "fs_read", Args: []byte(`{"path":"` + name + `"}`), State: Done}})
	}
	m.Add(&Block{Kind: Thinking, Text: "Done"})
	const want = "▸ Thought  About a\n\n● Explored 3 reads  a, b, c\n\n▸ Thought  Done"
	if got := strings.TrimSpace(golden.Text(m.View(70, 100))); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	for _, hidden := range []string{"About b", "Go on"} {
		m.Search(hidden)
		if got := golden.Text(m.View(70, 100)); !strings.Contains(got, hidden) {
			t.Errorf("after a search for %q:\n%s", hidden, got)
		}
	}
}

func TestAPatchDrawsEachDiffOnce(t *testing.T) {
	const diff = "--- a/a.go\n+++ b/a.go\n@@ -1 +1 @@\n-old\n+fresh\n"
	patch := Call{Name: "apply_patch", Args: []byte("{}"), State: Done, Diff: diff, Children: []*Call{
		{Tools: tools(), Name: "fs_edit", Args: []byte(`{"path":"a.go"}`), State: Done, Diff: diff},
		{Tools: tools(), Name: "fs_edit", Args: []byte(`{"path":"empty"}`), State: Done},
	}}
	for _, expanded := range []bool{false, true} {
		if got := golden.Text(patch.draw(70, expanded)); strings.Count(got, "fresh") != 1 || !strings.Contains(got, "Edit empty") {
			t.Errorf("expanded %v:\n%s", expanded, got)
		}
	}
}

func TestAFailureShowsItsAdviceOnlyWhenExpanded(t *testing.T) {
	known := &Tools{ByName: map[string]tool.Tool{"t": {View: tool.View{Failure: func(string) string { return "no file" }}}}}
	for output, want := range map[string]string{
		"no file; advice":                 "no file",
		"invalid arguments for t: advice": "The model gave invalid arguments",
		`unknown tool "t"; advice`:        `unknown tool "t"`,
	} {
		c := Call{Tools: known, Name: "t", State: Failed, Output: output}
		folded, expanded := golden.Text(c.drawOutput(70, false)), golden.Text(c.drawOutput(70, true))
		if strings.TrimSpace(folded) != want || strings.TrimSpace(expanded) != output {
			t.Errorf("%q is shown as %q, and expanded as %q", output, folded, expanded)
		}
	}
}

func TestTextForTheModelIsHidden(t *testing.T) {
	for want, c := range map[string]Call{
		"You refused it": {Name: "bash", State: Denied, Output: "bash was denied: the user refused it"},
		"no such file":   {Name: "fs_read", State: Failed, Output: "no such file\n\nHint: try glob"},
		"boom\n":         {Name: "bash", State: Done, ExitCode: 2, Output: "boom\n[exit code 2]"},
	} {
		if got := c.result(); got != want {
			t.Errorf("%q is shown as %q, want %q", c.Output, got, want)
		}
	}
}

func TestATranscriptMayStartWithARun(t *testing.T) {
	m := sample()
	m.blocks = m.blocks[3:]
	if got := golden.Text(m.View(50, 100)); !strings.HasPrefix(got, "● Explored") {
		t.Errorf("got:\n%s", got)
	}
}

func TestEveryListOfFilesComesBeforeAnyChanges(t *testing.T) {
	patch := func(name string) string {
		return "```diff\n--- a/" + name + "\n+++ b/" + name + "\n@@ -1 +1 @@\n-x\n+y\n```"
	}
	const want = "M a  +1 −1\n\nOthers\n\nM b  +1 −1\n\n──────────────────────────────\n\na\n 1 - x\n 1 + y\n\nOthers\n\nb\n 1 - x\n 1 + y\n"
	if got := golden.Text(Report(patch("a")+"\n\n### Others\n\n"+patch("b"), 30)); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
