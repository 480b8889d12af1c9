package core

import (
	"encoding/json"

	"kcode.invalid/kcode.git/core/internal/builtin/files"
	"kcode.invalid/kcode.git/core/internal/slip"
	"kcode.invalid/kcode.git/core/tool"
)

// meant returns the tool that a model calls by a name. Models also use the names of other agents' tools,
// and whichever tool for editing they know best.
func (t *turn) meant(name string) (tool.Tool, bool) {
	if offered, known := t.offer.tools[name]; known {
		return offered, true
	}
	own := slip.Name(name)
	if offered, known := t.offer.tools[t.offer.wireNames[own]]; known {
		return offered, true
	}
	if other := t.host.catalog.Load().byName[own]; other != nil && t.offer.has(files.OtherEditTool(own)) {
		return other.Tool, true
	}
	return tool.Tool{}, false
}

// mendArguments returns the arguments of a model's call without their harmless slips. It changes only
// those of a built-in tool, and only if they are not valid as they are and would be valid then.
func (t *turn) mendArguments(call tool.Call, calledAs string) json.RawMessage {
	c := t.host.catalog.Load()
	mounted := c.byName[call.Name]
	if mounted == nil || !mounted.builtin && c.shadowed[call.Name] == nil {
		return call.Args
	}
	if _, err := mounted.validate(call.Args); err == nil {
		return call.Args
	}
	call.Dir = t.dir
	mended, err := mounted.validate(slip.Arguments(call, calledAs, mounted.Schema))
	if err != nil {
		return call.Args
	}
	return mended
}
