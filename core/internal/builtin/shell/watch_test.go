package shell

import (
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/internal/spill"
)

func TestAPersonIsNotToldToUseTheModelsTools(t *testing.T) {
	got := withoutAdvice(spill.BoundTo(t.TempDir(), strings.Repeat("line\n", 2000), 2000))
	if strings.Contains(got, "fs_read") || !strings.Contains(got, "left out; see the whole, saved in ") {
		t.Errorf("got %q", got)
	}
}
