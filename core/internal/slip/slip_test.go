package slip

import (
	"encoding/json"
	"testing"

	"kcode.invalid/kcode.git/core/tool"
)

const schema = `{"properties":{"command":{"type":"string"},"limit":{"type":"integer"},"action":{"enum":["read","stop"]},"id":{"type":"string"}}}`

func TestArguments(t *testing.T) {
	for _, c := range [][4]string{
		{"bash", "bash", `{"cmd":["grep","a b"],"reason":"why"}`, `{"command":"grep 'a b'"}`},
		{"bash", "bash", `{"command":"12","limit":"12"}`, `{"command":"12","limit":12}`},
		{"bash", "bash", `{"cwd":"/elsewhere"}`, `{"cwd":"/elsewhere"}`},
		{"bash", "bash", `{"command":7}`, `{"command":7}`},
		{"subagent", "Task", `{"subagent_type":"a","model":"haiku","isolation":"worktree"}`, `{"kind":"a","worktree":true}`},
		{"job", "KillShell", `{"shell_id":1}`, `{"action":"stop","id":"1"}`},
		{"job", "job", `{"action":"READ"}`, `{"action":"read"}`},
		{"job", "job", `{"id":"job1","pattern":"up"}`, `{"action":"read","id":"job1","pattern":"up"}`},
		{"job", "job", `{"id":"job1","input":"y"}`, `{"action":"write","id":"job1","input":"y"}`},
	} {
		if got := Arguments(tool.Call{Name: c[0], Args: []byte(c[2]), Dir: "/project"}, c[1], []byte(schema)); string(got) != c[3] {
			t.Errorf("%s gives %s, want %s", c[2], got, c[3])
		}
	}
}

func FuzzArguments(f *testing.F) {
	f.Add(`{"command":["a",""],"limit":"[","items":"[1]","id":null,"timeout":"NaN"}`)
	f.Fuzz(func(t *testing.T, args string) {
		for _, name := range []string{"bash", "todo", "job"} {
			if got := Arguments(tool.Call{Name: name, Args: []byte(args)}, name, []byte(schema)); json.Valid(got) != json.Valid([]byte(args)) {
				t.Fatalf("%s: %q gives %q", name, args, got)
			}
		}
	})
}
