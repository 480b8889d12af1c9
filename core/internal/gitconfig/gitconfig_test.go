package gitconfig

import (
	"slices"
	"strings"
	"testing"
)

const sample = "\ufeff[Core]\r\n\texcludesFile = \"~/a #b\" ; why\r\n\t# pager = less\r\n\tbare\r\n" +
	"[includeIf \"gitdir:~/[ab]/\"] path = work\n[include]\npath=one\npath = two"

func TestSettings(t *testing.T) {
	var got []string
	for key, value := range Settings(sample) {
		got = append(got, key+"="+value)
	}
	want := []string{"core.excludesfile=~/a #b", "includeif.*.path=work", "include.path=one", "include.path=two"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzSettings(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		for key, value := range Settings(text) {
			if !strings.Contains(key, ".") || len(value) > len(text) {
				t.Errorf("%q = %q", key, value)
			}
		}
	})
}
