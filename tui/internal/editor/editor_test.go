package editor

import (
	"image"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	_ "kcode.invalid/kcode.git/core/support/seeded"
	"kcode.invalid/kcode.git/tui/internal/golden"
	"kcode.invalid/kcode.git/tui/internal/keymap"
)

var keys, _ = keymap.New(nil)

func press(e *Editor, script string) {
	for _, key := range golden.Keys(script) {
		e.Update(keys.Resolve(key))
	}
}

func TestKeys(t *testing.T) {
	for script, want := range map[string]string{
		"one two<ctrl+a>x<ctrl+e>y":                    "xone twoy|",
		"one two<alt+b><ctrl+k><home><ctrl+y>":         "two|one ",
		"one two three<ctrl+w><ctrl+w><ctrl+y>":        "one two three|",
		"one two<home><alt+d><alt+f>":                  " two|",
		"a<ctrl+j>b<ctrl+u>":                           "|",
		"a<ctrl+j>b<ctrl+u><ctrl+_>":                   "a\nb|",
		"one two<ctrl+_>":                              "one|",
		"a<shift+enter>b<up><ctrl+k>":                  "a|b",
		"e\u0301👍🏽<backspace><left>":                   "|e\u0301",
		"abcd<ctrl+j>x<ctrl+j>日本語<left><up><up>":       "abcd|\nx\n日本語",
		"ab<left><delete><delete><left><left><ctrl+h>": "|a",
	} {
		var e Editor
		press(&e, script)
		if got := e.text[:e.cursor] + "|" + e.text[e.cursor:]; got != want {
			t.Errorf("%s gave %q, want %q", script, got, want)
		}
	}
}

func TestPastes(t *testing.T) {
	var e Editor
	e.Paste("a\rb\r\n\tc\x1b[2J")
	if e.Text() != "a\nb\n\tc" {
		t.Errorf("a short paste gave %q", e.Text())
	}
	e.Take()
	long := strings.Repeat("line\n", 50)
	press(&e, "see ")
	e.Paste(long)
	press(&e, " and ")
	e.Paste(long + "more")
	press(&e, "<left>!")
	lines, cursor := e.View(30, 5)
	golden.Check(t, "pastes", lines)
	if want := "see " + long + " and !" + long + "more"; e.Value() != want || cursor != image.Pt(1, 1) {
		t.Errorf("value %q, cursor %v", e.Value(), cursor)
	}
	press(&e, "<end><backspace>")
	if e.Text() != "see [Paste 1: 50 lines] and !" {
		t.Errorf("backspace left %q", e.Text())
	}
}

func TestAFieldOfOneLineShowsAHugePasteAsAToken(t *testing.T) {
	for size, shown := range map[int]int{maxShown: maxShown, maxShown + 1: len("[Paste 1: 20001 characters]")} {
		e := Editor{OneLine: true}
		text := strings.Repeat("x", size)
		e.Paste(text)
		if len(e.Text()) != shown || e.Value() != text {
			t.Errorf("of %d bytes, %d are shown and %d kept", size, len(e.Text()), len(e.Value()))
		}
	}
}

func TestASecretIsOneLineAndNotShown(t *testing.T) {
	e := Editor{OneLine: true, Secret: true}
	e.Paste("key\r\n")
	if lines, _ := e.View(20, 1); e.Value() != "key" || golden.Text(lines) != "•••\n" {
		t.Errorf("value %q is shown as %q", e.Value(), golden.Text(lines))
	}
}

func TestTheCursorStaysInView(t *testing.T) {
	scripts := strings.Split("a,word ,日本,🙂, ,<ctrl+j>,<left>,<right>,<up>,<down>,<backspace>,<ctrl+w>,<ctrl+k>,<ctrl+y>,<ctrl+_>,<home>,<alt+f>,paste", ",")
	rapid.Check(t, func(t *rapid.T) {
		var e Editor
		width, height := rapid.IntRange(3, 12).Draw(t, "width"), rapid.IntRange(1, 4).Draw(t, "height")
		for _, script := range rapid.SliceOfN(rapid.SampledFrom(scripts), 0, 60).Draw(t, "keys") {
			if script == "paste" {
				e.Paste(strings.Repeat("\n", pasteLines))
			} else {
				press(&e, script)
			}
			lines, cursor := e.View(width, height)
			if !cursor.In(image.Rect(0, 0, width, len(lines))) || len(lines) > height || !utf8.ValidString(e.text[:e.cursor]) {
				t.Fatalf("cursor %v at byte %d in %q", cursor, e.cursor, golden.Text(lines))
			}
		}
	})
}

func TestRecallKeepsTheDraft(t *testing.T) {
	var e Editor
	var r Recall
	press(&e, "draft")
	var seen []string
	for _, step := range []int{1, 1, 1, -1, -1, -1} {
		r.Step(&e, []string{"old", "new"}, step)
		seen = append(seen, e.Text())
	}
	if want := []string{"new", "old", "old", "new", "draft", "draft"}; !slices.Equal(seen, want) {
		t.Errorf("got %q, want %q", seen, want)
	}
}

func TestAPasteSurvivesALongTextThatIsPutBeforeIt(t *testing.T) {
	var e Editor
	pasted, returned := strings.Repeat("p", pasteBytes+1), strings.Repeat("r", maxShown)
	e.Paste(pasted)
	e.Set(returned + e.Text())
	if got := e.Value(); got != returned+pasted {
		t.Errorf("the text ends in %q", got[len(got)-40:])
	}
}
