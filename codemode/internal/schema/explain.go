package schema

import (
	"errors"
	"strings"
)

// maxRule is the most, in bytes, that is said about a broken rule. The validator quotes the value.
const maxRule = 600

// explain turns the validator's chain of "validating SCHEMA-PATH" errors into "FIELD: RULE".
func explain(err error, written *strings.Replacer) string {
	field, parent := "", "root"
	for inner := errors.Unwrap(err); inner != nil; err, inner = inner, errors.Unwrap(inner) {
		path := strings.TrimSuffix(strings.TrimPrefix(err.Error(), "validating "), ": "+inner.Error())
		if step, ok := strings.CutPrefix(path, parent+"/"); ok {
			field += fieldStep(step)
		} else if i := strings.LastIndex(path, "/properties/"); i >= 0 && !strings.HasPrefix(parent, "/") {
			field += fieldStep(path[i+1:]) // the root, or a schema with an $id, is not shown as a path
		} else if !strings.HasPrefix(parent, "/") && strings.HasPrefix(path, "/") {
			field += fieldStep(path[1:])
		}
		parent = path
	}
	rule := wordRule(written.Replace(err.Error()))
	if field == "" {
		return rule
	}
	return strings.TrimPrefix(field, ".") + ": " + rule
}

// fieldStep is the move in the value that matches a move from a schema to its child.
func fieldStep(step string) string {
	keyword, name, _ := strings.Cut(step, "/")
	if strings.Contains(name, "/") { // a reference, which stays on the same value
		return ""
	}
	switch keyword {
	case "properties":
		return "." + unescape(name)
	case "items", "prefixItems", "additionalItems", "unevaluatedItems":
		return "[" + name + "]"
	case "additionalProperties", "patternProperties", "unevaluatedProperties":
		return ".*"
	}
	return ""
}

func wordRule(rule string) string {
	switch keyword, rest, _ := strings.Cut(rule, ": "); keyword {
	case "anyOf":
		_, reasons, _ := strings.Cut(rest, "\n")
		rule = "anyOf: it fits no alternative (" + strings.NewReplacer("validating ", "", "\n", "; ").Replace(reasons) + ")"
	case "oneOf":
		rule = "oneOf: it fits none of the alternatives"
		if strings.HasPrefix(rest, "validated against both") {
			rule = "oneOf: it fits more than one alternative"
		}
	case "not":
		rule = "not: the schema rules this value out"
	}
	rule = strings.NewReplacer("<invalid reflect.Value>", "null", "<nil>", "null", ".000000", "", "/1 is ", " is ").Replace(rule)
	if len(rule) > maxRule {
		rule = strings.ToValidUTF8(rule[:maxRule/2]+"…"+rule[len(rule)-maxRule/2:], "")
	}
	return rule
}
