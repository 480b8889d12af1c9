package testhost

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
)

func equal(_ bind.Call, got, want json.RawMessage) error {
	if !wire.Equal(got, want) {
		return fmt.Errorf("got %s, want %s", show(got), show(want))
	}
	return nil
}

func show(value json.RawMessage) string {
	if wire.IsNil(value) {
		return "nil"
	}
	return fmt.Sprintf("%.2000s", value)
}

func contains(_ bind.Call, got json.RawMessage, part string) error {
	var tree any
	if err := wire.Decode(got, &tree); err != nil {
		return err
	}
	if !holdsText(tree, part) {
		return fmt.Errorf("%s does not contain %q", show(got), part)
	}
	return nil
}

func holdsText(node any, part string) bool {
	switch node := node.(type) {
	case string:
		return strings.Contains(node, part)
	case []any:
		return slices.ContainsFunc(node, func(item any) bool { return holdsText(item, part) })
	case map[string]any:
		return holdsText(slices.Collect(maps.Values(node)), part)
	}
	return false
}
