package schema

import "strings"

// maxMessage bounds an error, in bytes. The validator quotes the value.
const maxMessage = 600

// explain turns the validator's "validating PATH: validating PATH: RULE" into "FIELD: RULE".
func (t *translation) explain(message string) string {
	first, alternatives, _ := strings.Cut(message, "\nvalidating ")
	text := t.explainLine(first)
	if alternatives != "" {
		var reasons []string
		for line := range strings.SplitSeq(alternatives, "\nvalidating ") {
			reasons = append(reasons, t.explainLine("validating "+line))
		}
		text += " (" + strings.Join(reasons, "; ") + ")"
	}
	if len(text) > maxMessage {
		text = strings.ToValidUTF8(text[:maxMessage/2]+"…"+text[len(text)-maxMessage/2:], "")
	}
	return text
}

func (t *translation) explainLine(rule string) string {
	field, parent := "", ""
	for strings.HasPrefix(rule, "validating ") {
		var path string
		path, rule, _ = strings.Cut(strings.TrimPrefix(rule, "validating "), ": ")
		if wording, ok := t.wording["#"+path]; ok {
			rule = wording
			break
		}
		if step, isChild := strings.CutPrefix(path, parent+"/"); isChild {
			field += fieldStep(step)
		}
		parent = strings.TrimPrefix(path, "root")
	}
	if field == "" {
		return wordRule(rule)
	}
	return strings.TrimPrefix(field, ".") + ": " + wordRule(rule)
}

// fieldStep is the move in the value that matches a move from a schema to its child.
func fieldStep(step string) string {
	keyword, name, _ := strings.Cut(step, "/")
	if strings.Contains(name, "/") { // the start of an alternative's own message
		return ""
	}
	switch keyword {
	case "properties":
		return "." + Unescape(name)
	case "items", "prefixItems", "unevaluatedItems":
		return "[" + name + "]"
	case "additionalProperties", "patternProperties", "unevaluatedProperties":
		return ".*"
	}
	return ""
}

// wordRule rewrites the messages that show Go's values or the validator's own types.
func wordRule(rule string) string {
	switch keyword, rest, _ := strings.Cut(rule, ": "); {
	case keyword == "anyOf":
		return "anyOf: it fits no alternative"
	case keyword == "oneOf" && strings.HasPrefix(rest, "validated against both"):
		return "oneOf: it fits more than one alternative"
	case keyword == "oneOf":
		return "oneOf: it fits none of the alternatives"
	case keyword == "not":
		return "not: the schema rules this value out"
	case keyword == "contains":
		return "contains: no item fits"
	}
	return strings.NewReplacer("<invalid reflect.Value>", "null", "<nil>", "null", ".000000", "", "/1 is ", " is ").Replace(rule)
}
