package prompt

import (
	"iter"
	"strings"
)

// InstructionFiles splits what [Instructions] returned into each file's name and its share of the text.
func InstructionFiles(instructions string) iter.Seq2[string, string] {
	const heading = "\n# Instructions from "
	return func(yield func(name, text string) bool) {
		for _, part := range strings.Split("\n"+instructions, heading)[1:] {
			name, _, _ := strings.Cut(part, "\n")
			if !yield(name, heading+part) {
				return
			}
		}
	}
}
