package core

import (
	"encoding/json"
	"fmt"
	"maps"
)

// validate returns the arguments to run with, which are args unless optional ones were null.
func (t *mountedTool) validate(args json.RawMessage) (json.RawMessage, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(args, &fields); err != nil || fields == nil {
		return args, fmt.Errorf(`the arguments of %s must be a JSON object, such as {"name": "value"}`, t.Name)
	}
	compiled := t.compiled()
	if compiled == nil {
		return args, nil
	}
	// Go reads "Command" as "command" and a gate does not, so the two would judge different calls.
	for key := range fields {
		if name, ok := compiled.Declares(key); ok && name != key {
			return args, fmt.Errorf("invalid arguments for %s: %q must be spelled %q", t.Name, key, name)
		}
	}
	err := compiled.Validate(args)
	if err == nil {
		return args, nil
	}
	// Some models send null for an argument that they leave out.
	maps.DeleteFunc(fields, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	if lean, _ := json.Marshal(fields); compiled.Validate(lean) == nil {
		return lean, nil
	}
	return args, fmt.Errorf("invalid arguments for %s: %w%s", t.Name, err, compiled.Usage())
}
