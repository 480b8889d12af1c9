package content

import (
	"slices"
	"testing"
)

func TestNoRuleOfAFileLiftsTheSandbox(t *testing.T) {
	got := withoutCommandRules([]string{"bash(cat*)", "bash", "*", "fs_edit(docs/**)", "github.*"})
	if want := []string{"fs_edit(docs/**)", "github.*"}; !slices.Equal(got, want) {
		t.Errorf("kept %q, want %q", got, want)
	}
}
