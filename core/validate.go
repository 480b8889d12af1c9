package core

import (
	"encoding/json"
	"fmt"
)

// validate returns the arguments to run with, which are args unless optional ones were null.
func (t *mountedTool) validate(args json.RawMessage) (json.RawMessage, error) {
	args, err := t.compiled().Arguments(args)
	if err != nil {
		return args, fmt.Errorf("invalid arguments for %s: %w", t.Name, err)
	}
	return args, nil
}
