package schema

import (
	"fmt"
	"iter"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
)

type object = map[string]any

// keywords are those that bear on validity, in any of the drafts.
var keywords = sync.OnceValue(func() []string {
	return strings.Fields(`$id $anchor $dynamicAnchor $recursiveAnchor $ref $dynamicRef $recursiveRef $defs definitions
		type nullable enum const multipleOf minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength pattern
		prefixItems items additionalItems unevaluatedItems contains minContains maxContains minItems maxItems uniqueItems
		properties patternProperties additionalProperties unevaluatedProperties propertyNames required minProperties
		maxProperties dependencies dependentRequired dependentSchemas allOf anyOf oneOf not if then else`)
})

// rewriter changes a decoded schema, in place, into one that means the same to the validator.
type rewriter struct {
	draft string
	// named holds the schemas that have an id or an anchor, by absolute URI.
	named map[string]any
	refs  []reference
	// twoStores holds the schemas that have both "$defs" and "definitions", by identity.
	twoStores map[uintptr]object
	// all holds every schema, and loose those that accept more than was written, by identity.
	all   []object
	loose map[uintptr]bool
	// written pairs each respelt pattern with its original, both quoted.
	written []string
}

// rootURI lets an "$id" be relative. Nothing is loaded from it.
const rootURI = "schema://tool/"

func (r *rewriter) rewriteRoot(root any) error {
	r.named[rootURI] = root
	base, _ := url.Parse(rootURI) // it is valid
	if s, ok := root.(object); ok {
		if err := adoptStrays(s); err != nil {
			return err
		}
	}
	if err := r.rewrite(root, base, 0); err != nil {
		return err
	}
	if r.draft == draft2019 {
		r.repointTuples()
	}
	r.mergeStores()
	r.loosen()
	return r.checkReferences()
}

func (r *rewriter) rewrite(schema any, base *url.URL, depth int) error {
	if _, ok := schema.(bool); ok {
		return nil
	}
	s, ok := schema.(object)
	if !ok {
		return fmt.Errorf("%.40v stands where a schema must", fmt.Sprint(schema))
	}
	if depth > maxDepth {
		return fmt.Errorf("the schema is nested more than %d deep", maxDepth)
	}
	// The validator gets only what has been checked here. It would read "ALLOF" as a keyword, and is
	// strict about the types of notes such as "examples".
	maps.DeleteFunc(s, func(keyword string, _ any) bool { return !slices.Contains(keywords(), keyword) })
	if err := rewriteType(s); err != nil {
		return err
	}
	if r.draft == draft2019 {
		rewrite2019(s, depth == 0 || s["$id"] != nil)
	}
	if _, ok := s["$defs"].(object); ok && s["definitions"] != nil {
		r.twoStores[identity(s)] = s
	}
	base, err := r.record(s, base)
	if err != nil {
		return err
	}
	for _, child := range children(s) {
		if err := r.rewrite(child, base, depth+1); err != nil {
			return err
		}
	}
	r.rewritePatterns(s) // last, since the schemas that it adds are in Go's spelling already
	r.rewriteNumbers(s)
	r.all = append(r.all, s)
	return nil
}

// rewriteType checks the type names, and folds OpenAPI's "nullable" into them.
func rewriteType(s object) error {
	if s["type"] == nil {
		return nil
	}
	types, ok := s["type"].([]any)
	if !ok {
		types = []any{s["type"]}
	}
	for _, t := range types {
		if name, _ := t.(string); !slices.Contains([]string{"null", "boolean", "integer", "number", "string", "array", "object"}, name) {
			return fmt.Errorf("%v is not a JSON Schema type", t)
		}
	}
	if s["nullable"] == true {
		s["type"] = append(types, "null")
	}
	return nil
}

// recursiveAnchor is the dynamic anchor that stands in for 2019-09's nameless one.
const recursiveAnchor = "kcode-recursive"

// rewrite2019 respells the keywords that 2020-12 renamed.
func rewrite2019(s object, startsResource bool) {
	delete(s, "prefixItems")
	if tuple, ok := s["items"].([]any); ok {
		s["prefixItems"] = tuple
		delete(s, "items")
		if rest, ok := s["additionalItems"]; ok {
			s["items"] = rest
		}
	}
	delete(s, "additionalItems")
	// Every resource gets the anchor, so that a reference always finds one. It is dynamic only if asked.
	switch {
	case startsResource && s["$recursiveAnchor"] == true:
		s["$dynamicAnchor"] = recursiveAnchor
	case startsResource:
		definitions, ok := s["$defs"].(object)
		if !ok {
			definitions = object{}
		}
		definitions[recursiveAnchor] = object{"$anchor": recursiveAnchor, "$ref": "#"}
		s["$defs"] = definitions
	}
	if s["$recursiveRef"] == "#" {
		s["$dynamicRef"] = "#" + recursiveAnchor
	}
}

// repointTuples follows the move of "items" to "prefixItems" in the pointers that lead through it.
func (r *rewriter) repointTuples() {
	for i, ref := range r.refs {
		if r.target(ref.to) == nil && strings.Contains(ref.to.Fragment, "/items/") {
			r.refs[i].to.Fragment = strings.ReplaceAll(ref.to.Fragment, "/items/", "/prefixItems/")
			ref.from[ref.keyword] = ref.to.String()
		}
	}
}

// children yields each schema directly inside s, with its keyword.
func children(s object) iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for keyword, value := range s {
			var inside []any
			switch keyword {
			case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies":
				members, _ := value.(object)
				inside = slices.DeleteFunc(slices.Collect(maps.Values(members)), func(member any) bool {
					_, names := member.([]any)
					return names && keyword == "dependencies"
				})
			case "allOf", "anyOf", "oneOf", "prefixItems", "items", "additionalItems", "unevaluatedItems", "contains",
				"additionalProperties", "unevaluatedProperties", "propertyNames", "not", "if", "then", "else":
				var list bool
				if inside, list = value.([]any); !list {
					inside = []any{value}
				}
			}
			for _, child := range inside {
				if !yield(keyword, child) {
					return
				}
			}
		}
	}
}

// record notes the names and references in s, and returns the base URI of what is inside it.
func (r *rewriter) record(s object, base *url.URL) (*url.URL, error) {
	if id, ok := s["$id"].(string); ok && (r.draft != draft07 || s["$ref"] == nil) {
		uri, err := base.Parse(id)
		if err != nil {
			return nil, err
		}
		if err := r.name(uri.String(), s); err != nil {
			return nil, err
		}
		if uri.Fragment == "" {
			base = uri
		}
	}
	for _, keyword := range []string{"$anchor", "$dynamicAnchor"} {
		if anchor, ok := s[keyword].(string); ok {
			if err := r.name(base.String()+"#"+anchor, s); err != nil {
				return nil, err
			}
		}
	}
	for _, keyword := range []string{"$ref", "$dynamicRef"} {
		if ref, ok := s[keyword].(string); ok {
			uri, err := base.Parse(ref)
			if err != nil {
				return nil, err
			}
			r.refs = append(r.refs, reference{from: s, keyword: keyword, to: uri})
		}
	}
	return base, nil
}

func (r *rewriter) name(uri string, s object) error {
	if other, ok := r.named[uri].(object); ok && identity(other) != identity(s) {
		return fmt.Errorf("two schemas have the name %q", uri)
	}
	r.named[uri] = s
	return nil
}
