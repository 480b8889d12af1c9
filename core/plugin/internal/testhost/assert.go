package testhost

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
)

func equal(_ bind.Call, got, want json.RawMessage) error {
	if !reflect.DeepEqual(normal(got), normal(want)) {
		return fmt.Errorf("got %s, want %s", show(got), show(want))
	}
	return nil
}

// normal decodes a value with each empty table as one kind.
func normal(value json.RawMessage) (tree any) {
	_ = wire.Decode(value, &tree) // a runtime sends valid JSON
	return mapTree(tree, func(leaf any) any { return leaf })
}

// mapTree rebuilds a decoded value with visit applied to each leaf.
func mapTree(node any, visit func(leaf any) any) any {
	table := map[any]any{}
	switch node := node.(type) {
	case []any:
		for i, item := range node {
			table[i] = mapTree(item, visit)
		}
	case map[string]any:
		for key, item := range node {
			if item != nil {
				table[key] = mapTree(item, visit)
			}
		}
	default:
		return visit(node)
	}
	return table
}

func show(value json.RawMessage) string {
	if wire.IsNil(value) {
		return "nil"
	}
	return fmt.Sprintf("%.2000s", value)
}

func contains(_ bind.Call, got json.RawMessage, part string) error {
	var tree any
	err, found := wire.Decode(got, &tree), false
	mapTree(tree, func(leaf any) any {
		text, isText := leaf.(string)
		found = found || isText && strings.Contains(text, part)
		return nil
	})
	if err == nil && !found {
		err = fmt.Errorf("%s does not contain %q", show(got), part)
	}
	return err
}
