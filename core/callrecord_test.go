package core_test

import (
	"context"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/tool"
)

func TestInnerCallsAreStoredShortAndFew(t *testing.T) {
	r := hosttest.New(t, call("outer", `{}`))
	mount(r, "leaf", true, func(context.Context, tool.Call) string { return "for the caller alone" })
	mount(r, "outer", true, func(ctx context.Context, _ tool.Call) string {
		r.Call(ctx, tool.Call{Name: "missing"})
		for range 250 {
			r.Call(ctx, tool.Call{Name: "leaf", Args: []byte(`{"n":1,"text":"<` + strings.Repeat("x", 5000) + `"}`)})
		}
		return "done"
	})
	r.Say("go")
	r.Reopen()
	var calls []sessionlog.CallRecord
	for _, e := range r.Session.Entries() {
		if e.Call != nil {
			calls = e.Call.Calls
		}
	}
	if len(calls) != 200 {
		t.Fatalf("%d inner calls were stored", len(calls))
	}
	r.Has(calls[0].Text, "unknown tool")
	if !calls[0].IsError {
		t.Errorf("the failure is stored as %+v", calls[0])
	}
	if leaf := calls[1]; leaf.Tool != "leaf" || leaf.Text != "" || len(leaf.Args) > 250 || !strings.HasPrefix(string(leaf.Args), `{"n":1,"text":"`) {
		t.Errorf("a call is stored as %+v", leaf)
	}
}
