// Package wirename gives tools names that every model service accepts.
package wirename

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

const longest = 64

// Assign returns a unique legal name for each of the distinct names, in their order. A legal name is
// kept, "server.tool" becomes "server__tool", and any other ends in a hash of itself, so that a
// tool's name does not depend on its place in the list.
func Assign(names []string) []string {
	claims := map[string]int{}
	for _, name := range names {
		claims[undotted(name)]++
	}
	wire := make([]string, len(names))
	for i, name := range names {
		plain := undotted(name)
		legal := strings.Map(legalise, plain)
		if legal == plain && plain != "" && len(plain) <= longest && (plain == name || claims[plain] == 1) {
			wire[i] = plain
			continue
		}
		for seed := name; wire[i] == "" || claims[wire[i]] > 0; seed += "'" {
			sum := sha256.Sum256([]byte(seed))
			wire[i] = fmt.Sprintf("%s_%x", legal[:min(len(legal), longest-9)], sum[:4])
		}
		claims[wire[i]]++
	}
	return wire
}

func undotted(name string) string { return strings.ReplaceAll(name, ".", "__") }

func legalise(r rune) rune {
	if r == '-' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
		return r
	}
	return '_'
}
