package bridge

import (
	"fmt"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/event"
)

func progress(id, text string) Progress {
	return Progress{event.Event{Data: event.ToolProgressData{ID: id, Text: text}}}
}

func TestOutputThatWaitsIsBounded(t *testing.T) {
	waiting := progress("a", "")
	for i := range 5000 {
		merged, _ := progress("a", fmt.Sprintf("%100d\n", i)).Merge(waiting)
		waiting = merged.(Progress)
	}
	if text := waiting.Data.(event.ToolProgressData).Text; len(text) != maxProgress || !strings.HasSuffix(text, " 4999\n") {
		t.Errorf("%d bytes wait, want the last %d", len(text), maxProgress)
	}
	if _, ok := progress("b", "x").Merge(waiting); ok {
		t.Error("the output of two calls was merged")
	}
}
