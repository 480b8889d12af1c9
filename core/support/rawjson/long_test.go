package rawjson

import (
	"bytes"
	"strings"
	"testing"
)

func FuzzLongGivesTheSameBytes(f *testing.F) {
	for shift := range uint8(5) {
		f.Add("😀\"<é\n\u2028", shift)
		f.Add("\xf0\x9f\x98\x80\x80\x80\x80\xff", shift)
	}
	f.Fuzz(func(t *testing.T, unit string, shift uint8) {
		text := strings.Repeat("x", int(shift)) + strings.Repeat(unit, 3*pieceSize/(len(unit)+1)+1)
		var long Long
		got, err := long.Append(nil, []string{"a " + long.Hold(text) + " b", long.Hold("short"), long.Hold("1" + text)})
		if want := Of([]string{"a " + text + " b", "short", "1" + text}); err != nil || !bytes.Equal(got, want) {
			t.Errorf("got %d bytes and %v, want the %d that Marshal gives", len(got), err, len(want))
		}
	})
}
