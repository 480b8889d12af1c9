package appearance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheChoiceFile(t *testing.T) {
	if c, err := readChoice("testdata/tui-v1.json"); err != nil || c.Theme != "wingman-light" {
		t.Errorf("the sample gave %+v, %v", c, err)
	}
	path := filepath.Join(t.TempDir(), "tui.json")
	if err := os.WriteFile(path, []byte(`{"version":2}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := writeChoice(path, choice{}); err == nil || !strings.Contains(err.Error(), "upgrade kcode") {
		t.Errorf("writing over a newer file gave %v", err)
	}
}
