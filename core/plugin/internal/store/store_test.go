package store

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.etcd.io/bbolt"
	"pgregory.net/rapid"

	_ "kcode.invalid/kcode.git/core/support/seeded"
)

func fresh(t *testing.T) Store { return Store(filepath.Join(t.TempDir(), "new", "p.db")) }

// check fails unless err says want, or is nil for "".
func check(t rapid.TB, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want %q", err, want)
	}
}

func setMeta(t *testing.T, s Store, key string, n int) {
	check(t, s.use(true, func(_, meta *bbolt.Bucket) error { return setNumber(meta, key, n) }), "")
}

func TestItBehavesLikeAMap(t *testing.T) {
	s, want := fresh(t), map[string][]byte{}
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.StringMatching(`[ab]{1,2}`).Draw(t, "key")
		value := rapid.SampledFrom([][]byte{nil, {}, {0xff, 0}, []byte("text")}).Draw(t, "value")
		check(t, s.Set(key, value), "")
		want[key] = value
		if value == nil {
			delete(want, key)
		}
		got, err := s.Get(key)
		check(t, err, "")
		keys, err := s.List("a")
		check(t, err, "")
		wantKeys := slices.DeleteFunc(slices.Sorted(maps.Keys(want)), func(key string) bool { return key[0] != 'a' })
		if !bytes.Equal(got, value) || (got == nil) != (value == nil) || !slices.Equal(keys, wantKeys) {
			t.Fatalf("got %q and %q, want %q and %q", got, keys, value, wantKeys)
		}
	})
}

func TestReadingMakesNoFile(t *testing.T) {
	s := fresh(t)
	_, err := s.Get("k")
	check(t, err, "")
	_, err = os.Stat(filepath.Dir(string(s)))
	check(t, err, "new")
}

func TestWritersTakeTurns(t *testing.T) {
	s := fresh(t)
	var writers sync.WaitGroup
	for n := range 8 {
		writers.Go(func() {
			_, err := s.List("")
			if err != nil || s.Set(fmt.Sprint(n), []byte("v")) != nil {
				t.Error("a writer failed", err)
			}
		})
	}
	writers.Wait()
	if keys, _ := s.List(""); len(keys) != 8 {
		t.Errorf("got %q", keys)
	}
}

func TestLimits(t *testing.T) {
	s := fresh(t)
	check(t, s.Set("", []byte("v")), "1 to 1024 bytes")
	check(t, s.Set("k", make([]byte, MaxValue+1)), "past the limit")
	check(t, s.Set("k", []byte("123456789")), "")
	setMeta(t, s, "size", MaxTotal)
	check(t, s.Set("k", []byte("987654321")), "")
	check(t, s.Set("new", []byte("v")), "storage is full")
	check(t, s.Set("k", nil), "")
	check(t, s.Set("new", []byte("v")), "")
}

func TestTheSampleOpensAndWhatIsNewerOrDamagedIsLeftAlone(t *testing.T) {
	packed, err := os.ReadFile("testdata/v1.db.gz")
	check(t, err, "")
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	check(t, err, "")
	sample, err := io.ReadAll(reader)
	check(t, err, "")
	s := Store(filepath.Join(t.TempDir(), "p.db"))
	check(t, os.WriteFile(string(s), sample, 0o600), "")
	if got, err := s.Get("greeting"); string(got) != "hello" {
		t.Errorf("got %q, %v", got, err)
	}
	setMeta(t, s, "version", version+1)
	check(t, s.Set("k", nil), "newer kcode")

	for _, damaged := range [][]byte{bytes.Repeat([]byte("junk"), 5000), sample[:8192], append(sample[:8192:8192], make([]byte, len(sample)-8192)...)} {
		check(t, os.WriteFile(string(s), damaged, 0o600), "")
		_, err = s.Get("greeting")
		check(t, err, "move it away")
		check(t, s.Set("k", nil), "move it away")
		if err := s.Set("k", nil); strings.Contains(err.Error(), "timeout") {
			t.Error("the file stayed locked")
		}
		if now, _ := os.ReadFile(string(s)); !bytes.Equal(now, damaged) {
			t.Error("the damaged file was changed")
		}
	}
}
