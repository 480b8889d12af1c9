package compile

import (
	"iter"
	"regexp"
	"strings"
	"sync"
)

func forbiddenCalls() []string { return []string{"require", "eval", "Function"} }

// loweredImport is how esbuild starts what it writes in place of import().
const loweredImport = "Promise.resolve().then("

func refuse(what string, at Position) *Error {
	advice := "a script has no modules; reach everything through `tools`"
	switch what {
	case "export":
		advice = "a script is the body of a function; give its result with `return`"
	case "eval", "Function":
		advice = "a script cannot run text as code; use JSON.parse for data"
	}
	return &Error{Message: "`" + what + "` is not allowed: " + advice, At: at, Unsafe: true}
}

// checkSafe looks through esbuild's output for the forbidden syntax that parses inside a function.
func (p *Program) checkSafe(js, marker string) *Error {
	if !strings.Contains(js, loweredImport) && strings.Count(js, marker) == wrapperMarkers {
		return nil
	}
	locate := p.Locator()
	for i, line := range splitLines(js) {
		for column, rest := range occurrences(line, marker) {
			if name := forbiddenUse(rest); name != "" {
				return refuse(name, locate(i+1, column))
			}
		}
		for column := range occurrences(line, loweredImport) {
			if at := locate(i+1, column); strings.HasPrefix(p.textAt(at), "import") {
				return refuse("import()", at)
			}
		}
	}
	return nil
}

// wrapperMarkers is how often the wrapper itself spells the marker.
const wrapperMarkers = 2

// forbiddenUse names what the text after a marker does, if that is forbidden.
func forbiddenUse(rest string) string {
	if strings.HasPrefix(rest, "import") {
		return "import.meta"
	}
	for _, name := range forbiddenCalls() {
		// The closing bracket is that of an indirect call, such as (0, eval)(text).
		for _, call := range []string{"(", "?.(", "`", ")("} {
			if strings.HasPrefix(rest, name+call) {
				return name
			}
		}
	}
	return ""
}

// occurrences yields the column of each needle in line, and the text after it.
func occurrences(line, needle string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		column := 1
		for {
			before, after, found := strings.Cut(line, needle)
			column += width(before)
			if !found || !yield(column, after) {
				return
			}
			line, column = after, column+len(needle)
		}
	}
}

var (
	startsWithKeyword = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(import|export)(?:$|[^\w$])`) })
	endsWithImport    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[;{}])\s*(import)\s*$`) })
)

// moduleKeyword finds the import or export statement that made the parser stop at a place. esbuild
// stops at an export, but at the token after an import.
func (p *Program) moduleKeyword(at Position) (string, Position) {
	rest := p.textAt(at)
	if m := startsWithKeyword().FindStringSubmatch(rest); m != nil {
		return m[1], at
	}
	for number := at.Line; number >= 1; number-- {
		before := p.lines[number-1]
		if number == at.Line {
			before = strings.TrimSuffix(before, rest)
		}
		if m := endsWithImport().FindStringSubmatchIndex(before); m != nil {
			return "import", Position{number, width(before[:m[2]]) + 1}
		}
		if strings.TrimSpace(before) != "" {
			break
		}
	}
	return "", Position{}
}
