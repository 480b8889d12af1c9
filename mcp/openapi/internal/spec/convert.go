package spec

import (
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/support/rawjson"
	"kcode.invalid/kcode.git/core/support/schema"
)

// maxDepth is where a schema is left open. It is well below what the validator takes.
const maxDepth = 24

// convert writes an OpenAPI schema as plain JSON Schema 2020-12. The result accepts all that the API is
// likely to, and may accept more: the API has the last word. What is not sound is dropped.
func (c *converter) convert(n node, depth int) object {
	out := object{}
	keywords, _ := n.value.(object)
	c.size += 16 * (1 + len(keywords))
	if depth > maxDepth || c.size > maxOutput {
		return out
	}
	if c.forInput && isBinary(n) {
		return described(fileSchema(), n)
	}
	for keyword, member := range n.members() {
		if schema.Holding(keyword) != schema.NoSchema {
			c.convertChildren(out, keyword, member, depth+1)
		} else if c.keeps(keyword, member.value) {
			out[keyword] = member.value
			c.size += sizeOf(member.value)
		}
	}
	if contradictsType(out) {
		delete(out, "enum")
	}
	if ref := n.text("$ref"); ref != "" {
		c.refer(out, n.file, ref)
	}
	if c.forInput {
		c.addInputRules(out, n)
	}
	c.setRequired(out, n)
	if n.flag("nullable") || n.flag("x-nullable") {
		return allowNull(out)
	}
	return out
}

// keeps reports whether a keyword is passed on as it is. A result is never validated, so its schema needs only what makes a type.
func (c *converter) keeps(keyword string, value any) bool {
	switch keyword {
	case "type", "const":
	case "enum":
		values, _ := value.([]any)
		return len(values) > 0
	case "minimum", "maximum", "multipleOf", "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "default":
		return c.forInput && schema.Sound(keyword, value)
	case "format":
		_, isText := value.(string)
		return c.forInput && isText
	default:
		return false
	}
	return schema.Sound(keyword, value)
}

// contradictsType reports whether a schema lists a value that its own type refuses, so that it could never be given.
// That is a text such as 1.0 without its quotes in YAML, or the choices for a list's items given for the list.
func contradictsType(s object) bool {
	values, _ := s["enum"].([]any)
	declared, _ := s["type"].(string)
	return declared != "" && slices.ContainsFunc(values, func(value any) bool {
		switch value.(type) {
		case string:
			return declared != "string"
		case float64:
			return declared != "number" && declared != "integer"
		case bool:
			return declared != "boolean"
		}
		return false
	})
}

// sizeOf returns about how many bytes a value takes.
func sizeOf(value any) int {
	size := 8
	switch value := value.(type) {
	case string:
		size += len(value)
	case []any:
		for _, item := range value {
			size += sizeOf(item)
		}
	case object:
		for name, member := range value {
			size += len(name) + sizeOf(member)
		}
	}
	return size
}

// convertChildren passes over "not" and "if". Parts may be left open, and under those an open part refuses values.
func (c *converter) convertChildren(out object, keyword string, n node, depth int) {
	switch keyword {
	case "additionalProperties", "items":
		if n.value == false {
			out[keyword] = false
		} else if n.isObject() {
			out[keyword] = c.convert(n, depth)
		}
	case "properties", "patternProperties":
		members := object{}
		for name, member := range n.members() {
			c.size += len(name)
			members[name] = c.convert(member, depth)
		}
		out[keyword] = members
	case "allOf", "anyOf", "oneOf", "prefixItems":
		var list []any
		for _, item := range n.items() {
			list = append(list, c.convert(item, depth))
		}
		// Alternatives often overlap, and are told apart by a discriminator or not at all.
		if keyword == "oneOf" {
			keyword = "anyOf"
		}
		if len(list) > 0 {
			earlier, _ := out[keyword].([]any)
			out[keyword] = append(earlier, list...)
		}
	}
}

func (c *converter) addInputRules(out object, n node) {
	described(out, n)
	for exclusive, inclusive := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if bound, isNumber := n.get(exclusive).value.(float64); isNumber {
			out[exclusive] = bound
		} else if n.flag(exclusive) && out[inclusive] != nil { // before 3.1 it is a flag
			out[exclusive] = out[inclusive]
			delete(out, inclusive)
		}
	}
	if pattern := n.text("pattern"); pattern != "" && c.usable(pattern) {
		out["pattern"] = pattern
		c.size += len(pattern)
	}
	if n.flag("readOnly") {
		out["readOnly"] = true
	}
}

// usable reports whether a pattern can be read, and is not in the /…/ notation, which no value would match.
func (c *converter) usable(pattern string) bool {
	usable, known := c.patterns[pattern]
	if !known {
		_, err := schema.Compile(fmt.Appendf(nil, `{"pattern":%s}`, rawjson.Of(pattern)))
		usable = err == nil && !strings.HasPrefix(pattern, "/^")
		c.patterns[pattern] = usable
	}
	return usable
}

// setRequired leaves out what only the other direction requires, such as the ID that a server assigns.
func (c *converter) setRequired(out object, n node) {
	otherWay := "writeOnly"
	if c.forInput {
		otherWay = "readOnly"
	}
	required := slices.DeleteFunc(n.texts("required"), func(name string) bool {
		return c.marks(n, name, otherWay, 0)
	})
	if len(required) > 0 {
		out["required"] = slices.Compact(slices.Sorted(slices.Values(required)))
	}
}

// marks reports whether an object, or one that it is made of, sets a flag on a property.
func (c *converter) marks(n node, name, flag string, depth int) bool {
	const deepest = 2
	c.size += 16 + len(name)
	property := n.get("properties").get(name)
	isMarked := func(part node) bool {
		c.size++
		resolved, _ := c.files.resolve(part)
		return part.flag(flag) || resolved.flag(flag)
	}
	if isMarked(property) || slices.ContainsFunc(property.get("allOf").items(), isMarked) {
		return true
	}
	return depth < deepest && slices.ContainsFunc(n.get("allOf").items(), func(part node) bool {
		part, _ = c.files.resolve(part)
		return c.size < maxOutput && c.marks(part, name, flag, depth+1)
	})
}

func allowNull(s object) object {
	name, typed := s["type"].(string)
	if !typed || s["$ref"] != nil || s["allOf"] != nil || s["anyOf"] != nil {
		either := object{"anyOf": []any{s, object{"type": "null"}}}
		if description := s["description"]; description != nil {
			either["description"] = description
			delete(s, "description")
		}
		return either
	}
	s["type"] = slices.Compact([]string{name, "null"})
	if values, ok := s["enum"].([]any); ok && !slices.ContainsFunc(values, func(value any) bool { return value == nil }) {
		s["enum"] = append(slices.Clip(values), nil)
	}
	return s
}
