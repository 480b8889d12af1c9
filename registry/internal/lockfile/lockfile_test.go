package lockfile

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func sample(t testing.TB) string {
	data, err := os.ReadFile("../../testdata/v1/plugins.lock")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestALockIsWrittenAsItWasRead(t *testing.T) {
	if lock, err := Parse("lock", []byte(sample(t))); err != nil || string(lock.Text()) != sample(t) {
		t.Error(err, string(lock.Text()))
	}
}

func TestParseRefuses(t *testing.T) {
	for _, c := range [][3]string{
		{"plugins.notes", `plugins."../notes"`, "not a plugin's name"}, {"sha256:", "sha256:../", "not a digest"}, {"team/notes",
			"team/notes:1", "no tag"},
		{"grants", "grnts", "unknown key"}, {"version = 1", "", "no format version"}, {"[plugins", "<<<<<<< HEAD\n[plugins",
			"merge conflict"}, {"]", "", "damaged"},
	} {
		if _, err := Parse("lock", []byte(strings.Replace(sample(t), c[0], c[1], 1))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("want %q, got %v", c[2], err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample(f)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if lock, err := Parse("lock", data); err == nil && !bytes.Contains(data, []byte("oci-layout:")) {
			if again, err := Parse("lock", lock.Text()); !maps.EqualFunc(lock, again, Entry.Equal) {
				t.Error(lock, again, err)
			}
		}
	})
}

func TestADraftThatAKillLeftGoesWithTheNextWrite(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "."+Name+".new"), []byte("half"), 0o600),
		Lock{}.Write(filepath.Join(dir, Name))); err != nil {
		t.Fatal(err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 || entries[0].Name() != Name {
		t.Error(entries)
	}
}
