package plain

import "fmt"

// Condense returns a few warnings as they are, and many as one line that quotes the first and ends with
// whereAll, which says how to see the rest.
func Condense[Warning any](warnings []Warning, whereAll func() string) (lines []string) {
	const few = 3
	if len(warnings) > few {
		return []string{fmt.Sprintf("%s (and %d more warnings; %s)", Line(fmt.Sprint(warnings[0])), len(warnings)-1, whereAll())}
	}
	for _, warning := range warnings {
		lines = append(lines, fmt.Sprint(warning))
	}
	return lines
}
