package toolbudget

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// position matches "tools.3", "tools[3]" and Gemini's "tools[0].function_declarations[3]".
var position = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(?:tools|functions|function_declarations|functionDeclarations)[.\[](\d+)`)
})

// Blamed returns the index of the tool that a service's refusal names, by its place in the request or by
// its name, or -1.
func Blamed(refusal string, names []string) int {
	if places := position().FindAllStringSubmatch(refusal, 2); places != nil {
		place := places[0]
		if last := places[len(places)-1]; !strings.HasPrefix(last[0], "tools") {
			place = last
		}
		if i, err := strconv.Atoi(place[1]); err == nil && i < len(names) {
			return i
		}
	}
	words := strings.FieldsFunc(refusal, func(r rune) bool {
		return r != '_' && r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
	return slices.IndexFunc(names, func(name string) bool {
		// A name such as "search" may be just a word of the message, unless it is quoted.
		quoted := slices.ContainsFunc([]string{`"`, "'", "`"}, func(q string) bool { return strings.Contains(refusal, q+name+q) })
		return quoted || strings.Contains(name, "__") && slices.Contains(words, name)
	})
}

// Concerns reports whether a refusal that names no tool may yet be about their definitions. One about a
// call or a result in the conversation is not.
func Concerns(refusal string) bool {
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(refusal), word) })
	}
	return has("tool", "function", "schema", "grammar") && !has("tool_use", "tool_result", "tool_call", "function_call", "not support tools")
}
