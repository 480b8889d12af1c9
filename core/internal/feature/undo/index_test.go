package undo

import (
	"io/fs"
	"maps"
	"strings"
	"testing"
)

func FuzzAnIndexReadsBackAndACutOneHoldsNothingFalse(f *testing.F) {
	f.Add("a\tb\n/\xff", int64(-5), uint(70))
	f.Fuzz(func(t *testing.T, path string, time int64, cut uint) {
		decodeIndex(path)
		path = strings.ReplaceAll(path, "\x00", "")
		want := snapshot{path: {nameOf(nil), fs.ModeSymlink | 0o777, 3, time}, path + "2": {tooLarge + "1 2", 0o644, 1 << 40, 0}}
		data := string(encodeIndex(want))
		if got := decodeIndex(data); !maps.Equal(got, want) {
			t.Errorf("got %v", got)
		}
		for path, got := range decodeIndex(data[:cut%uint(len(data))]) {
			if got != want[path] {
				t.Errorf("%q is %v", path, got)
			}
		}
	})
}
