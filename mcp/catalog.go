package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/support/schema"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp/internal/jsonfile"
)

// maxDefinition is the most bytes in a tool's definition. A larger one would crowd out the
// conversation in every request.
const maxDefinition = 256 << 10

// Catalog is what a pool's servers offered at one moment. It must not be changed.
type Catalog struct {
	// Revision rises with every connection, failed attempt, loss and new listing.
	Revision int
	// Sources are sorted by name.
	Sources []Source
}

// Status is the state of a server.
type Status string

// The states. Only a Ready server has tools, and a pool keeps trying one that is Unavailable or NeedsLogin.
const (
	Connecting  Status = "connecting"
	Ready       Status = "ready"
	Unavailable Status = "unavailable"
	NeedsLogin  Status = "needs login"
	// Disabled is a server that its entry switches off, or that may not or cannot be used.
	Disabled Status = "disabled"
)

// Source is one server in a [Catalog].
type Source struct {
	Name   string
	Server Server
	Status Status
	// Err says why it is not Ready, and is nil when it is.
	Err error
	// Tools are sorted, and named "SERVER.TOOL". Their schemas and results are the server's own bytes.
	// They keep working when the server reconnects.
	Tools []tool.Tool
	// Quarantined are the tools that were left out because their definitions cannot be used.
	Quarantined []Quarantine
	// Log is the file that gets its stderr, if [Options.LogDir] is set.
	Log string

	// revision is that of the catalog in which it last changed.
	revision     int
	instructions string
	prompts      []prompt
	resources    bool
}

// Summary says in one line what it offers, or why it is not Ready.
// It is for kcode's own modules, and may change in any release.
func (s Source) Summary() string {
	if s.Err != nil {
		named := fmt.Sprintf("MCP server %q", s.Name)
		return plain.Line(strings.TrimPrefix(strings.TrimPrefix(s.Err.Error(), named+": "), named+" is "))
	}
	parts := []string{plain.Count(len(s.Tools), "tool")}
	if len(s.Quarantined) > 0 {
		parts = append(parts, fmt.Sprintf("%d left out", len(s.Quarantined)))
	}
	if len(s.prompts) > 0 {
		parts = append(parts, plain.Count(len(s.prompts), "prompt"))
	}
	if s.resources {
		parts = append(parts, "resources")
	}
	return strings.Join(parts, ", ")
}

// Quarantine says why a tool was left out.
type Quarantine struct {
	// Tool is the server's own name for it.
	Tool, Reason string
}

// definition is a tool as a server lists it.
type definition struct {
	Name         string          `json:"name"`
	Title        string          `json:"title"`
	Description  string          `json:"description"`
	InputSchema  json.RawMessage `json:"inputSchema"`
	OutputSchema json.RawMessage `json:"outputSchema"`
	Annotations  json.RawMessage `json:"annotations"`
}

// sortTools divides a listing into the definitions that can be used and those that cannot.
// Of two with one name the last wins.
func sortTools(listed []json.RawMessage) (usable []definition, quarantined []Quarantine) {
	byName := map[string]json.RawMessage{}
	for _, raw := range listed {
		var head struct {
			Name string
			Meta struct{ UI struct{ Visibility []string } } `json:"_meta"`
		}
		_ = json.Unmarshal(raw, &head)
		if audience := head.Meta.UI.Visibility; audience == nil || slices.Contains(audience, "model") {
			byName[head.Name] = raw
		} else {
			delete(byName, head.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if d, err := parseDefinition(byName[name]); err != nil {
			quarantined = append(quarantined, Quarantine{name, err.Error()})
		} else {
			usable = append(usable, d)
		}
	}
	return usable, quarantined
}

func parseDefinition(raw json.RawMessage) (d definition, err error) {
	if len(raw) > maxDefinition {
		return d, fmt.Errorf("its definition is larger than %d KiB", maxDefinition>>10)
	}
	if err := jsonfile.Decode(raw, &d); err != nil {
		return d, err
	}
	if d.Name == "" {
		return d, errors.New("it has no name")
	}
	for _, field := range []*json.RawMessage{&d.InputSchema, &d.OutputSchema, &d.Annotations} {
		if string(*field) == "null" {
			*field = nil
		}
	}
	if schema.Check(d.InputSchema) == nil {
		return d, nil
	}
	d.InputSchema = schema.Mend(d.InputSchema)
	if err := schema.Check(d.InputSchema); err != nil {
		return d, fmt.Errorf("its input schema is unusable: %w", err)
	}
	return d, nil
}

func (d definition) claimsReadOnly() bool {
	var hints struct{ ReadOnlyHint bool }
	return json.Unmarshal(d.Annotations, &hints) == nil && hints.ReadOnlyHint
}
