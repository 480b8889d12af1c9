package content_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/internal/feature/content"
	"kcode.invalid/kcode.git/core/internal/hosttest"
)

func TestWarningsAboutManyFilesAreOneLine(t *testing.T) {
	r := hosttest.New(t)
	p := r.Project()
	for i := range 40 {
		r.Write(filepath.Join(p.Home, "skills", fmt.Sprint("s", i), "SKILL.md"), "caf\xe9")
	}
	content.Reload(t.Context(), r.Host)
	list := filepath.Join(p.StateDir(), "content-warnings.txt")
	r.Has(r.Warnings(), "is skipped", "and 39 more warnings", list)
	all, err := os.ReadFile(list)
	r.Must(err)
	if shown, listed := strings.Count(r.Warnings(), "is skipped"), strings.Count(string(all), "is skipped"); shown != 1 || listed != 40 {
		t.Errorf("%d are shown and %d listed, want 1 and 40", shown, listed)
	}
}
