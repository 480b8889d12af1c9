package scaffold

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"kcode.invalid/kcode.git/codemode/internal/catalog"
)

// A source past either size also gets smaller files, so that an agent can read just what it needs.
const (
	maxShardTools      = 50
	maxShardCharacters = 65_536
	maxBranches        = 24
)

type shard struct {
	name string
	// prefixes are the leading words of its tools' names.
	prefixes []string
	tools    []*catalog.Tool
}

// fitsOneShard returns a test for any choice of tools. It measures each tool once, since choices are tried
// by the thousand and text is slow.
func fitsOneShard(tools []*catalog.Tool, text func([]*catalog.Tool) string) func([]*catalog.Tool) bool {
	frame := utf8.RuneCountInString(text(nil))
	sizes := map[*catalog.Tool]int{}
	for _, t := range tools {
		sizes[t] = utf8.RuneCountInString(text([]*catalog.Tool{t})) - frame
	}
	return func(chosen []*catalog.Tool) bool {
		total := frame
		for _, t := range chosen {
			total += sizes[t]
		}
		return len(chosen) <= 1 || len(chosen) <= maxShardTools && total <= maxShardCharacters
	}
}

// split divides tools whose names share their first depth words, by the next word.
func split(tools []*catalog.Tool, depth int, fits func([]*catalog.Tool) bool) (shards []shard) {
	shared := prefix(tools[0], depth)
	branches := map[string][]*catalog.Tool{}
	for _, t := range tools {
		branches[prefix(t, depth+1)] = append(branches[prefix(t, depth+1)], t)
	}
	if len(branches) > maxBranches || len(branches[shared]) == len(tools) {
		return numbered(tools, shared, depth+1, fits)
	}
	for _, name := range slices.Sorted(maps.Keys(branches)) {
		if branch := branches[name]; fits(branch) {
			shards = append(shards, shard{name, []string{name}, branch})
		} else {
			shards = append(shards, split(branch, depth+1, fits)...)
		}
	}
	return shards
}

// numbered fills parts in name order, where words would give too many files or none.
func numbered(tools []*catalog.Tool, shared string, words int, fits func([]*catalog.Tool) bool) (shards []shard) {
	for len(tools) > 0 {
		count := min(len(tools), maxShardTools)
		for !fits(tools[:count]) {
			count--
		}
		part := shard{name: fmt.Sprintf("%s part %d", shared, len(shards)+1), tools: tools[:count]}
		for _, t := range part.tools {
			part.prefixes = append(part.prefixes, prefix(t, words))
		}
		part.prefixes = slices.Compact(part.prefixes)
		shards, tools = append(shards, part), tools[count:]
	}
	return shards
}

// prefix is the first words of a tool's name, in lower case and joined by hyphens.
func prefix(t *catalog.Tool, count int) string {
	var spaced []rune
	var last rune
	for _, r := range t.Name {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			spaced = append(spaced, ' ')
		}
		spaced, last = append(spaced, r), r
	}
	words := strings.Split(slug(string(spaced)), "-")
	return strings.Join(words[:min(count, len(words))], "-")
}
