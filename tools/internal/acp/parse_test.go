package acp

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

func FuzzADiffGivesBackItsTexts(f *testing.F) {
	f.Add("a\n-- b\nc", "a\n++ d\nc\n")
	f.Add("", "new\r\n")
	f.Fuzz(func(t *testing.T, before, after string) {
		parseDiff(before) // any text is safe
		if before == after || !utf8.ValidString(before+" "+after) {
			return
		}
		diff := udiff.Unified("a/f", "b/f", before, after)
		hunks, whole := parseDiff(diff)
		if !whole {
			t.Fatalf("cannot read:\n%s", diff)
		}
		for _, h := range hunks {
			if h.file != "f" || !strings.Contains(before, h.before) || !strings.Contains(after, h.after) {
				t.Errorf("got %+v from:\n%s", h, diff)
			}
		}
	})
}

func FuzzOnlyJSONReachesEitherSide(f *testing.F) {
	f.Add("{\"id\": 1, \"method\": \"a\"}\n{oops\r\n[]")
	f.Fuzz(func(t *testing.T, input string) {
		var both bytes.Buffer
		if err := newTransport(&both).read(strings.NewReader(input), &both); err != nil {
			t.Fatal(err)
		}
		for line := range bytes.Lines(both.Bytes()) {
			if !json.Valid(line) {
				t.Errorf("%q is not JSON", line)
			}
		}
		if id := leadingID([]byte(input)); id != nil && !json.Valid(id) {
			t.Errorf("the ID is %q", id)
		}
	})
}
