package spec

import (
	"strconv"
	"strings"
)

const maxID = 120

// assignIDs makes the operations' IDs unique. The first to have an ID keeps it. One that repeats it has
// its method and path added, and one that has none is named after those.
func assignIDs(operations []Operation) {
	owners := map[string]*Operation{}
	for i := range operations {
		op := &operations[i]
		op.ID = cleanID(op.ID)
		if owners[op.ID] == nil && op.ID != "" {
			owners[op.ID] = op
		}
	}
	numbers := map[string]int{}
	for i := range operations {
		op := &operations[i]
		if owners[op.ID] == op {
			continue
		}
		stem := cleanID(op.ID + " " + strings.ToLower(op.Method) +
			strings.NewReplacer("{", " by ", "/", " ", "-", " ", ".", " ").Replace(op.Path))
		for op.ID = stem; owners[op.ID] != nil; op.ID = stem + "_" + strconv.Itoa(numbers[stem]+1) {
			numbers[stem]++
		}
		owners[op.ID] = op
	}
}

// cleanID keeps what a permission rule can name, and writes "_" for each run of anything else.
func cleanID(id string) string {
	words := strings.FieldsFunc(id, func(r rune) bool {
		letter := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
		return !letter && (r < '0' || r > '9') && !strings.ContainsRune("_-./", r)
	})
	id = strings.Join(words, "_")
	return id[:min(len(id), maxID)]
}
