package journal

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/filestate"
)

// Both files read back whole, and cut anywhere they hold nothing false.
func FuzzAJournalSurvivesBeingCut(f *testing.F) {
	f.Add("caf\xe9\n", []byte("content\n0123 4\n"), uint(70))
	f.Add(`"quoted"`, []byte(`{"failed":true,"path":"a"}`+"\n"+`{"done":9}`), uint(200))
	f.Fuzz(func(t *testing.T, name string, content []byte, cut uint) {
		if j, err := parse(content); err == nil && j.Done > len(j.Changes) {
			t.Errorf("%d of %d changes are done", j.Done, len(j.Changes))
		}
		dir, path := t.TempDir(), Path(name+"x")
		state := filestate.State{Content: filestate.Hash(content), Mode: 0o644}
		want := []Change{{Path: path, Before: state}, {Path: path + "2", After: state}}
		w := NewWriter(dir, "id")
		if err := errors.Join(w.Pack.Put(state.Content, content), w.Add(want[0]), w.Begin(want[1].Path, filestate.State{}), w.End(want[1]), w.Close()); err != nil {
			t.Fatal(err)
		}
		for _, whole := range []bool{true, false} {
			j, err := Read(dir, "id")
			if err != nil || whole && !slices.Equal(j.Changes, want) {
				t.Fatalf("got %+v, %v, want %+v", j, err, want)
			}
			for i, c := range j.Changes {
				if c != want[i] && c.Doubt != Killed {
					t.Errorf("change %d is %+v, want %+v", i, c, want[i])
				}
			}
			packs := OpenPacks(dir)
			got, err := packs.Get(state.Content)
			packs.Close()
			if err == nil && string(got) != string(content) || err != nil && (whole || !errors.Is(err, ErrNotKept)) {
				t.Errorf("the content is %q, %v", got, err)
			}
			for _, ext := range []string{ChangesExt, PackExt} {
				data, _ := os.ReadFile(filepath.Join(dir, "id"+ext))
				if err := os.Truncate(filepath.Join(dir, "id"+ext), int64(cut%uint(len(data)+1))); err != nil {
					t.Fatal(err)
				}
			}
		}
	})
}

func TestADamagedContentIsNotRestored(t *testing.T) {
	path, hash := filepath.Join(t.TempDir(), "a"+PackExt), filestate.Hash([]byte("right"))
	p := NewPack(path)
	defer p.Close()
	if err := p.Put(hash, []byte("wrong")); err != nil {
		t.Fatal(err)
	}
	if got, err := p.Get(hash); !errors.Is(err, ErrNotKept) {
		t.Errorf("got %q, %v", got, err)
	}
}
