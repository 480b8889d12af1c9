package lsp

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/support/plain"
)

func describe(s *core.Session, news map[string][]diagnostic) string {
	_, dir := s.Folders()
	var lines []string
	for _, path := range slices.Sorted(maps.Keys(news)) {
		found := news[path]
		slices.SortFunc(found, func(a, b diagnostic) int { return cmp.Or(a.line-b.line, a.column-b.column) })
		source := strings.Split(*cmp.Or(readText(path), new("")), "\n")
		for _, d := range found {
			if d.line >= 1 && d.line <= len(source) {
				d.column = characterColumn(source[d.line-1], d.column)
			}
			lines = append(lines, fmt.Sprintf("%s:%d:%d: %s", plain.Line(paths.Short(dir, path)), d.line, d.column, plain.Clip(d.message, 400)))
		}
	}
	if len(lines) == 0 {
		return ""
	}
	if len(lines) > maxShown {
		lines = append(lines[:maxShown], fmt.Sprintf("and %d more", len(lines)-maxShown))
	}
	return "The language server finds new errors after your changes:\n" + strings.Join(lines, "\n")
}

// characterColumn turns a column in UTF-16 units into one in characters. Both count from 1.
func characterColumn(line string, units int) int {
	column := 1
	for _, r := range line {
		units -= utf16.RuneLen(r)
		if units < 1 {
			break
		}
		column++
	}
	return column
}
