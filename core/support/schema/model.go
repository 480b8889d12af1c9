package schema

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// ForModel returns the schema of a tool in a form that every service accepts: an object in 2020-12, with no
// alternatives at its root and no odd name among its arguments. It may accept more than the original,
// against which calls are still checked. renamed gives the real name of each argument that got another.
//
// A schema that needs no change is returned as it is, with its properties in their author's order.
func ForModel(text json.RawMessage) (adapted json.RawMessage, renamed map[string]string) {
	var a adapter
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if !json.Valid(text) || decoder.Decode(&a.root) != nil || a.root == nil {
		a.root, a.changed = object{}, true
	}
	a.flattenRoot()
	a.renameArguments()
	a.modernise(a.root, 0)
	if !a.changed {
		return text, nil
	}
	delete(a.root, "$schema")         // it may name a draft that the result no longer keeps to
	adapted, _ = json.Marshal(a.root) // it was decoded from JSON
	return adapted, a.renamed
}

// RestoreNames gives a call's arguments the names that [ForModel] replaced.
func RestoreNames(args json.RawMessage, renamed map[string]string) json.RawMessage {
	var given map[string]json.RawMessage
	if len(renamed) == 0 || json.Unmarshal(args, &given) != nil {
		return args
	}
	for standIn, name := range renamed {
		if value, ok := given[standIn]; ok {
			delete(given, standIn)
			given[name] = value
		}
	}
	restored, _ := json.Marshal(given) // it was decoded from JSON
	return restored
}

// adapter changes a decoded schema in place.
type adapter struct {
	root    object
	changed bool
	renamed map[string]string
}

// flattenRoot makes the root's alternatives into the union of their properties.
func (a *adapter) flattenRoot() {
	banned := []string{"allOf", "anyOf", "oneOf", "$ref", "not", "enum", "const"}
	required, hasRequired := a.root["required"]
	hasBanned := slices.ContainsFunc(banned, func(keyword string) bool {
		_, present := a.root[keyword]
		return present
	})
	if a.root["type"] == "object" && is[object](a.root["properties"]) && (!hasRequired || isNames(required)) && !hasBanned {
		return
	}
	f := flattener{root: a.root, properties: object{}, seen: map[string]bool{}}
	f.add(a.root, true)
	for _, keyword := range append(banned, "required") {
		delete(a.root, keyword)
	}
	a.root["type"], a.root["properties"], a.changed = "object", f.properties, true
	if len(f.required) > 0 {
		a.root["required"] = slices.Compact(slices.Sorted(slices.Values(f.required)))
	}
}

type flattener struct {
	root, properties object
	required         []string
	seen             map[string]bool
}

// add takes in one branch; always says whether every call must satisfy it.
func (f *flattener) add(branch any, always bool) {
	s, _ := branch.(object)
	properties, _ := s["properties"].(object)
	for name, property := range properties {
		if old, ok := f.properties[name]; ok && !always {
			property = object{"anyOf": []any{old, property}}
		}
		f.properties[name] = property
	}
	if always {
		required, _ := s["required"].([]any)
		f.required = append(f.required, names(required)...)
	}
	if ref, ok := s["$ref"].(string); ok && !f.seen[ref] {
		f.seen[ref] = true
		f.add(At(f.root, strings.TrimPrefix(ref, "#")), always)
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		branches, _ := s[keyword].([]any)
		for _, branch := range branches {
			f.add(branch, always && keyword == "allOf")
		}
	}
}

// renameArguments replaces names such as "$filter" and "ids[]", for which Anthropic refuses a request.
func (a *adapter) renameArguments() {
	const longest = 64
	properties := a.root["properties"].(object)
	required, _ := a.root["required"].([]string)
	required = append(required, names(a.root["required"])...)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		stem := strings.Map(legalise, name)
		if stem == name && name != "" && len(name) <= longest {
			continue
		}
		stem = stem[:min(len(stem), longest-8)]
		standIn := stem
		for n := 2; standIn == "" || properties[standIn] != nil; n++ {
			standIn = stem + strconv.Itoa(n)
		}
		properties[standIn] = properties[name]
		delete(properties, name)
		if i := slices.Index(required, name); i >= 0 {
			required[i] = standIn
			a.root["required"] = required
		}
		if a.renamed == nil {
			a.renamed = map[string]string{}
		}
		a.renamed[standIn], a.changed = name, true
	}
}

func legalise(r rune) rune {
	if r == '.' || r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
		return r
	}
	return '_'
}

// modernise respells what one service or another refuses: the keywords of older drafts, a list without
// "items", a reference that leads nowhere, and true in place of a property's schema.
func (a *adapter) modernise(written any, depth int) {
	s, ok := written.(object)
	if !ok || depth > maxDepth {
		return
	}
	set := func(keyword string, value any) {
		s[keyword], a.changed = value, true
		if value == nil {
			delete(s, keyword)
		}
	}
	if tuple, ok := s["items"].([]any); ok {
		set("prefixItems", tuple)
		set("items", s["additionalItems"])
		set("additionalItems", nil)
	}
	if includes(s["type"], "array") && !is[object](s["items"]) {
		set("items", object{})
	}
	for exclusive, inclusive := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		switch s[exclusive] {
		case true:
			set(exclusive, s[inclusive])
			set(inclusive, nil)
		case false:
			set(exclusive, nil)
		}
	}
	if name, ok := s["type"].(string); ok && name != "null" && depth > 0 && s["nullable"] == true {
		set("type", []any{name, "null"})
		set("nullable", nil)
	}
	if ref, ok := s["$ref"].(string); ok && a.dangles(ref) {
		set("$ref", nil)
	}
	properties, _ := s["properties"].(object)
	for name, property := range properties {
		if is[bool](property) {
			properties[name], a.changed = object{}, true
		}
	}
	_ = eachChild(s, func(_ string, child any) error {
		a.modernise(child, depth+1)
		return nil
	})
}

// dangles reports whether a reference is to another document, or into a part that has been changed.
func (a *adapter) dangles(ref string) bool {
	if pointer, ok := strings.CutPrefix(ref, "#/"); ok {
		return !strings.Contains(pointer, "%") && At(a.root, "/"+pointer) == nil
	}
	return !strings.HasPrefix(ref, "#")
}
