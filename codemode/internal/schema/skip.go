package schema

import (
	"maps"
	"math"
	"slices"
	"strings"
)

// skip drops keywords that the validator would get wrong, so that s accepts more than was written.
func (r *rewriter) skip(s object, keywords ...string) {
	for _, keyword := range keywords {
		delete(s, keyword)
	}
	r.loose[identity(s)] = true
}

// rewriteNumbers deals with the numbers that the validator cannot take.
func (r *rewriter) rewriteNumbers(s object) {
	// It holds counts in 32 bits, and no value is that long.
	for _, keyword := range []string{"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains"} {
		if count, _ := s[keyword].(float64); count > math.MaxInt32 {
			s[keyword] = math.MaxInt32
		}
	}
	// It divides in binary, where 19.99 is no multiple of 0.01.
	if step, _ := s["multipleOf"].(float64); step > 0 && math.Mod(step, 1.0/1024) != 0 {
		r.skip(s, "multipleOf")
	}
}

// loosen keeps a skipped rule from refusing a sound value, as it would where a match counts against
// the value.
func (r *rewriter) loosen() {
	if len(r.loose) == 0 {
		return
	}
	users := map[uintptr][]object{}
	use := func(user object, used any) {
		if s, ok := used.(object); ok {
			users[identity(s)] = append(users[identity(s)], user)
		}
	}
	for _, s := range r.all {
		for _, child := range children(s) {
			use(s, child)
		}
	}
	for _, ref := range r.refs {
		use(ref.from, r.target(ref.to))
	}
	for queue := slices.Collect(maps.Keys(r.loose)); len(queue) > 0; queue = queue[1:] {
		for _, user := range users[queue[0]] {
			if id := identity(user); !r.loose[id] {
				r.loose[id], queue = true, append(queue, id)
			}
		}
	}
	isLoose := func(schema any) bool {
		s, ok := schema.(object)
		return ok && r.loose[identity(s)]
	}
	// Moving alternatives would break the pointers that lead through them.
	movable := !slices.ContainsFunc(r.refs, func(ref reference) bool { return strings.Contains(ref.to.Fragment, "/oneOf/") })
	for _, s := range r.all {
		if alternatives, _ := s["oneOf"].([]any); movable && slices.ContainsFunc(alternatives, isLoose) {
			rules, _ := s["allOf"].([]any)
			s["allOf"] = append(rules, object{"anyOf": alternatives})
			delete(s, "oneOf")
		}
		if isLoose(s["not"]) {
			delete(s, "not")
		}
		if isLoose(s["if"]) {
			r.skip(s, "then", "else", "unevaluatedProperties", "unevaluatedItems")
		}
		if isLoose(s["contains"]) {
			delete(s, "maxContains")
		}
	}
}
