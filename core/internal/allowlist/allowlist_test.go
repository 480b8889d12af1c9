package allowlist

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestARuleIsRemovedAsItIsListed(t *testing.T) {
	for _, file := range []string{"", filepath.Join(t.TempDir(), "rules.json")} {
		l := &List{File: file}
		if err := l.Add("bash( ls )", "FS_READ(a)", "bash(pwd)"); err != nil {
			t.Fatal(err)
		}
		for _, rule := range []string{"bash(ls)", "FS_READ(a)"} {
			if found, err := l.Remove(rule); !found || err != nil {
				t.Errorf("%s: found %v, %v", rule, found, err)
			}
		}
		if got := l.Texts(); !slices.Equal(got, []string{"bash(pwd)"}) {
			t.Errorf("in %q, %q are left", file, got)
		}
	}
}
