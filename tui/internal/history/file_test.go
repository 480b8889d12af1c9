package history

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestHistoryFile(t *testing.T) {
	if got, err := readFile("testdata/history-v1.jsonl"); err != nil || !slices.Equal(got, []string{"first", "two\nlines"}) {
		t.Errorf("the sample gave %q, %v", got, err)
	}
	path := filepath.Join(t.TempDir(), "state", "history.jsonl")
	for i := range 2 * maxHistory {
		if err := appendFile(path, fmt.Sprint(i)); err != nil {
			t.Fatal(err)
		}
	}
	got, err := readFile(path)
	if data, _ := os.ReadFile(path); err != nil || len(got) != maxHistory || got[0] != "1000" || strings.Count(string(data), "\n") != maxHistory {
		t.Errorf("a full file gave %d prompts, %v", len(got), err)
	}
	if err := os.WriteFile(path, []byte(`{"v":2}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := readFile(path); err == nil || !strings.Contains(err.Error(), "format version 2") {
		t.Errorf("a newer file gave %v", err)
	}
}
