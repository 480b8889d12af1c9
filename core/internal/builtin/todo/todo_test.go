package todo

import (
	"testing"

	"kcode.invalid/kcode.git/core/internal/builtin/builtintest"
	"kcode.invalid/kcode.git/core/tool"
)

type args = builtintest.Args

func TestTodo(t *testing.T) {
	b := builtintest.New(t, func(string) []tool.Tool { return []tool.Tool{Tool()} })
	res := b.OK("todo", args{"items": []args{{"text": "a", "status": "done"}, {"text": "b", "status": "in_progress"}, {"text": "c"}}},
		"[x] a\n[>] b\n[ ] c\n1 of 3 done.")
	if want := `{"items":[{"text":"a","status":"done"},{"text":"b","status":"in_progress"},{"text":"c","status":"pending"}]}`; string(res.Structured) != want {
		t.Errorf("got %s", res.Structured)
	}
	b.OK("todo", args{"items": []args{}}, "0 of 0")
	b.Fails("todo", args{"items": []args{{"text": " "}}}, "item 1")
}
