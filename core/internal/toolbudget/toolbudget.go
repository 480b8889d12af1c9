// Package toolbudget keeps a request small however many tools and skills there are.
//
// What does not fit the budget is deferred: the model finds it with search_tools, and runs it through
// call_tool. Those two never change during a session, and what a search finds goes into the conversation
// and not into the list of tools. So the prefix that a service has cached stays whole, on every service.
package toolbudget

import (
	"cmp"
	"maps"
	"slices"

	"kcode.invalid/kcode.git/core/support/wildcard"
	"kcode.invalid/kcode.git/core/tool"
)

// maxTools keeps a request, with the built-in tools, below the 128 that OpenAI takes.
const maxTools = 100

// Budget says which tools a request may carry.
type Budget struct {
	// Bytes bounds the definitions of the tools that can be deferred.
	Bytes int
	// Always holds patterns for the names of tools that are offered whatever their size.
	Always []string
	// Refused holds the names of tools that a service has refused. With RefusedAll it has refused them together.
	Refused    map[string]bool
	RefusedAll bool
}

// Deferrable reports whether a tool may be left out of a request.
func Deferrable(t tool.Tool) bool { return t.Source != "builtin" }

// Size returns about how many bytes a tool adds to a request.
func Size(t tool.Tool) int {
	const envelope = 60
	return envelope + len(t.Name) + len(t.Description) + len(t.Schema)
}

// Divide defers whole sources, the largest first, until the rest fit. A model that saw half of a server's
// tools would take them for all of it. Both lists keep their order.
func (b Budget) Divide(tools []tool.Tool) (offered, deferred []tool.Tool) {
	sizes, counts := map[string]int{}, map[string]int{}
	size, count := 0, 0
	for _, t := range tools {
		if b.weighs(t) {
			sizes[t.Source] += Size(t)
			counts[t.Source]++
			size += Size(t)
			count++
		}
	}
	sources := slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Or(sizes[b]-sizes[a], cmp.Compare(a, b)) })
	over := map[string]bool{}
	for _, source := range sources {
		if size > b.Bytes || count > maxTools {
			over[source] = true
			size -= sizes[source]
			count -= counts[source]
		}
	}
	for _, t := range tools {
		if b.refuses(t) || over[t.Source] && b.weighs(t) {
			deferred = append(deferred, t)
		} else {
			offered = append(offered, t)
		}
	}
	return offered, deferred
}

func (b Budget) refuses(t tool.Tool) bool {
	return Deferrable(t) && (b.RefusedAll || b.Refused[t.Name])
}

// weighs reports whether a tool counts against the budget.
func (b Budget) weighs(t tool.Tool) bool {
	return Deferrable(t) && !b.refuses(t) && !wildcard.MatchAny(b.Always, t.Name)
}
