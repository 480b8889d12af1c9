package schema

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// The validator follows references without a bound. A circle overflows its stack, which ends the process,
// and a few dozen that each double the work never finish. Those that stay on one value are refused
// when the schema is compiled. Those that go down into the value are followed here first, on a budget.

// maxFanOut bounds the schemas that references may apply to one value.
const maxFanOut = 10_000

var (
	errCircle  = errors.New("a $ref leads back to itself without entering a property or an item")
	errFanOut  = fmt.Errorf("its references apply more than %d schemas to one value", maxFanOut)
	errEffort  = errors.New("the schema's references multiply without end on this value")
	errTooDeep = fmt.Errorf("it is nested more than %d deep", maxDepth)
)

// beside calls visit with each schema that applies to the same value as n.
func (t *translation) beside(n *node, visit func(*node)) {
	for _, group := range [...][]*node{{t.defs[n.Ref], n.Not, n.If, n.Then, n.Else}, n.AllOf, n.AnyOf, n.OneOf} {
		for _, other := range group {
			if other != nil {
				visit(other)
			}
		}
	}
	for _, other := range n.DependentSchemas {
		visit(other)
	}
}

// below returns the schemas that n applies to the parts of a value.
func below(n *node) []*node {
	nodes := []*node{n.Items, n.UnevaluatedItems, n.Contains, n.AdditionalProperties, n.UnevaluatedProperties, n.PropertyNames}
	nodes = append(nodes, n.PrefixItems...)
	nodes = slices.AppendSeq(nodes, maps.Values(n.Properties))
	nodes = slices.AppendSeq(nodes, maps.Values(n.PatternProperties))
	return slices.DeleteFunc(nodes, func(n *node) bool { return n == nil })
}

func (t *translation) checkFanOut() error {
	if len(t.defs) == 0 {
		return nil
	}
	sizes := map[*node]int{}
	for _, n := range t.all {
		if err := t.measure(n, sizes, 0); err != nil {
			return err
		}
	}
	return nil
}

// measure sets sizes[n] to the number of schemas that n applies to one value. It is 0 meanwhile.
func (t *translation) measure(n *node, sizes map[*node]int, depth int) (err error) {
	switch size, seen := sizes[n]; {
	case seen && size == 0:
		return errCircle
	case seen:
		return nil
	case depth > maxFanOut:
		return errFanOut
	}
	sizes[n] = 0
	total := 1
	t.beside(n, func(other *node) {
		if err == nil {
			err = t.measure(other, sizes, depth+1)
			total += sizes[other]
		}
	})
	sizes[n] = total
	if err == nil && total > maxFanOut {
		return errFanOut
	}
	return err
}

// rehearse visits at least the pairs of a schema and a value that the validator will, and returns the
// strays among the value's numbers. size is the value's, in bytes.
func (t *translation) rehearse(value any, size int) (strays, error) {
	r := rehearsal{translation: t, budget: 100_000 + 20*size, strays: strays{}}
	r.apply(t.root, value, 0)
	return r.strays, r.err
}

type rehearsal struct {
	*translation
	budget int
	strays strays
	err    error
}

// apply visits a value that lies depth levels inside the whole one.
func (r *rehearsal) apply(n *node, value any, depth int) {
	if n == nil || r.err != nil {
		return
	}
	r.budget--
	switch {
	case r.budget < 0:
		r.err = errEffort
		return
	case depth > maxDepth:
		r.err = errTooDeep
		return
	}
	r.beside(n, func(other *node) { r.apply(other, value, depth) })
	switch value := value.(type) {
	case float64:
		if s, ok := r.steps[n]; ok && r.err == nil {
			r.err = r.strays.note(n, s, value)
		}
	case object:
		for name, member := range value {
			r.applyToMember(n, name, member, depth+1)
		}
	case []any:
		for i, item := range value {
			r.applyToItem(n, i, item, depth+1)
		}
	}
}

func (r *rehearsal) applyToMember(n *node, name string, member any, depth int) {
	if own := n.Properties[name]; own != nil {
		r.apply(own, member, depth)
	} else {
		r.apply(n.AdditionalProperties, member, depth)
		r.apply(n.UnevaluatedProperties, member, depth)
	}
	for _, matching := range n.PatternProperties {
		r.apply(matching, member, depth)
	}
	if n.PropertyNames != nil {
		r.apply(n.PropertyNames, name, depth)
	}
}

func (r *rehearsal) applyToItem(n *node, i int, item any, depth int) {
	if i < len(n.PrefixItems) {
		r.apply(n.PrefixItems[i], item, depth)
	} else {
		r.apply(n.Items, item, depth)
		r.apply(n.UnevaluatedItems, item, depth)
	}
	r.apply(n.Contains, item, depth)
}
