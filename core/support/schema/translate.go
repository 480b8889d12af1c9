package schema

import (
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

type node = jsonschema.Schema

// maxNodes bounds a translation, which repeats a schema for each reference that leads into its middle.
const maxNodes = 200_000

// translation is a schema in the one dialect that the validator is given.
type translation struct {
	root *node
	// defs holds the target of each reference, by the reference's text. They are the root's "$defs".
	defs map[string]*node
	// wording replaces the validator's message for a member of defs that stands in for another rule.
	wording map[string]string
	// steps holds the stand-in for each "multipleOf": see multiple.go.
	steps map[*node]step
	// all holds every node, and loose those that accept more than was written: see loosen.go.
	all   []*node
	loose map[*node]bool
	// skipped holds the patterns that are not enforced, as they were written.
	skipped []string
}

// scope holds the outermost place of each dynamic anchor on the way to a schema. A schema is translated
// once for each scope that reaches it, which makes every dynamic reference an ordinary one.
type scope map[string]string

func (sc scope) entering(r *resource) scope {
	if len(r.dynamic) == 0 {
		return sc
	}
	wider := maps.Clone(r.dynamic)
	maps.Copy(wider, sc)
	return wider
}

type translator struct {
	*translation
	doc *document
	// refs holds the reference that was made for each place and scope.
	refs map[string]string
	// pending translates the targets of references, which may form a chain too long for recursion.
	pending []func()
	// err is the first fault. The work goes on after it, but makes no more nodes.
	err error
}

func translate(doc *document) (*translation, error) {
	t := &translator{doc: doc, refs: map[string]string{}, translation: &translation{
		root: &node{}, defs: map[string]*node{}, wording: map[string]string{}, steps: map[*node]step{}, loose: map[*node]bool{},
	}}
	t.fill(t.root, doc.root, "", nil)
	for i := 0; i < len(t.pending); i++ {
		t.pending[i]()
	}
	if t.err != nil {
		return nil, t.err
	}
	t.loosen()
	t.root.Defs = make(map[string]*node, len(t.defs))
	for ref, target := range t.defs {
		t.root.Defs[strings.TrimPrefix(ref, "#/$defs/")] = target
	}
	return t.translation, nil
}

func (t *translator) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

// add returns a node that is a part of the translation.
func (t *translator) add(n *node) *node {
	t.all = append(t.all, n)
	return n
}

// define makes target a member of "$defs", and returns the reference to it.
func (t *translator) define(target *node) string {
	ref := "#/$defs/" + strconv.Itoa(len(t.defs))
	t.defs[ref] = target
	return ref
}

// require makes n also demand rule, whose failure is reported as wording.
func (t *translator) require(n, rule *node, wording string) {
	ref := t.define(t.add(rule))
	t.wording[ref] = wording
	n.AllOf = append(n.AllOf, t.add(&node{Ref: ref}))
}

// source is one schema of the document, on its way to a node.
type source struct {
	*translator
	keywords object
	place    string
	scope    scope
}

func (t *translator) fill(n *node, written any, place string, sc scope) {
	if len(t.all) >= maxNodes {
		t.fail(fmt.Errorf("with its references it has more than %d parts", maxNodes))
	}
	if t.err != nil {
		return
	}
	t.add(n)
	keywords, ok := written.(object)
	if !ok {
		if written == false {
			n.Not = &node{}
		}
		return
	}
	s := source{t, keywords, place, sc.entering(t.doc.resources[place])}
	if ref, ok := keywords["$ref"].(string); ok {
		n.Ref = s.refer(ref, false)
		if t.doc.refsStandAlone {
			return
		}
	}
	s.logic(n)
	s.values(n)
	s.numbers(n)
	s.texts(n)
	s.arrays(n)
	s.objects(n)
}

// refer returns the translation of a reference.
func (s source) refer(ref string, dynamic bool) string {
	place, err := s.doc.follow(s.place, ref)
	if err != nil {
		s.fail(err)
		return ""
	}
	if dynamic {
		_, anchor, _ := strings.Cut(ref, "#")
		own, isDynamic := s.doc.resources[place].dynamic[anchor]
		if outermost, inScope := s.scope[anchor]; isDynamic && own == place && inScope {
			place = outermost
		}
	}
	key := fmt.Sprintf("%q%q", place, s.scope)
	if s.refs[key] == "" {
		target := &node{}
		s.refs[key] = s.define(target)
		s.pending = append(s.pending, func() { s.fill(target, At(s.doc.root, place), place, s.scope) })
	}
	return s.refs[key]
}

func (s source) child(written any, step string) *node {
	n := &node{}
	s.fill(n, written, s.place+"/"+step, s.scope)
	return n
}

// one, list and members translate the schemas under a keyword. They return nil if it is absent.
func (s source) one(keyword string) *node {
	if s.keywords[keyword] == nil {
		return nil
	}
	return s.child(s.keywords[keyword], keyword)
}

func (s source) list(keyword string) (nodes []*node) {
	written, _ := s.keywords[keyword].([]any)
	for i, child := range written {
		nodes = append(nodes, s.child(child, keyword+"/"+strconv.Itoa(i)))
	}
	return nodes
}

func (s source) members(keyword string) map[string]*node {
	written, _ := s.keywords[keyword].(object)
	if len(written) == 0 {
		return nil
	}
	nodes := make(map[string]*node, len(written))
	for name, child := range written {
		if !is[[]any](child) { // "dependencies" also holds lists of names
			nodes[name] = s.child(child, keyword+"/"+escapeStep(name))
		}
	}
	return nodes
}

func (s source) number(keyword string) *float64 {
	if value, ok := s.keywords[keyword].(float64); ok {
		return &value
	}
	return nil
}

// count cuts a limit down to what an int always holds. No value is that long.
func (s source) count(keyword string) *int {
	if value := s.number(keyword); value != nil {
		return new(int(min(*value, math.MaxInt32)))
	}
	return nil
}

func (s source) logic(n *node) {
	n.AllOf, n.AnyOf, n.OneOf = s.list("allOf"), s.list("anyOf"), s.list("oneOf")
	n.Not, n.If, n.Then, n.Else = s.one("not"), s.one("if"), s.one("then"), s.one("else")
	for _, keyword := range []string{"$dynamicRef", "$recursiveRef"} {
		if ref, ok := s.keywords[keyword].(string); ok {
			n.AllOf = append(n.AllOf, s.add(&node{Ref: s.refer(ref, true)}))
		}
	}
}

func (s source) values(n *node) {
	n.Types = names(s.keywords["type"])
	if n.Types != nil && s.keywords["nullable"] == true {
		n.Types = append(n.Types, "null")
	}
	if len(n.Types) == 1 {
		n.Type, n.Types = n.Types[0], nil
	}
	n.Enum, _ = s.keywords["enum"].([]any)
	if value, ok := s.keywords["const"]; ok {
		n.Const = &value
	}
}

func (s source) numbers(n *node) {
	n.Minimum, n.ExclusiveMinimum = s.number("minimum"), s.number("exclusiveMinimum")
	n.Maximum, n.ExclusiveMaximum = s.number("maximum"), s.number("exclusiveMaximum")
	if s.keywords["exclusiveMinimum"] == true {
		n.Minimum, n.ExclusiveMinimum = nil, n.Minimum
	}
	if s.keywords["exclusiveMaximum"] == true {
		n.Maximum, n.ExclusiveMaximum = nil, n.Maximum
	}
	if size := s.number("multipleOf"); size != nil {
		s.requireMultiple(n, *size)
	}
}

func (s source) texts(n *node) {
	n.MinLength, n.MaxLength = s.count("minLength"), s.count("maxLength")
	if pattern, ok := s.keywords["pattern"].(string); ok {
		s.requirePattern(n, pattern)
	}
}

func (s source) arrays(n *node) {
	if is[[]any](s.keywords["items"]) { // a tuple, as drafts before 2020-12 write it
		n.PrefixItems, n.Items = s.list("items"), s.one("additionalItems")
	} else {
		n.PrefixItems, n.Items = s.list("prefixItems"), s.one("items")
	}
	n.UnevaluatedItems = s.one("unevaluatedItems")
	n.Contains, n.MinContains, n.MaxContains = s.one("contains"), s.count("minContains"), s.count("maxContains")
	n.MinItems, n.MaxItems = s.count("minItems"), s.count("maxItems")
	n.UniqueItems = s.keywords["uniqueItems"] == true
}

func (s source) objects(n *node) {
	n.Properties, n.Required = s.members("properties"), names(s.keywords["required"])
	n.AdditionalProperties, n.UnevaluatedProperties = s.one("additionalProperties"), s.one("unevaluatedProperties")
	n.PropertyNames = s.one("propertyNames")
	n.MinProperties, n.MaxProperties = s.count("minProperties"), s.count("maxProperties")
	s.setPatternProperties(n, s.members("patternProperties"))
	n.DependentSchemas, n.DependentRequired = s.members("dependentSchemas"), s.nameLists("dependentRequired")
	if s.keywords["dependencies"] != nil { // the two as one keyword, as drafts before 2019-09 write it
		rule := &node{DependentSchemas: s.members("dependencies"), DependentRequired: s.nameLists("dependencies")}
		n.AllOf = append(n.AllOf, s.add(rule))
	}
}

// nameLists returns the members of a keyword that are lists of names.
func (s source) nameLists(keyword string) map[string][]string {
	written, _ := s.keywords[keyword].(object)
	if len(written) == 0 {
		return nil
	}
	lists := map[string][]string{}
	for name, member := range written {
		if isNames(member) {
			lists[name] = names(member)
		}
	}
	return lists
}
