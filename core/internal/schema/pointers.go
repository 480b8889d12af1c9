package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// pointersOnly rewrites references to anchors and to $ids as pointers from the root, which is the one
// kind that [checkEffort] follows. The validator gets the result too, so the two cannot disagree.
func pointersOnly(s *jsonschema.Schema) error {
	text, err := json.Marshal(s)
	holds := func(key string) bool { return bytes.Contains(text, []byte(key)) }
	if err != nil || !holds(`"$id":`) && !holds(`"$anchor":`) && !holds(`"$dynamic`) {
		return err
	}
	var tree any
	if err := json.Unmarshal(text, &tree); err != nil {
		return err
	}
	r := rewriter{places: map[string]string{}, dynamic: map[string][]string{}, outermost: map[string]string{}}
	base := &url.URL{Scheme: "schema", Path: "/"}
	r.places[address(base, "")] = ""
	r.visit(tree, "", "", base)
	for _, rewrite := range r.rewrites {
		if err := rewrite(); err != nil {
			return err
		}
	}
	if text, err = json.Marshal(tree); err != nil {
		return err
	}
	*s = jsonschema.Schema{}
	return json.Unmarshal(text, s)
}

type rewriter struct {
	// places maps the address of each $id and anchor to its pointer.
	places map[string]string
	// dynamic holds the pointers of the dynamic anchors by name, and outermost those under the root's $id.
	dynamic   map[string][]string
	outermost map[string]string
	rewrites  []func() error
}

func address(u *url.URL, anchor string) string {
	bare := *u
	bare.Fragment, bare.OmitHost = "", false
	return bare.String() + "#" + anchor
}

// visit takes the names off a schema. resource is the pointer of the nearest $id around it.
func (r *rewriter) visit(schema any, pointer, resource string, base *url.URL) {
	node, ok := schema.(map[string]any)
	if !ok {
		return
	}
	take := func(key string) (string, bool) {
		text, ok := node[key].(string)
		delete(node, key)
		return text, ok
	}
	if id, ok := take("$id"); ok {
		if u, err := base.Parse(id); err == nil {
			r.places[address(u, u.Fragment)] = pointer
			if u.Fragment == "" { // with one, it is draft-07's anchor
				base, resource = u, pointer
			}
		}
	}
	if name, ok := take("$anchor"); ok {
		r.places[address(base, name)] = pointer
	}
	if name, ok := take("$dynamicAnchor"); ok {
		r.places[address(base, name)], r.dynamic[name] = pointer, append(r.dynamic[name], pointer)
		if resource == "" {
			r.outermost[name] = pointer
		}
	}
	if ref, ok := take("$ref"); ok {
		r.rewrites = append(r.rewrites, func() (err error) {
			node["$ref"], err = r.resolve(base, ref, false)
			return err
		})
	}
	if ref, ok := take("$dynamicRef"); ok {
		r.rewrites = append(r.rewrites, func() error {
			target, err := r.resolve(base, ref, true)
			all, _ := node["allOf"].([]any)
			node["allOf"] = append(all, map[string]any{"$ref": target})
			return err
		})
	}
	for keyword, value := range node {
		below := pointer + "/" + keyword
		switch keyword {
		case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies":
			named, _ := value.(map[string]any)
			for name, child := range named {
				r.visit(child, below+"/"+strings.ReplaceAll(strings.ReplaceAll(name, "~", "~0"), "/", "~1"), resource, base)
			}
		case "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "items", "prefixItems", "additionalItems", "unevaluatedItems",
			"contains", "additionalProperties", "unevaluatedProperties", "propertyNames", "contentSchema":
			r.visit(value, below, resource, base)
			list, _ := value.([]any)
			for i, child := range list {
				r.visit(child, fmt.Sprint(below, "/", i), resource, base)
			}
		}
	}
}

// resolve refuses a dynamic reference whose target depends on the way that led to it.
func (r *rewriter) resolve(base *url.URL, ref string, dynamic bool) (string, error) {
	u, err := base.Parse(ref)
	if err != nil {
		return "", fmt.Errorf("%.100q: %w", ref, errReference)
	}
	anchor, rest := u.Fragment, ""
	if strings.HasPrefix(anchor, "/") {
		anchor, rest = "", anchor
	}
	pointer, found := r.places[address(u, anchor)]
	if candidates := r.dynamic[anchor]; dynamic && found && len(candidates) > 1 && slices.Contains(candidates, pointer) {
		pointer, found = r.outermost[anchor]
	}
	if !found {
		return "", fmt.Errorf("%.100q: %w", ref, errReference)
	}
	return "#" + (&url.URL{Fragment: pointer + rest}).EscapedFragment(), nil
}
