package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// document is a schema as it was written, with its names indexed. A place in it is a JSON pointer.
type document struct {
	root any
	// refsStandAlone is set for the drafts in which "$ref" hides the keywords beside it.
	refsStandAlone bool
	// idKeyword is "id" in draft-04, and "$id" since.
	idKeyword string
	// resources holds the resource that each checked schema lies in, by place.
	resources map[string]*resource
	// named holds the place of each id and anchor, by absolute URI.
	named map[string]string
}

// resource is the root, or a schema with an id, together with the schemas inside it.
type resource struct {
	uri *url.URL
	// dynamic holds the places of its dynamic anchors, by name. That of "$recursiveAnchor" is "".
	dynamic map[string]string
}

func readDocument(text []byte) (*document, error) {
	d := &document{idKeyword: "$id", resources: map[string]*resource{}, named: map[string]string{}}
	if err := json.Unmarshal(text, &d.root); err != nil {
		return nil, err
	}
	draft, _ := At(d.root, "/$schema").(string)
	d.refsStandAlone = strings.Contains(draft, "/draft-0")
	if strings.Contains(draft, "/draft-04/") {
		d.idKeyword = "id"
	}
	// This address lets an id be relative. Nothing is loaded from it.
	top := &resource{uri: &url.URL{Scheme: "schema", Host: "tool", Path: "/"}}
	d.named[top.uri.String()] = ""
	return d, d.index(d.root, "", top, 0)
}

// index checks the schema at a place and those inside it, and notes their names.
func (d *document) index(node any, place string, in *resource, depth int) error {
	s, isObject := node.(object)
	switch {
	case !isObject && !is[bool](node):
		return fmt.Errorf("#%s is not a schema, which is a JSON object", place)
	case depth > maxDepth:
		return fmt.Errorf("the schema is nested more than %d deep", maxDepth)
	case d.resources[place] != nil:
		return nil
	}
	for _, keyword := range slices.Sorted(maps.Keys(s)) {
		if want := expected(keyword, s[keyword]); want != "" {
			found, _ := json.Marshal(s[keyword]) // it was decoded from JSON
			return fmt.Errorf("#%s/%s must be %s, not %.60s", place, keyword, want, found)
		}
	}
	in, err := d.noteNames(s, place, in)
	if err != nil {
		return err
	}
	d.resources[place] = in
	return eachChild(s, func(step string, child any) error { return d.index(child, place+step, in, depth+1) })
}

// noteNames records the id and the anchors of s, and returns the resource that s lies in or starts.
func (d *document) noteNames(s object, place string, in *resource) (*resource, error) {
	starts := place == ""
	if id, ok := s[d.idKeyword].(string); ok && (!d.refsStandAlone || s["$ref"] == nil) {
		uri, err := in.uri.Parse(id)
		if err != nil {
			return nil, fmt.Errorf("#%s/%s: %w", place, d.idKeyword, err)
		}
		d.name(uri.String(), place)
		if uri.Fragment == "" { // with one, it is how drafts before 2019-09 write an anchor
			in, starts = &resource{uri: uri}, true
		}
	}
	if anchor, ok := s["$anchor"].(string); ok {
		d.name(in.uri.String()+"#"+anchor, place)
	}
	if anchor, ok := s["$dynamicAnchor"].(string); ok {
		d.name(in.uri.String()+"#"+anchor, place)
		in.addDynamic(anchor, place)
	}
	if starts && s["$recursiveAnchor"] == true {
		in.addDynamic("", place)
	}
	return in, nil
}

// ambiguous stands in [document.named] for the place of a name that two schemas have. Generators
// repeat ids freely, which matters only once a reference uses one.
const ambiguous = "?"

func (d *document) name(uri, place string) {
	if other, taken := d.named[uri]; taken && other != place {
		place = ambiguous
	}
	d.named[uri] = place
}

func (r *resource) addDynamic(anchor, place string) {
	if r.dynamic == nil {
		r.dynamic = map[string]string{}
	}
	r.dynamic[anchor] = place
}

// follow returns the place that a reference names, seen from the schema that holds it.
func (d *document) follow(from, ref string) (string, error) {
	uri, err := d.resources[from].uri.Parse(ref)
	if err != nil {
		return "", fmt.Errorf("#%s: %w", from, err)
	}
	pointer := ""
	if uri.Fragment == "" || uri.Fragment[0] == '/' {
		pointer, uri.Fragment, uri.RawFragment = uri.Fragment, "", ""
	}
	start, known := d.named[uri.String()]
	if start == ambiguous {
		return "", fmt.Errorf("#%s: two schemas have the name %.100q", from, ref)
	}
	target := At(d.root, start+pointer)
	if !known || target == nil {
		return "", fmt.Errorf("#%s: the reference %.100q names nothing inside the schema", from, ref)
	}
	// The target may lie under a key that is no keyword, such as OpenAPI's "components".
	return start + pointer, d.index(target, start+pointer, d.resources[start], 0)
}

// checkPointers returns an error for the first reference of the form "#/…" that leads nowhere.
func (d *document) checkPointers() error {
	for _, place := range slices.Sorted(maps.Keys(d.resources)) {
		if ref, _ := At(d.root, place+"/$ref").(string); strings.HasPrefix(ref, "#/") {
			if _, err := d.follow(place, ref); err != nil {
				return err
			}
		}
	}
	return nil
}
