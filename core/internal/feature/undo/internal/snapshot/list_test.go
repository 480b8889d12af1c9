package snapshot

import (
	"io/fs"
	"maps"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/filestate"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
)

func FuzzAListReadsBackAndACutOneHoldsNothingFalse(f *testing.F) {
	f.Add("a\tb\n/\xff", int64(-5), uint(70))
	f.Fuzz(func(t *testing.T, name string, number int64, cut uint) {
		parseList(listHeader + name)
		path := journal.Path(strings.ReplaceAll(name, "\x00", ""))
		link := filestate.State{Content: filestate.Hash(nil), Mode: fs.ModeSymlink | 0o777, Inode: uint64(number)}
		want := Files{path: {State: link, ModTime: number}, path + "2": {State: filestate.Folder(0o700)}}
		l := list{unwritten: []byte(listHeader)}
		l.note(Files{path + "3": {State: link}}, want)
		text := string(l.unwritten) + beginPrefix + "7\x00"
		if got, begun := parseList(text); !maps.Equal(got, want) || begun.UnixNano() != 7 {
			t.Errorf("got %v from %v, want %v", got, begun, want)
		}
		got, begun := parseList(text[:cut%uint(len(text))])
		for path, f := range got {
			if f != want[path] || !begun.IsZero() {
				t.Errorf("%q is %v, from %v", path, f, begun)
			}
		}
	})
}
