package permission

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/internal/shell"
	"kcode.invalid/kcode.git/core/tool"
)

// kind is how a tool is judged.
type kind int

const (
	other    kind = iota // not built in
	command              // runs a script
	read                 // reads a file or a folder
	edit                 // changes a file
	fetch                // requests a URL
	action               // looks or acts, as its "action" argument says
	harmless             // counts as read-only
)

// builtin says which argument of a built-in tool patterns apply to. Tools are known by name, so a
// plugin that takes a name over is judged the same way, whatever it claims.
type builtin struct {
	name, argument string
	kind           kind
}

var builtins = []builtin{
	{"bash", "command", command},
	{"fs_read", "path", read}, {"fs_list", "path", read}, {"glob", "path", read}, {"grep", "path", read},
	{"fs_write", "path", edit}, {"fs_edit", "path", edit},
	{"web_fetch", "url", fetch},
	{"job", "action", action}, {"memory", "action", action},
	{"todo", "", harmless}, {"skill", "name", harmless}, {"subagent", "kind", harmless},
}

func lookup(name string) builtin {
	for _, b := range builtins {
		if b.name == name {
			return b
		}
	}
	return builtin{}
}

func kindOf(name string) kind { return lookup(name).kind }

// request is a call with its subject worked out.
type request struct {
	tool.Call
	kind    kind
	home    string
	subject string
	// path is the resolved file, and named the same before links were followed.
	path, named string
	script      func() *shell.Script
}

// looks reports whether an action changes nothing.
func (r *request) looks() bool {
	return r.Name == "job" && r.subject != "stop" || r.Name == "memory" && r.subject == "search"
}

func newRequest(call tool.Call, home string) (*request, error) {
	b := lookup(call.Name)
	call.Dir = cmp.Or(call.Dir, call.Root)
	subject, err := argument(call.Args, b.argument)
	if err != nil {
		return nil, err
	}
	req := &request{Call: call, kind: b.kind, home: home, subject: subject}
	switch {
	case b.kind == command:
		req.script = sync.OnceValue(func() *shell.Script { return shell.Parse(subject) })
	case b.kind == read || b.kind == edit:
		req.named = filepath.Clean(paths.Abs(call.Dir, home, subject))
		if req.path, err = paths.Resolve(call.Dir, home, subject); err != nil {
			return nil, err
		}
		req.subject = paths.Short(call.Root, req.path)
	case b.name == "subagent":
		req.subject = cmp.Or(subject, "general")
	}
	return req, nil
}

// argument returns a string argument, or "" if it is absent.
func argument(args json.RawMessage, name string) (value string, err error) {
	if name == "" || len(args) == 0 {
		return "", nil
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(args, &fields); err != nil {
		return "", fmt.Errorf("the arguments must be a JSON object: %w", err)
	}
	for key, raw := range fields {
		// Go would read "Path" as "path" and Lua would not, so what ran might not be what was judged.
		if key != name && strings.EqualFold(key, name) {
			return "", fmt.Errorf("the argument %q must be spelled %q", key, name)
		}
		if key == name && json.Unmarshal(raw, &value) != nil {
			return "", fmt.Errorf("the argument %q must be a string", name)
		}
	}
	return value, nil
}
