package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"go.yaml.in/yaml/v3"
)

// decode reads JSON or YAML into the values that encoding/json gives. YAML takes in JSON too, but is
// many times slower with it.
func decode(text []byte) (value any, err error) {
	// JSON that opens with a comment gets JSON's error, which names the cause. As YAML it would be one long key.
	if start := bytes.TrimSpace(text); !bytes.HasPrefix(start, []byte("{")) && !bytes.HasPrefix(start, []byte("/")) {
		return decodeYAML(text)
	}
	err = json.Unmarshal(text, &value)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
	}
	return value, err
}

const maxYAMLDepth = 500

var errAliases = errors.New("its YAML aliases repeat too much, or go round in a circle")

// decodeYAML goes by way of nodes, because in a description a key such as 200 or a value such as
// 2020-01-01 is text, and a repeated key is no reason to refuse it.
func decodeYAML(text []byte) (any, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil || len(document.Content) == 0 {
		return nil, err
	}
	// Without aliases each value takes at least a byte.
	d := yamlDecoder{budget: 200_000 + len(text)}
	value := d.value(document.Content[0], 0)
	if d.budget < 0 {
		return nil, errAliases
	}
	return value, nil
}

type yamlDecoder struct {
	// budget is how many more values may be made. It is negative once that, or the depth, is passed.
	budget int
}

func (d *yamlDecoder) value(n *yaml.Node, depth int) any {
	d.budget--
	if depth > maxYAMLDepth {
		d.budget = -1
	}
	if d.budget < 0 {
		return nil
	}
	switch n.Kind {
	case yaml.AliasNode:
		d.budget -= len(n.Alias.Value) / 16 // a long text that is repeated counts for more
		return d.value(n.Alias, depth+1)
	case yaml.MappingNode:
		return d.mapping(n, depth)
	case yaml.SequenceNode:
		items := make([]any, len(n.Content))
		for i, item := range n.Content {
			items[i] = d.value(item, depth+1)
		}
		return items
	}
	return scalar(n)
}

func (d *yamlDecoder) mapping(n *yaml.Node, depth int) object {
	members := make(object, len(n.Content)/2)
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := n.Content[i], d.value(n.Content[i+1], depth+1)
		if key.Tag != "!!merge" {
			members[key.Value] = value
			continue
		}
		bases, isList := value.([]any)
		if !isList {
			bases = []any{value}
		}
		for _, base := range bases {
			inherited, _ := base.(object)
			for name, member := range inherited {
				if _, own := members[name]; !own {
					members[name] = member
				}
			}
		}
	}
	return members
}

func scalar(n *yaml.Node) any {
	var number float64
	var flag bool
	switch tag := n.ShortTag(); {
	case tag == "!!null":
		return nil
	case tag == "!!bool" && n.Decode(&flag) == nil:
		return flag
	case (tag == "!!int" || tag == "!!float") && n.Decode(&number) == nil && !math.IsInf(number, 0) && !math.IsNaN(number):
		return number
	}
	return n.Value
}
