package files

import (
	"testing"

	"kcode.invalid/kcode.git/core/internal/builtin"
)

func TestAPersonIsShownOnlyTheCauseOfAFailure(t *testing.T) {
	for failure, want := range map[string]string{
		miss("one two\n", "1\tone too\n", "", "old_string").Error(): "the text to replace was not found",
		"a.go does not exist; find it with glob":                    "a.go does not exist",
	} {
		if got := builtin.Cause(failure); got != want {
			t.Errorf("%q is shown as %q, want %q", failure, got, want)
		}
	}
	const partial = "the patch was applied in part: b changed; read it again\na stays changed: the disk is full"
	if got, want := patchCause(partial), "the patch was applied in part: b changed\na stays changed: the disk is full"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
