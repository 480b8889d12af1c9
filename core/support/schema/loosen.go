package schema

import (
	"maps"
	"slices"
)

// loosen keeps a skipped pattern from refusing a sound value. A schema without one of its rules matches
// more, and under "not", "if", "oneOf" and "maxContains" a match counts against the value.
func (t *translation) loosen() {
	if len(t.loose) == 0 {
		return
	}
	t.spreadLoose()
	isLoose := func(n *node) bool { return t.loose[n] }
	for _, n := range t.all {
		if slices.ContainsFunc(n.OneOf, isLoose) {
			n.AllOf, n.OneOf = append(n.AllOf, &node{AnyOf: n.OneOf}), nil
		}
		if isLoose(n.Not) {
			n.Not = nil
		}
		if isLoose(n.If) {
			n.Then, n.Else, n.UnevaluatedProperties, n.UnevaluatedItems = nil, nil, nil, nil
		}
		if isLoose(n.Contains) {
			n.MaxContains = nil
		}
	}
}

// spreadLoose marks each schema that uses a loose one as loose too.
func (t *translation) spreadLoose() {
	users := map[*node][]*node{}
	for _, n := range t.all {
		t.beside(n, func(used *node) { users[used] = append(users[used], n) })
		for _, used := range below(n) {
			users[used] = append(users[used], n)
		}
	}
	for queue := slices.Collect(maps.Keys(t.loose)); len(queue) > 0; queue = queue[1:] {
		for _, user := range users[queue[0]] {
			if !t.loose[user] {
				t.loose[user] = true
				queue = append(queue, user)
			}
		}
	}
}
