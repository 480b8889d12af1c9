package hostapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/support/rawjson"
	"kcode.invalid/kcode.git/core/support/schema"
)

const (
	maxSchema      = 256 << 10
	maxSchemaDepth = 64
)

// checkSchema returns nil for no schema, and otherwise one that compiles.
func checkSchema(text json.RawMessage) (json.RawMessage, error) {
	switch {
	case wire.IsNil(text) || wire.IsEmpty(text):
		return nil, nil
	case len(text) > maxSchema:
		return nil, fmt.Errorf("it is past the limit of %d KB", maxSchema>>10)
	case wire.TypeOf(text) != wire.Table:
		return nil, errors.New(`it must be a table, such as {type = "object", properties = {...}}`)
	}
	var tree map[string]any
	if err := json.Unmarshal(text, &tree); err != nil {
		return nil, err
	}
	if wire.NestsDeeper(text, maxSchemaDepth) {
		return nil, fmt.Errorf("it is nested more than %d deep, which is the limit", maxSchemaDepth)
	}
	if !describesArguments(tree) {
		return nil, errors.New(`it must describe the table of arguments, as in {type = "object", properties = {path = {type = "string"}}}`)
	}
	// Only if need be, since it loses the order of the properties.
	if strings.Contains(string(text), "[]") || strings.Contains(string(text), "{}") {
		text, _ = rawjson.Marshal(fixEmptyTables(tree)) // it came from JSON
	}
	_, err := schema.Compile(text)
	return text, err
}

// describesArguments catches the schema of one argument, and a bare table of them, which as a schema means nothing.
func describesArguments(root map[string]any) bool {
	if kinds, isList := root["type"].([]any); isList {
		return slices.Contains(kinds, any("object"))
	}
	if kind, typed := root["type"]; typed {
		return kind == "object"
	}
	keywords := strings.Fields("properties additionalProperties patternProperties required allOf anyOf oneOf $ref")
	return slices.ContainsFunc(keywords, func(keyword string) bool { return root[keyword] != nil })
}

// fixEmptyTables gives each empty table the kind that its keyword calls for.
func fixEmptyTables(node any) any {
	table, ok := node.(map[string]any)
	if items, isList := node.([]any); isList {
		if len(items) == 0 {
			return map[string]any{}
		}
		for i := range items {
			items[i] = fixEmptyTables(items[i])
		}
	}
	if !ok {
		return node
	}
	for keyword, value := range table {
		children, isTable := value.(map[string]any)
		items, isList := value.([]any)
		switch keyword {
		case "required", "enum", "examples", "allOf", "anyOf", "oneOf", "prefixItems":
			if isTable && len(children) == 0 {
				table[keyword] = []any{}
			} else if len(items) > 0 && keyword != "enum" && keyword != "examples" {
				fixEmptyTables(items)
			}
		case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas":
			if isList && len(items) == 0 {
				table[keyword] = map[string]any{}
			}
			for name, child := range children {
				children[name] = fixEmptyTables(child)
			}
		case "items", "additionalProperties", "contains", "propertyNames", "not", "if", "then", "else":
			table[keyword] = fixEmptyTables(value)
		}
	}
	return table
}
