package lsp

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// maxDependents is the most files that are opened because a round's changes may have broken them.
	maxDependents = 12
	// maxNames is the most names that they are searched for.
	maxNames = 64
)

// dependents guesses which other files some changes may have broken: those that can see a changed file,
// and use a name from one of its changed declarations. The rarer a name is, the more it counts.
// A wrong guess costs a little time, or leaves an error for the build to find.
func (t *tree) dependents(changes map[string]change) []string {
	scores := map[string]float64{}
	searched := 0
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		names := changedNames(changes[path])
		names = names[:min(len(names), maxNames-searched)]
		searched += len(names)
		if len(names) == 0 {
			continue
		}
		candidates := t.canSee(path)
		for _, name := range names {
			users := slices.DeleteFunc(slices.Clone(candidates), func(file string) bool { return !hasWord(*t.files[file].text, name) })
			for _, file := range users {
				if _, changed := changes[file]; !changed {
					scores[file] += 1 / float64(len(users))
				}
			}
		}
	}
	ranked := slices.SortedFunc(maps.Keys(scores), func(a, b string) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b))
	})
	return ranked[:min(len(ranked), maxDependents)]
}

// mayAffectOthers reports whether changes can cause errors in other files. In Go a function's body cannot,
// whereas other languages infer types from it.
func mayAffectOthers(changes map[string]change) bool {
	for path, c := range changes {
		if !strings.HasSuffix(path, ".go") || c.before == nil || c.after == nil {
			return true
		}
		before, after := *c.before, *c.after
		if len(changedDeclarations(before, after))+len(changedDeclarations(after, before)) > 0 {
			return true
		}
	}
	return false
}

// canSee returns the files beside one, and those that mention its name or its folder's, as an import would.
func (t *tree) canSee(path string) (files []string) {
	dir := filepath.Dir(path)
	stem, _, _ := strings.Cut(filepath.Base(path), ".")
	for other, file := range t.files {
		if file.text == nil || other == path {
			continue
		}
		if dir == t.root || filepath.Dir(other) == dir || hasWord(*file.text, stem) || hasWord(*file.text, filepath.Base(dir)) {
			files = append(files, other)
		}
	}
	return files
}

// changedNames returns the words of the declarations that a change touches, those that are gone first.
func changedNames(c change) []string {
	if c.before == nil {
		return nil
	}
	before, after := *c.before, ""
	if c.after != nil {
		after = *c.after
	}
	var gone, others []string
	seen := map[string]bool{}
	for _, line := range append(changedDeclarations(before, after), changedDeclarations(after, before)...) {
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return !isWordRune(r) }) {
			if seen[word] || isKeyword(word) || len(seen) > 16*maxNames {
				continue
			}
			seen[word] = true
			if !hasWord(after, word) {
				gone = append(gone, word)
			} else if hasWord(before, word) { // nothing can depend on a name that is new
				others = append(others, word)
			}
		}
	}
	return append(gone, others...)
}

// changedDeclarations returns the lines of text that other lacks, each with the unindented line that it
// belongs to. Comments and the bodies of functions are left out, as no other file depends on them.
func changedDeclarations(text, other string) (lines []string) {
	left := map[string]int{}
	for line := range strings.Lines(other) {
		left[strings.TrimSpace(line)]++
	}
	top, inBody, signature := "", false, 0
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		if trimmed == "" || strings.HasPrefix(trimmed, "//") || strings.HasPrefix(trimmed, "# ") || strings.HasPrefix(trimmed, "* ") {
			continue
		}
		indented := line[0] == ' ' || line[0] == '\t'
		if !indented && isWordRune(rune(line[0])) {
			top, inBody, signature = trimmed, startsFunction(trimmed), 0
		}
		if left[trimmed] > 0 {
			left[trimmed]--
		} else if !indented || !inBody || signature > 0 {
			lines = append(lines, trimmed, top)
		}
		if !indented || signature > 0 { // the parameters may go on over several lines
			signature += strings.Count(line, "(") - strings.Count(line, ")")
		}
	}
	return lines
}

func startsFunction(line string) bool {
	head, _, _ := strings.Cut(line, "(")
	return strings.Contains(line, "=>") || slices.ContainsFunc(strings.Fields(head), func(word string) bool {
		return word == "func" || word == "def" || word == "function" || word == "fn"
	})
}

// isKeyword reports whether a word is in so many files that it says nothing.
func isKeyword(word string) bool {
	const keywords = " async await bool boolean class const def default else error export false fn for from func function if import int" +
		" interface let nil none null number package pub public return self static str string struct this true type var void "
	return unicode.IsDigit(rune(word[0])) || strings.Contains(keywords, " "+word+" ")
}

func isWordRune(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r)
}

func hasWord(text, word string) bool {
	for from := 0; word != ""; {
		at := strings.Index(text[from:], word)
		if at < 0 {
			break
		}
		at += from
		from = at + len(word)
		previous, _ := utf8.DecodeLastRuneInString(text[:at])
		next, _ := utf8.DecodeRuneInString(text[from:])
		if !isWordRune(previous) && !isWordRune(next) {
			return true
		}
	}
	return false
}
