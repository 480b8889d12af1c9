package feed

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/tui/internal/golden"
)

func TestALongWriteIsShownAsItArrives(t *testing.T) {
	var f Feed
	apply := func(data event.Data) { f.Apply(event.Event{Data: data}) }
	apply(event.MessageCallData{Tool: "write"})
	apply(event.MessageArgumentsData{Text: `{"path": "a.txt", "options": {"path": "x\n"}, "cont`})
	if f.Len() != 0 {
		t.Error("a call with only short arguments is shown")
	}
	for _, c := range `ent": "1\n2\n3\n4\n5\n\"\u00e9\ud83d\ude42\" and` {
		apply(event.MessageArgumentsData{Text: string(c)})
	}
	const want = "○ write a.txt  6 lines so far\n  │ … 2 earlier lines\n  │ 3\n  │ 4\n  │ 5\n  │ \"é🙂\" and\n"
	if got := golden.Text(f.View(40, 10)); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	apply(event.MessageRetryData{})
	if f.Len() != 0 {
		t.Error("it stays after the reply is void")
	}
}

func FuzzPreviewShowsTheArgumentHoweverItIsCut(f *testing.F) {
	f.Add("a\\\"<\u2028é🙂\x01", uint8(3), `{"a":"\u12`)
	f.Fuzz(func(t *testing.T, content string, size uint8, junk string) {
		var feed Feed
		feed.startPreview("write")
		feed.extendPreview(junk)
		content = "\n" + content
		args, _ := json.Marshal(map[string]string{"content": content})
		feed.startPreview("write")
		for rest := string(args); rest != ""; {
			n := min(int(size)+1, len(rest))
			feed.extendPreview(rest[:n])
			rest = rest[n:]
		}
		if got := feed.preview.call.Output; utf8.ValidString(content) && (got == "" || !strings.HasSuffix(content, got)) {
			t.Fatalf("%q is shown as %q", content, got)
		}
	})
}
